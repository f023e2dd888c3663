#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

namespace tapeline::feeds {

/// A temporary file with no name, so that nothing is left behind however the process ends. It is
/// made when room is first asked for. Failures throw FeedError.
///
/// Threads: any, each within the ranges that it was given.
class SpillFile {
 public:
  explicit SpillFile(std::filesystem::path directory) : directory_(std::move(directory)) {}
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  /// The offset of a new range of `size` bytes.
  [[nodiscard]] std::uint64_t allocate(std::uint64_t size);
  void write(std::uint64_t offset, std::string_view bytes);
  void read(std::uint64_t offset, std::span<char> bytes) const;
  /// The same two for records that are plain bytes.
  template <class Record>
  void write_records(std::uint64_t offset, std::span<const Record> records) {
    const void* const first = records.data();
    write(offset, {static_cast<const char*>(first), records.size_bytes()});
  }
  template <class Record>
  void read_records(std::uint64_t offset, std::span<Record> records) const {
    void* const first = records.data();
    read(offset, {static_cast<char*>(first), records.size_bytes()});
  }
  /// Returns a range's room to the file system, if that is something it can do.
  void discard(std::uint64_t offset, std::uint64_t size) const noexcept;

  [[nodiscard]] std::uint64_t bytes_written() const noexcept {
    return written_.load(std::memory_order_relaxed);
  }

 private:
  void open();
  [[noreturn, gnu::cold]] void fail(std::string_view action, int error) const;

  std::filesystem::path directory_;
  std::mutex mutex_;
  int descriptor_ = -1;  // Set once, under the mutex, before any range is given out.
  std::uint64_t size_ = 0;
  std::atomic<std::uint64_t> written_{0};
};

}  // namespace tapeline::feeds
