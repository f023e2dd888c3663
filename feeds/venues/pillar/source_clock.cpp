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

std::optional<std::uint32_t> SourceClock::second_by_symbol(std::uint32_t index) const noexcept {
  if (index < references_.size()) {
    return if_current(references_[index]);
  }
  const Listing* const listing = directory_->find(index);
  return listing != nullptr ? if_current(*listing) : std::nullopt;
}

std::int64_t nearest_time(std::uint32_t nanoseconds, std::int64_t sent) noexcept {
  constexpr std::int64_t second = nanoseconds_per_second;
  constexpr std::int64_t latest = std::numeric_limits<std::uint32_t>::max() * second;
  const std::int64_t start = std::clamp(sent, std::int64_t{0}, latest) - nanoseconds;
  return (start + second / 2) / second * second + nanoseconds;
}

}  // namespace tapeline::feeds::pillar
