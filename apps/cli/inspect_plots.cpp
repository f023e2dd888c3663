#include "inspect_plots.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include <tapeline/feeds/words.hpp>
#include <tapeline/perf/schedule.hpp>
#include <tapeline/perf/text.hpp>

namespace tapeline::cli {
namespace {

using Style = perf::Series::Style;

constexpr double plot_height = 140;
constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

// It is logarithmic if a spike, such as the day's directory, would flatten all the rest.
perf::Axis axis_for_counts(const std::string& unit, const perf::Series& series) {
  std::vector<double> counts;
  for (const perf::Series::Point& point : series.points) {
    if (point.y > 0) {
      counts.push_back(point.y);
    }
  }
  const double high = counts.empty() ? 0 : std::ranges::max(counts);
  const double usual = counts.empty() ? 0 : perf::median(counts);
  if (high <= 20 * usual) {
    return perf::Axis::linear(unit, 0, high, perf::show_rate);
  }
  return perf::Axis::spanning(unit, std::ranges::min(counts), high, perf::show_rate).with_zero();
}

class TrafficPlots {
 public:
  TrafficPlots(perf::Page& page, const Traffic& traffic)
      : page_(&page),
        traffic_(&traffic),
        times_(perf::Axis::of_times(traffic.start,
                                    traffic.interval * std::ssize(traffic.intervals))) {}

  void add_rate() const {
    const double seconds = static_cast<double>(traffic_->interval) / 1e9;
    add_counts("Message rate", "messages a second", 0, Style::thin_line,
               [&](const auto& one) { return static_cast<double>(one.messages) / seconds; });
  }

  void add_bursts() const {
    add_counts("Bursts on one stream", "messages in 1 ms", 4, Style::bars, [](const auto& one) {
      return one.messages == 0 ? no_value : static_cast<double>(one.busiest_millisecond);
    });
  }

  void add_gaps() const {
    if (std::ranges::all_of(traffic_->intervals, [](auto& one) { return one.missing == 0; })) {
      page_->paragraph("There are no gaps.");
      return;
    }
    add_counts("Gaps", "messages lost", 5, Style::bars,
               [](const auto& one) { return one.missing == 0 ? no_value : one.missing; });
  }

  void add_delays() const {
    std::vector<perf::Series> all;
    for (const Traffic::Delays& line : traffic_->lines) {
      if (std::ranges::none_of(line.intervals, &engine::DelayInterval::count)) {
        continue;
      }
      // Blue and orange for the first two lines, which are the easiest to tell apart.
      const std::size_t colour = all.empty() ? 0 : 1 + (all.size() / 2);
      all.push_back(series_of(line.intervals, [](const auto& one) {
        return one.count == 0 ? no_value : one.sum / static_cast<double>(one.count);
      }));
      style(all.back(), line.name + " mean", colour, Style::thin_line);
      all.push_back(series_of(line.intervals, [](const auto& one) {
        return one.count == 0 ? no_value : static_cast<double>(one.max);
      }));
      style(all.back(), "longest", colour, Style::dots);
      mark_peak(all.back(), perf::show_nanoseconds);
    }
    if (all.empty()) {
      page_->paragraph("No delay is known, since no message has a time from its venue.");
      return;
    }
    // One stall would flatten the rest of the day on a linear axis.
    const auto [low, high] = perf::range_of(all);
    const auto axis = low > 0 && high > 10 * low ? perf::Axis::spanning : perf::Axis::linear;
    page_->plot({"Delay from the venue to the capture", times_,
                 axis("", low, high, perf::show_nanoseconds), all, plot_height});
  }

 private:
  [[nodiscard]] perf::Series series_of(const auto& intervals, const auto& value_of) const {
    perf::Series series;
    for (const auto& one : intervals) {
      const double middle = static_cast<double>(series.points.size()) + 0.5;
      series.points.push_back({middle * static_cast<double>(traffic_->interval), value_of(one)});
    }
    return series;
  }

  static void style(perf::Series& series, std::string name, std::size_t colour, Style style) {
    series.name = std::move(name);
    series.colour = colour;
    series.style = style;
  }

  /// Returns the words that the mark shows under the pointer.
  std::string mark_peak(perf::Series& series, const perf::Axis::Label& show) const {
    const auto peak = std::ranges::max_element(series.points, {}, [](const auto& point) {
      return std::isnan(point.y) ? -std::numeric_limits<double>::infinity() : point.y;
    });
    if (!std::isnan(peak->y)) {
      const std::int64_t time =
          traffic_->start + ((peak - series.points.begin()) * traffic_->interval);
      peak->note = fmt::format("{} at {}", show(peak->y), feeds::show_time(time));
    }
    return peak->note;
  }

  void add_counts(const std::string& title, const std::string& unit, std::size_t colour,
                  Style its_style, const auto& value_of) const {
    std::vector all{series_of(traffic_->intervals, value_of)};
    style(all.front(), "", colour, its_style);
    const std::string peak = mark_peak(all.front(), perf::show_rate);
    page_->plot({title + (peak.empty() ? "" : " (peak " + peak + ")"), times_,
                 axis_for_counts(unit, all.front()), all, plot_height});
  }

  perf::Page* page_;
  const Traffic* traffic_;
  perf::Axis times_;
};

}  // namespace

void add_traffic_plots(perf::Page& page, const Traffic& traffic) {
  const TrafficPlots plots(page, traffic);
  plots.add_rate();
  plots.add_bursts();
  plots.add_delays();
  plots.add_gaps();
}

}  // namespace tapeline::cli
