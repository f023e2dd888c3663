#include "bench/load.hpp"

#include <algorithm>

#include "rig/ticks.hpp"

namespace tapeline::perf {
namespace {

/// Nanoseconds from the arrival before it.
double pause_before(const Timing& timing, std::size_t index) noexcept {
  constexpr auto longest =
      static_cast<std::uint64_t>(std::chrono::nanoseconds(Load::longest_pause).count());
  const auto time_of = [&](std::size_t one) {
    return static_cast<std::uint64_t>(timing.arrivals[one].time);
  };
  return index == 0 ? 0
                    : static_cast<double>(std::min(time_of(index) - time_of(index - 1), longest));
}

}  // namespace

Load::Load(const LoadShape& shape) noexcept : shape_(&shape) {
  if (shape.timing) {
    double length = 0;
    for (std::size_t index = 0; index < shape.timing->arrivals.size(); ++index) {
      length += pause_before(*shape.timing, index);
    }
    recorded_rate_ = static_cast<double>(shape.timing->arrivals.size()) * 1e9 / length;
  }
}

std::size_t Load::ports() const noexcept {
  return (shape_->timing ? shape_->timing->feeds : shape_->ports) +
         (shape_->has_quiet_feed ? 1 : 0);
}

Schedule Load::next(std::size_t trades, double rate) {
  Schedule schedule;
  if (const std::optional<Timing>& timing = shape_->timing) {
    const double stretch = recorded_rate_ / rate / nanoseconds_a_tick();
    for (double time = 0; schedule.due.size() < trades;) {
      schedule.add(static_cast<std::int64_t>(time), timing->arrivals[position_].feed);
      position_ = (position_ + 1) % timing->arrivals.size();
      time += pause_before(*timing, position_) * stretch;
    }
  } else {
    schedule = Schedule::even(trades, shape_->ports, 1e9 / rate / nanoseconds_a_tick(), ++seed_,
                              shape_->burst);
  }
  schedule.ports = ports();
  return schedule;
}

}  // namespace tapeline::perf
