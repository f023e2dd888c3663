#include <bit>
#include <cmath>

#include <fmt/core.h>

#include <tapeline/perf/hgrm.hpp>

namespace tapeline::perf {

std::string as_hgrm(const Histogram& nanoseconds) {
  constexpr double unit = 1000;
  constexpr int lines_a_halving = 5;
  const std::uint64_t count = nanoseconds.count();
  const auto in_units = [](std::int64_t value) { return static_cast<double>(value) / unit; };
  std::string text = fmt::format("{:>12} {:>14} {:>10} {:>14}\n\n", "Value", "Percentile",
                                 "TotalCount", "1/(1-Percentile)");
  std::uint64_t so_far = 0;
  for (int line = 0; so_far < count; ++line) {
    const int halvings = line / lines_a_halving;
    const double rest =
        std::ldexp(1 - (0.5 * (line % lines_a_halving) / lines_a_halving), -halvings);
    const std::int64_t value = nanoseconds.quantile(1 - rest);
    so_far = nanoseconds.count_up_to(value);
    text += fmt::format("{:12.3f} {:14.12f} {:10} {:14.2f}\n", in_units(value), 1 - rest, so_far,
                        1 / rest);
  }
  const double greatest = in_units(nanoseconds.greatest());
  if (count > 0) {
    text += fmt::format("{:12.3f} {:14.12f} {:10}\n", greatest, 1.0, count);
  }
  // Its buckets are doublings, and its first has the sub-buckets of two.
  constexpr std::uint64_t sub_buckets = 2 * Histogram::steps;
  const auto buckets =
      std::bit_width(static_cast<std::uint64_t>(nanoseconds.greatest()) / sub_buckets) + 1;
  return text + fmt::format(
                    "#[Mean    = {:12.3f}, StdDeviation   = {:12.3f}]\n"
                    "#[Max     = {:12.3f}, Total count    = {:12}]\n"
                    "#[Buckets = {:12}, SubBuckets     = {:12}]\n",
                    nanoseconds.mean() / unit, nanoseconds.deviation() / unit, greatest, count,
                    buckets, sub_buckets);
}

}  // namespace tapeline::perf
