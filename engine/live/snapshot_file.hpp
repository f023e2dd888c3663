#pragma once

#include <memory>
#include <string>

#include <tapeline/engine/watch.hpp>

#include "feeds/io/files/shared_file.hpp"

namespace tapeline::engine {

/// Where read_snapshot() finds a job's counters.
class SnapshotFile {
 public:
  /// If a running job has the name, it takes the first of NAME_2, NAME_3 ... that is free. Throws
  /// feeds::FeedError.
  explicit SnapshotFile(const std::string& name);

  void write(const Snapshot& snapshot);
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  std::string name_;
  std::unique_ptr<feeds::SharedFile> file_;
  std::size_t reserved_ = 0;
};

}  // namespace tapeline::engine
