#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/operator.hpp>

#include "feeds/io/input/row.hpp"

namespace tapeline::feeds {

class SpillFile;

/// What readers could not make records of, on its way to an error port. A reader cannot wait for
/// that, and a whole file may be bad, so all but the latest are kept on disk.
///
/// Threads: any. It takes a lock.
class BadRecords {
 public:
  BadRecords(std::vector<std::string> inputs, const std::filesystem::path& temp_dir);
  BadRecords(const BadRecords&) = delete;
  BadRecords& operator=(const BadRecords&) = delete;
  ~BadRecords();

  /// As reject_cells(), with the input by its number.
  void add(std::uint32_t input, std::uint64_t line, std::string_view reason,
           std::string_view record);
  /// No more will be added.
  void close();
  /// It gives them as rows of reject_columns(), and must not outlive this. If the disk has failed,
  /// it throws FeedError.
  [[nodiscard]] std::unique_ptr<Source<Row>> source();

 private:
  class Reader;
  struct Spilled {
    std::uint64_t offset;
    std::uint64_t size;
  };

  void spill();
  /// Gives the oldest lines, each after its size. Returns whether no more will follow them.
  bool take(std::string& lines);

  std::vector<std::string> inputs_;
  std::unique_ptr<SpillFile> file_;
  std::mutex mutex_;
  std::deque<Spilled> spilled_;
  std::string latest_;
  std::exception_ptr failure_;
  bool closed_ = false;
  /// It spares the reader, which may be on a live thread, the lock.
  std::atomic<bool> has_news_{false};
};

}  // namespace tapeline::feeds
