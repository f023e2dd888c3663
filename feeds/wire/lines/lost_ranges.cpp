#include "feeds/wire/lines/lost_ranges.hpp"

#include <algorithm>
#include <cstddef>

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_ranges = 2048;

}  // namespace

LostRanges::LostRanges() { ranges_.reserve(most_ranges); }

void LostRanges::add(Position first, std::uint64_t end) {
  if (ranges_.size() == most_ranges) {
    // They have been reported. A copy that comes as late as this is counted as a duplicate.
    ranges_.erase(ranges_.begin(), ranges_.begin() + most_ranges / 2);
  }
  ranges_.insert(std::ranges::upper_bound(ranges_, first, {}, &Range::end),
                 {{first.epoch, end}, first.sequence});
}

std::uint64_t LostRanges::take(Position first, std::uint64_t end) {
  std::uint64_t taken = 0;
  while (first.sequence < end) {
    const auto found = std::ranges::upper_bound(ranges_, first, {}, &Range::end);
    if (found == ranges_.end() || found->end.epoch != first.epoch || found->first >= end) {
      break;
    }
    const Range range = *found;
    const std::uint64_t from = std::max(range.first, first.sequence);
    first.sequence = std::min(range.end.sequence, end);
    taken += first.sequence - from;
    if (first.sequence < range.end.sequence) {
      found->first = first.sequence;
    } else {
      ranges_.erase(found);
    }
    if (range.first < from) {
      add({first.epoch, range.first}, from);
    }
  }
  return taken;
}

bool LostRanges::contains(Position position) const noexcept {
  const auto found = std::ranges::upper_bound(ranges_, position, {}, &Range::end);
  return found != ranges_.end() && found->end.epoch == position.epoch &&
         found->first <= position.sequence;
}

}  // namespace tapeline::feeds
