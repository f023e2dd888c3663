#include <algorithm>

#include <tapeline/perf/load.hpp>
#include <tapeline/perf/ticks.hpp>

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

Schedule Load::next(std::size_t trades, double rate, Round round) {
  Schedule schedule = shape_->timing
                          ? next_window(trades, rate, round)
                          : Schedule::even(trades, shape_->ports, 1e9 / rate / nanoseconds_a_tick(),
                                           ++seed_, shape_->burst);
  schedule.ports = ports();
  return schedule;
}

Schedule Load::next_window(std::size_t trades, double rate, Round round) {
  if (round.number == 0) {
    position_ = 0;
    time_ = 0;
  }
  const std::vector<Timing::Arrival>& arrivals = shape_->timing->arrivals;
  const double window = static_cast<double>(trades) * 1e9 / recorded_rate_;
  const double stride = std::max(window, static_cast<double>(arrivals.size()) * 1e9 /
                                             recorded_rate_ / static_cast<double>(round.of));
  const double start = (static_cast<double>(round.number) * stride) + ((stride - window) / 2);
  while (time_ < start) {
    advance();
  }
  const double stretch = recorded_rate_ / rate / nanoseconds_a_tick();
  Schedule schedule;
  for (const double first = time_;
       schedule.due.empty() || (time_ < start + window && schedule.due.size() < most_in_a_round);
       advance()) {
    schedule.add(static_cast<std::int64_t>((time_ - first) * stretch), arrivals[position_].feed);
  }
  return schedule;
}

void Load::advance() noexcept {
  position_ = (position_ + 1) % shape_->timing->arrivals.size();
  time_ += pause_before(*shape_->timing, position_);
}

}  // namespace tapeline::perf
