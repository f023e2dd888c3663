#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "feeds/io/sorter/run.hpp"
#include "feeds/io/sorter/stored_record.hpp"

namespace tapeline::feeds {

struct SortEntry {
  std::int64_t key;
  std::uint32_t offset;
  std::uint32_t size;
};

/// Consecutive records of an input, few enough to be sorted in cache.
class Chunk {
 public:
  /// `limit` bounds cost(), except that an empty chunk takes a record of any size.
  explicit Chunk(std::size_t limit) noexcept : limit_(limit) {}

  /// The memory that its records take, with what sorting them will.
  [[nodiscard]] std::size_t cost() const noexcept { return used_ + count_ * cost_of_sorting; }
  [[nodiscard]] bool empty() const noexcept { return count_ == 0; }
  [[nodiscard]] bool has_room_for(std::size_t size) const noexcept {
    return empty() || cost() + size + cost_of_sorting <= limit_;
  }
  /// Where to write a stored record of `size` bytes, for which it has room.
  [[nodiscard]] char* append(std::size_t size) {
    if (empty() && bytes_.size() < std::max(size, limit_)) [[unlikely]] {
      bytes_ = RecordBytes(std::max(size, limit_));
    }
    ++count_;
    used_ += size;
    return bytes_.data() + used_ - size;
  }

  /// Writes its records, of which there must be some, in order.
  [[nodiscard]] Segment sort_into(SortSpace& space, Placement placement);
  /// These three are valid from sort_into() until clear().
  [[nodiscard]] SortKey least() const noexcept { return record_at(entries_.front()).key(); }
  [[nodiscard]] SortKey greatest() const noexcept { return record_at(entries_.back()).key(); }
  [[nodiscard]] std::size_t longest() const noexcept { return longest_; }
  void clear() noexcept;

 private:
  static constexpr std::size_t cost_of_sorting = 2 * sizeof(SortEntry);

  struct Survey {
    bool in_order = true;
    bool long_keys = false;
  };

  [[nodiscard]] StoredRecord record_at(const SortEntry& entry) const noexcept {
    return StoredRecord(bytes_.data() + entry.offset);
  }
  Survey list_entries();
  void order_ties(std::span<SortEntry> entries, std::size_t compared);

  std::size_t limit_;
  RecordBytes bytes_;
  std::size_t used_ = 0;
  std::size_t count_ = 0;
  std::size_t longest_ = 0;
  std::vector<SortEntry> entries_;
  std::vector<SortEntry> scratch_;
};

}  // namespace tapeline::feeds
