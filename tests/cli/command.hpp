#pragma once

#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <sys/types.h>

#include "feeds/scratch_directory.hpp"

namespace tapeline::testing {

struct Outcome {
  int status = 0;  ///< As a shell gives it: 128 and the number, for a signal.
  std::string out;
  std::string err;
};

/// Runs the real binary as a user would: from bash, with pipefail, in a directory of its own.
class Command : public ::testing::Test, public ScratchDirectory {
 protected:
  Outcome run(const std::string& script) {
    start(script);
    return finish();
  }
  /// What a script that must succeed wrote to stdout.
  std::string output_of(const std::string& script);

  /// Leaves the script running, with standard input open for send().
  void start(const std::string& script);
  void send(std::string_view text) const;
  void signal(int number) const;
  /// How many files the script has open that have no name yet.
  [[nodiscard]] std::size_t unnamed_files() const;
  [[nodiscard]] std::string output_so_far() const { return streams_.read("out"); }
  /// Closes standard input, and waits for the end.
  Outcome finish();

  void TearDown() override;

 private:
  ScratchDirectory streams_;
  pid_t child_ = -1;
  int input_ = -1;
};

/// Whether `condition` comes true within a time that only a hang would exceed.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

/// A table with the one column `time`, of `count` keys from `first`.
[[nodiscard]] std::string keys_from(long first, long count, long step = 1);

[[nodiscard]] std::vector<unsigned> allowed_cpus();

}  // namespace tapeline::testing
