#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "feeds/io/sorter/chunk.hpp"
#include "feeds/io/sorter/run.hpp"
#include "feeds/io/sorter/run_merger.hpp"
#include "feeds/io/sorter/sort_space.hpp"

namespace tapeline::feeds {

/// A stable sort of any number of stored records, in the working memory of one sorter and whatever
/// the space will lend. It fills a chunk for each worker, sorts those into runs side by side, and
/// at the end merges the runs.
class ExternalSort {
 public:
  explicit ExternalSort(SortSpace& space);

  /// Adds a record, and returns where its body is to be written before the next call.
  [[nodiscard]] char* append(const StoredRecord::Header& header) {
    const std::size_t size = sizeof header + header.body_size;
    if (!chunks_[filling_].has_room_for(size)) [[unlikely]] {
      start_chunk();
    }
    long_keys_ = long_keys_ || header.long_key_size > 0;
    char* const place = chunks_[filling_].append(size);
    std::memcpy(place, &header, sizeof header);
    return place + sizeof header;
  }

  /// Ends the input. The merger gives every record in order.
  [[nodiscard]] RunMerger finish() &&;

 private:
  void start_chunk();
  void sort_chunks(Placement placement);
  void add_to_runs(const Chunk& chunk, Segment segment);

  [[nodiscard]] std::size_t least_buffer() const noexcept;
  [[nodiscard]] std::size_t cost_of_reading(std::span<const Run> runs) const noexcept;
  [[nodiscard]] RunMerger merger_of(std::span<Run> runs) const;
  bool merge_pass();
  [[nodiscard]] Run merge_to_disk(std::span<Run> runs) const;

  SortSpace* space_;
  std::vector<Chunk> chunks_;
  std::size_t filling_ = 0;
  bool long_keys_ = false;
  std::vector<Run> runs_;  // In the order of the input, which is what keeps the sort stable.
  KeptKey end_of_last_run_;
};

}  // namespace tapeline::feeds
