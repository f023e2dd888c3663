#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include <tapeline/feeds/words.hpp>
#include <tapeline/perf/plot.hpp>

namespace tapeline::perf {
namespace {

/// The nearest of 1, 2 and 5 times a power of ten, at or above `value`.
double round_up(double value) {
  const double power = std::pow(10, std::floor(std::log10(value) + 1e-9));
  for (const double step : {1, 2, 5}) {
    if (step * power >= value * (1 - 1e-9)) {
      return step * power;
    }
  }
  return 10 * power;
}

/// The least round time that is not below `least`.
std::chrono::nanoseconds round_time_up(std::chrono::nanoseconds least) {
  using namespace std::chrono_literals;
  constexpr std::array<std::chrono::nanoseconds, 17> round{
      1s, 2s, 5s, 10s, 15s, 30s, 1min, 2min, 5min, 10min, 15min, 30min, 1h, 2h, 3h, 6h, 12h};
  if (least < round.front()) {
    const double time = round_up(static_cast<double>(least.count()));
    return std::max<std::chrono::nanoseconds>(std::chrono::nanoseconds(std::llround(time)), 1ms);
  }
  return least > round.back() ? std::chrono::ceil<std::chrono::days>(least)
                              : *std::ranges::lower_bound(round, least);
}

/// The part of 2026-03-09T13:30:00.250000000Z that tells ticks so far apart from each other.
std::string tick_label(std::int64_t time, std::chrono::nanoseconds step) {
  using namespace std::chrono_literals;
  const std::string text = feeds::iso_time(time);
  if (time % std::chrono::nanoseconds(24h).count() == 0 && step >= 1h) {
    return text.substr(0, 10);
  }
  if (step >= 1min) {
    return text.substr(11, 5);
  }
  return text.substr(11, step >= 1s ? 8 : 12);
}

}  // namespace

Axis Axis::spanning(std::string title, double low, double high, const Label& label) {
  const bool has_room_between = high / low < 500;
  const auto after = [&](double value) {
    return has_room_between ? round_up(value * 1.5) : value * 10;
  };
  double value = std::pow(10, std::floor(std::log10(low) + 1e-9));
  while (after(value) <= low * (1 + 1e-9)) {
    value = after(value);
  }
  Axis axis{std::move(title), {{value, label(value)}}};
  while (axis.ticks.size() < 2 || value < high * (1 - 1e-9)) {
    value = after(value);
    axis.ticks.push_back({value, label(value)});
  }
  return axis;
}

Axis Axis::with_zero() && {
  ticks.insert(ticks.begin(), {ticks.front().value / 10, "0"});
  return std::move(*this);
}

Axis Axis::linear(std::string title, double low, double high, const Label& label) {
  // Labels have three digits, so closer ticks would all read the same.
  const double least_step = std::max({1.0, std::abs(low) / 100, std::abs(high) / 100});
  const double step = round_up(std::max((high - low) / 4, least_step));
  Axis axis{.title = std::move(title), .is_linear = true};
  for (auto steps = std::llround(std::floor(low / step));
       axis.ticks.size() < 2 || axis.ticks.back().value < high; ++steps) {
    const double value = static_cast<double>(steps) * step;
    axis.ticks.push_back({value, label(value)});
  }
  return axis;
}

Axis Axis::of_times(std::int64_t start, std::int64_t length) {
  const std::chrono::nanoseconds step = round_time_up(std::chrono::nanoseconds(length / 7));
  Axis axis{"", {{0, ""}}, true};
  for (std::int64_t offset = (step.count() - (start % step.count())) % step.count();
       offset <= length; offset += step.count()) {
    axis.ticks.push_back({static_cast<double>(offset), tick_label(start + offset, step)});
  }
  axis.ticks.push_back({static_cast<double>(length), ""});
  return axis;
}

}  // namespace tapeline::perf
