#include "advise_page.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

#include <fmt/core.h>

#include <tapeline/engine/quantities.hpp>
#include <tapeline/perf/text.hpp>

namespace tapeline::cli {
namespace {

using engine::Advice;
using perf::Axis;
using perf::Series;
using Measure = std::function<double(const Advice::Outcome&)>;

// More lines than this cannot be told apart, and the tables have them all.
constexpr std::size_t most_feeds = 6;

std::string show_share(double share) { return fmt::format("{:.3g}%", 100 * share); }

Axis axis_over(std::string title, const std::vector<Series>& all, double Series::Point::* place,
               const Axis::Label& label) {
  std::vector<double> values;
  for (const Series& series : all) {
    std::ranges::transform(series.points, std::back_inserter(values), place);
  }
  const bool has_zero = std::erase(values, 0.0) > 0;
  const auto [low, high] = std::ranges::minmax(values.empty() ? std::vector{1.0} : values);
  Axis axis = Axis::spanning(std::move(title), low, high, label);
  return has_zero ? std::move(axis).with_zero() : axis;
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
                                  show(value) + " at " + engine::show_duration(row.hold)});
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
  std::vector<Series> late = series_of(rows, advice, &Advice::Outcome::late_share, show_share);
  const Axis holds = axis_over("hold", late, &Series::Point::x, perf::show_nanoseconds);
  late.push_back(
      {"the target", most_feeds + 1, true, {{0, target}, {holds.ticks.back().value, target}}});
  page.plot({"Late trades", holds,
             axis_over("share of trades", late, &Series::Point::y, show_share), late});

  const std::vector<Series> delays = series_of(
      rows, advice,
      [](const Advice::Outcome& one) { return static_cast<double>(one.p99_delay.count()); },
      perf::show_nanoseconds);
  page.plot({"Added delay at p99", holds,
             axis_over("delay", delays, &Series::Point::y, perf::show_nanoseconds), delays});
  if (advice.feeds.size() > most_feeds) {
    page.paragraph(fmt::format("The plots show the first {} feeds, and the tables all {}.",
                               most_feeds, advice.feeds.size()));
  }
}

}  // namespace tapeline::cli
