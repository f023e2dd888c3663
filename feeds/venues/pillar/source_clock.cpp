#include "feeds/venues/pillar/source_clock.hpp"

#include <algorithm>
#include <limits>

#include "feeds/venues/pillar/message.hpp"

namespace tapeline::feeds::pillar {

void SourceClock::set(std::uint32_t id, std::uint32_t second) {
  if (id >= references_.size()) {
    by_symbol_ = true;
    Listing& listing = directory_->listing(id);
    listing.second = second;
    listing.era = era_;
    return;
  }
  references_[id].second = second;
  references_[id].era = era_;
  referred_.add(id);
  shown_.add(id);
}

void SourceClock::show_partition(std::uint8_t partition) noexcept {
  references_[partition].is_partition = true;
  shown_.add(partition);
}

std::optional<std::uint32_t> SourceClock::second_of(std::uint32_t index) noexcept {
  const Listing* const listing = directory_->find(index);
  const bool is_small = index < references_.size();
  if (by_symbol_) [[unlikely]] {
    if (is_small) {
      return if_current(references_[index]);
    }
    return listing != nullptr ? if_current(*listing) : std::nullopt;
  }
  if (listing == nullptr || !listing->mapping.partition) {
    return referred_.is_one() ? if_current(references_[referred_.latest()]) : std::nullopt;
  }
  // A symbol file covers every channel, so its partitions count only once they are met here.
  const std::uint8_t partition = *listing->mapping.partition;
  show_partition(partition);
  const bool names_symbol =
      references_[partition].era == 0 && is_small && !references_[index].is_partition;
  return if_current(references_[names_symbol ? index : partition]);
}

std::int64_t nearest_time(std::uint32_t nanoseconds, std::int64_t sent) noexcept {
  constexpr std::int64_t second = nanoseconds_per_second;
  constexpr std::int64_t latest = std::numeric_limits<std::uint32_t>::max() * second;
  const std::int64_t start = std::clamp(sent, std::int64_t{0}, latest) - nanoseconds;
  return (start + second / 2) / second * second + nanoseconds;
}

}  // namespace tapeline::feeds::pillar
