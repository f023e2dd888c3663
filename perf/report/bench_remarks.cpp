// What a reader must know before believing a bench's figures.

#include <algorithm>

#include <fmt/format.h>

#include <tapeline/pinning/host_check.hpp>

#include "perf/report/bench_tables.hpp"

namespace tapeline::perf {
namespace {

using Remarks = std::vector<std::string>;

std::string route_of(TwoCores cores) {
  std::ranges::sort(cores.consumer);
  return fmt::format("CPU {} to CPU {}", cores.producer, format_cpu_list(cores.consumer));
}

void add_coverage(Remarks& all, const LoadShape& load, const RatePoint& main) {
  if (!load.timing) {
    return;
  }
  const auto recorded = static_cast<double>(load.timing->arrivals.size());
  const auto sent = static_cast<double>(main.trades);
  const double seconds =
      static_cast<double>(main.rounds) * std::chrono::duration<double>(main.round_length).count();
  if (sent < 0.99 * recorded) {
    all.push_back(fmt::format(
        "Its rounds held {:.2g}% of the capture's trades, at {} trades/s, so they may miss its "
        "peaks. For all of it, pass --duration {:.3g}s.",
        100 * sent / recorded, show_rate(sent / seconds), 1.01 * recorded / main.rate));
  }
}

void add_backlogs(Remarks& all, const BenchOptions& options, const BenchResult& result) {
  const RatePoint& main = result.main;
  std::int64_t longest = 0;
  for (const Measured& one : main.contenders) {
    if (one.late > 0) {
      all.push_back(fmt::format("{} flagged {} late.", one.name, one.late));
    }
    if (one.is_saturated()) {
      all.push_back(fmt::format("{} kept up with only {} trades/s, so its times are of a backlog.",
                                one.name, show_rate(one.kept_up * main.rate)));
    } else {
      longest = std::max(longest, one.latency.engine.greatest());
    }
  }
  if (longest > main.round_length.count()) {
    all.push_back(fmt::format(
        "A pause of {} outlasted its round of {}, so it delayed fewer trades than it would in a "
        "day. Raise --round to count them all.",
        show_nanoseconds(static_cast<double>(longest)), engine::show_duration(main.round_length)));
  }
  const auto sender_is_full = [&](const RatePoint& point) {
    const Measured* const floor = point.find(main.contenders[1].name);
    return options.sends_packets() && floor != nullptr && floor->is_saturated();
  };
  if (const auto point = std::ranges::find_if(result.by_rate, sender_is_full);
      point != result.by_rate.end()) {
    all.push_back(
        fmt::format("At {} trades/s the {} fell behind too, so the limit there is the one thread "
                    "that sends, or the kernel.",
                    show_rate(point->rate), main.contenders[1].name));
  }
}

void add_doubts_of_the_host(Remarks& all, const BenchOptions& options, const BenchResult& result) {
  const Histogram& line = result.main.find(bare_line_name)->latency.total;
  const bool is_light = options.load.burst == 1 && !options.load.timing && result.main.rate <= 2e6;
  if (is_light && line.quantile(0.5) > 50'000) {
    all.push_back(fmt::format(
        "Even the bare cache line took {}, so other work had these CPUs, and no figure here is the "
        "engine's. Measure again when they are idle.",
        show_quantile(line, 0.5)));
  } else if (result.crossing.quantile(0.95) > 2 * result.crossing.quantile(0.05)) {
    all.emplace_back(
        "The cores moved apart during the run, as a virtual machine's do. Trust the ratios, which "
        "are taken round by round.");
  }
  const Machine machine = this_machine();
  if (machine.cpu(result.cores.producer).core == machine.cpu(result.cores.consumer.front()).core) {
    all.emplace_back("Those CPUs are two threads of one core, so nothing crossed between cores.");
  }
}

}  // namespace

std::string BenchReport::place() const {
  return route_of(result.cores) + " of " + describe_host().front().second;
}

std::vector<std::string> BenchReport::remarks() const {
  const RatePoint& main = result.main;
  Remarks all{
      fmt::format("From {}, where a cache line crossed in {} to {}.", route_of(result.cores),
                  show_quantile(result.crossing, 0.05), show_quantile(result.crossing, 0.95)),
      fmt::format("Checked: each contender delivered all {} trades of {} {} once, and each merge "
                  "in order{}.",
                  main.trades, main.rounds, main.rounds == 1 ? "round" : "rounds",
                  std::ranges::any_of(main.contenders, &Measured::late) ? " or flagged late" : "")};
  add_coverage(all, options.load, main);
  add_backlogs(all, options, result);
  add_doubts_of_the_host(all, options, result);
  if (options.path != BenchPath::memory || options.engine.spread) {
    all.emplace_back("Boost and TBB only merge, in memory, so here they do less than Tapeline.");
  }
  if (const std::uint64_t count = main.contenders.front().latency.total.count(); count < 100'000) {
    all.push_back(
        fmt::format("{} samples are too few for a p99.99. Raise --duration or --rate.", count));
  }
  if (baseline && (baseline->setup != setup() || baseline->place != place())) {
    all.push_back(fmt::format("The earlier run was not alike: {}, from {}.", baseline->setup,
                              baseline->place));
  }
  return all;
}

}  // namespace tapeline::perf
