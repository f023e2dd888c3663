#include "feeds/io/sorter/external_sort.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "feeds/io/sorter/spill_file.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t kib = 1024;
// Below this, sorting side by side saves less than merging the extra runs costs.
constexpr std::size_t smallest_parallel_chunk = 1024 * kib;
constexpr std::size_t largest_chunk = 8192 * kib;
constexpr std::size_t largest_buffer = 64 * kib;

}  // namespace

ExternalSort::ExternalSort(SortSpace& space) : space_(&space) {
  const std::size_t memory = space.working_memory();
  const std::size_t count =
      std::clamp<std::size_t>(memory / smallest_parallel_chunk, 1, space.workers().size());
  chunks_.reserve(count);
  while (chunks_.size() < count) {
    chunks_.emplace_back(std::min(memory / count, largest_chunk));
  }
}

void ExternalSort::start_chunk() {
  std::size_t cost = 0;
  for (const Chunk& chunk : chunks_) {
    cost += chunk.cost();
  }
  // Records longer than a chunk can use up the memory before every worker has one.
  if (filling_ + 1 == chunks_.size() || cost >= space_->working_memory()) {
    sort_chunks(Placement::memory_if_lent);
  } else {
    ++filling_;
  }
}

void ExternalSort::sort_chunks(Placement placement) {
  std::vector<Segment> segments(chunks_[filling_].empty() ? filling_ : filling_ + 1);
  space_->workers().for_each(segments.size(), [&](std::size_t index) {
    segments[index] = chunks_[index].sort_into(*space_, placement);
  });
  for (std::size_t index = 0; index < segments.size(); ++index) {
    add_to_runs(chunks_[index], std::move(segments[index]));
    chunks_[index].clear();
  }
  filling_ = 0;
}

// A chunk that follows on from the last extends its run, so a sorted input needs no merging.
void ExternalSort::add_to_runs(const Chunk& chunk, Segment segment) {
  if (runs_.empty() || chunk.least() < end_of_last_run_.get()) {
    runs_.emplace_back();
  }
  Run& run = runs_.back();
  if (segment.on_disk()) {
    run.longest_on_disk = std::max(run.longest_on_disk, chunk.longest());
  }
  run.longest = std::max(run.longest, chunk.longest());
  run.segments.push_back(std::move(segment));
  end_of_last_run_.keep(chunk.greatest());
}

RunMerger ExternalSort::finish() && {
  // With nothing to read back, the working memory is free to keep the last chunks.
  sort_chunks(cost_of_reading(runs_) == 0 ? Placement::memory : Placement::memory_if_lent);
  chunks_.clear();
  while (runs_.size() > 2 && cost_of_reading(runs_) > space_->working_memory() && merge_pass()) {
  }
  return merger_of(runs_);
}

std::size_t ExternalSort::least_buffer() const noexcept {
  return std::clamp(space_->working_memory() / 64, kib, 16 * kib);
}

std::size_t ExternalSort::cost_of_reading(std::span<const Run> runs) const noexcept {
  std::size_t cost = 0;
  for (const Run& run : runs) {
    cost += run.longest_on_disk == 0 ? 0 : std::max(run.longest_on_disk, least_buffer());
  }
  return cost;
}

RunMerger ExternalSort::merger_of(std::span<Run> runs) const {
  const std::size_t memory = space_->working_memory();
  const std::size_t spare = memory - std::min(memory, cost_of_reading(runs));
  const std::size_t buffer = least_buffer() + spare / std::max<std::size_t>(runs.size(), 1);
  return {runs, space_->spill_file(), std::min(buffer, largest_buffer), long_keys_};
}

// Merges groups of neighbours, and only as many as it takes for the rest to be read at once. False
// if no merge could save memory.
bool ExternalSort::merge_pass() {
  const std::size_t memory = space_->working_memory();
  std::size_t total = cost_of_reading(runs_);
  std::vector<Run> merged;
  for (std::span<Run> rest = runs_; !rest.empty();) {
    std::size_t size = 1;
    std::size_t cost = cost_of_reading(rest.first(1));
    std::size_t dearest = cost;
    for (; cost > 0 && size < rest.size() && total - cost + dearest > memory; ++size) {
      const std::size_t more = cost_of_reading(rest.subspan(size, 1));
      // Two are merged whatever they cost, or runs of very long records would never get fewer.
      if (cost > dearest && cost + more > memory) {
        break;
      }
      cost += more;
      dearest = std::max(dearest, more);
    }
    size = cost > dearest ? size : 1;
    total -= cost_of_reading(rest.first(size));
    merged.push_back(size > 1 ? merge_to_disk(rest.first(size)) : std::move(rest.front()));
    total += cost_of_reading({&merged.back(), 1});
    rest = rest.subspan(size);
  }
  const bool fewer = merged.size() < runs_.size();
  runs_ = std::move(merged);
  return fewer;
}

Run ExternalSort::merge_to_disk(std::span<Run> runs) const {
  Run merged;
  std::uint64_t size = 0;
  std::vector<Segment> superseded;
  for (const Run& run : runs) {
    merged.longest = std::max(merged.longest, run.longest);
    for (const Segment& segment : run.segments) {
      size += segment.size;
      if (segment.on_disk()) {
        superseded.push_back({.size = segment.size, .offset = segment.offset});
      }
    }
  }
  merged.longest_on_disk = merged.longest;
  SegmentWriter writer(*space_, size, Placement::disk);
  RunMerger merger = merger_of(runs);
  while (const std::optional<StoredRecord> record = merger.next()) {
    writer.append(record->bytes());
  }
  merged.segments.push_back(std::move(writer).finish());
  // The last merge does not do this: it writes nothing, and a hole can force a flush to the device.
  for (const Segment& segment : superseded) {
    space_->spill_file().discard(segment.offset, segment.size);
  }
  return merged;
}

}  // namespace tapeline::feeds
