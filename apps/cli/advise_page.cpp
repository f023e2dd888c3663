#include "advise_page.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "bench/result_text.hpp"

namespace tapeline::cli {
namespace {

using job::Advice;
using perf::Axis;
using perf::Series;
using Measure = std::function<double(const Advice::Outcome&)>;

// More lines than this cannot be told apart, and the tables have them all.
constexpr std::size_t most_feeds = 7;

std::string show_share(double share) { return fmt::format("{:.3g}%", 100 * share); }

// A logarithmic axis has no 0, so that hold is drawn a decade before the next.
Axis hold_axis(const std::vector<Advice::Row>& rows) {
  const auto first =
      std::ranges::find_if(rows, [](const auto& row) { return row.hold.count() > 0; });
  const double low = first == rows.end() ? 1000 : static_cast<double>(first->hold.count());
  Axis axis = Axis::spanning(
      "hold", low, std::max(low, static_cast<double>(rows.back().hold.count())), show_nanoseconds);
  if (first != rows.begin()) {
    axis.ticks.insert(axis.ticks.begin(), {axis.ticks.front().value / 10, "0"});
  }
  return axis;
}

std::vector<Series> series_of(const std::vector<Advice::Row>& rows, const Advice& advice,
                              const Measure& measure, const Axis::Label& show) {
  std::vector<Series> all{{"all feeds"}};
  for (std::size_t feed = 0; feed < std::min(advice.feeds.size(), most_feeds); ++feed) {
    all.push_back({advice.feeds[feed], feed + 1});
  }
  all.resize(advice.feeds.size() > 1 ? all.size() : 1);
  for (std::size_t line = 0; line < all.size(); ++line) {
    for (const Advice::Row& row : rows) {
      const double value = measure(line == 0 ? row.all : row.feeds[line - 1]);
      all[line].points.push_back({static_cast<double>(row.hold.count()), value,
                                  show(value) + " at " + job::show_duration(row.hold)});
    }
  }
  return all;
}

}  // namespace

void add_advice_plots(perf::Page& page, const Advice& advice, double target) {
  std::vector<Advice::Row> rows = advice.rows;
  if (advice.smallest) {
    rows.insert(std::ranges::upper_bound(rows, advice.smallest->hold, {}, &Advice::Row::hold),
                *advice.smallest);
  }
  const Axis holds = hold_axis(rows);
  std::vector<Series> late = series_of(rows, advice, &Advice::Outcome::late_share, show_share);
  late.push_back(
      {"the target", most_feeds, true, {{0, target}, {holds.ticks.back().value, target}}});
  page.plot({"Late trades", holds,
             Axis::from_zero("share of trades", perf::range_of(late).second, show_share), late});

  const std::vector<Series> delays = series_of(
      rows, advice,
      [](const Advice::Outcome& one) { return static_cast<double>(one.p99_delay.count()); },
      show_nanoseconds);
  const auto [low, high] = perf::range_of(delays);
  page.plot(
      {"Added delay at p99", holds,
       Axis::spanning("delay", std::max(low, 1000.0), std::max(high, 1000.0), show_nanoseconds),
       delays});
}

}  // namespace tapeline::cli
