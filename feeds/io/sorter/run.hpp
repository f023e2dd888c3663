#pragma once

// A run is a sorted sequence of stored records, in segments that each lie in memory or on disk.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "feeds/io/sorter/sort_space.hpp"
#include "feeds/io/sorter/stored_record.hpp"

namespace tapeline::feeds {

struct GiveBack {
  void operator()(SortSpace* space) const noexcept { space->give_back(bytes); }
  std::size_t bytes = 0;
};
/// Memory borrowed from a SortSpace.
using Loan = std::unique_ptr<SortSpace, GiveBack>;

/// One or more whole records.
struct Segment {
  [[nodiscard]] bool on_disk() const noexcept { return memory.data() == nullptr; }

  std::uint64_t size = 0;
  std::uint64_t offset = 0;  ///< In the spill file.
  RecordBytes memory{};
  Loan loan{};
};

struct Run {
  std::vector<Segment> segments;
  std::size_t longest = 0;  ///< Of its records.
  /// The longest record that may have to be read back, or 0 if all of the run is in memory.
  std::size_t longest_on_disk = 0;
};

enum class Placement : std::uint8_t { memory, memory_if_lent, disk };

/// Fills one segment, whose size is known beforehand.
class SegmentWriter {
 public:
  SegmentWriter(SortSpace& space, std::uint64_t size, Placement placement);

  void append(std::string_view bytes) {
    if (bytes.size() > buffer_.size() - used_) [[unlikely]] {
      append_past_buffer(bytes);
      return;
    }
    std::memcpy(buffer_.data() + used_, bytes.data(), bytes.size());
    used_ += bytes.size();
  }
  [[nodiscard]] Segment finish() &&;

 private:
  void append_past_buffer(std::string_view bytes);
  void write(std::string_view bytes);

  SpillFile* file_ = nullptr;  // Null if the buffer is to be the segment.
  Segment segment_;
  RecordBytes buffer_;
  std::size_t used_ = 0;
  std::uint64_t written_ = 0;
};

/// Reads a run once, freeing its memory on the way.
class RunCursor {
 public:
  /// The buffer is made larger if a record needs that.
  RunCursor(Run run, const SpillFile& file, std::size_t buffer_size);

  [[nodiscard]] bool ended() const noexcept { return next_ == end_; }
  /// Valid until advance().
  [[nodiscard]] StoredRecord record() const noexcept { return StoredRecord(next_); }
  void advance() {
    next_ += record().size();
    if (!holds_record()) [[unlikely]] {
      refill();
    }
  }

 private:
  [[nodiscard]] std::size_t left() const noexcept { return static_cast<std::size_t>(end_ - next_); }
  [[nodiscard]] bool holds_record() const noexcept {
    return left() >= sizeof(StoredRecord::Header) && left() >= record().size();
  }
  void refill();

  const char* next_ = nullptr;
  const char* end_ = nullptr;
  Run run_;
  const SpillFile* file_;
  RecordBytes buffer_;
  std::size_t segment_ = 0;
  std::uint64_t loaded_ = 0;  // Of that segment.
};

}  // namespace tapeline::feeds
