#include "engine/replay/pace.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tapeline::job {

using std::chrono::nanoseconds;

feeds::PaceSetup pace_setup(const ReplayOptions& replay, feeds::PaceReport& report,
                            Progress& progress) {
  return {
      .speed = replay.speed,
      .max_gap = replay.max_gap,
      .clock = steady_now,
      .report = &report,
      .stop = &progress.stop,
      .on_long_wait = [&progress](nanoseconds wait) {
        progress.say(fmt::format("the next record is {} away. To cut such gaps, pass --max-gap 1s.",
                                 show_duration(wait)));
      }};
}

void add_loop(MergeSummary& all, MergeSummary loop) {
  loop.ledger = {all.ledger.in + loop.ledger.in, all.ledger.out + loop.ledger.out,
                 all.ledger.filtered + loop.ledger.filtered,
                 all.ledger.rejected + loop.ledger.rejected,
                 all.ledger.dropped + loop.ledger.dropped};
  for (const auto count :
       {&MergeSummary::late, &MergeSummary::bad_time, &MergeSummary::forced,
        &MergeSummary::duplicates, &MergeSummary::missing, &MergeSummary::spilled_bytes}) {
    loop.*count += all.*count;
  }
  for (std::size_t port = 0; port < all.ports.size(); ++port) {
    loop.ports[port].tally += all.ports[port].tally;
    loop.ports[port].late += all.ports[port].late;
  }
  // Each loop reads the same inputs, so it has much the same to say.
  loop.losses = all.losses.size() > loop.losses.size() ? all.losses : loop.losses;
  all = std::move(loop);
}

void add_pace(MergeSummary& summary, const ReplayOptions& replay, const feeds::PaceReport& report) {
  if (!replay.speed || report.lateness.count() == 0) {
    return;
  }
  const MergeSummary::Pace& pace = summary.pace.emplace(MergeSummary::Pace{
      report.scheduled, report.elapsed, nanoseconds(report.lateness.quantile(0.5)),
      nanoseconds(report.lateness.quantile(0.99)), nanoseconds(report.lateness.greatest()),
      report.gaps_cut});
  if (report.gaps_cut > 0) {
    summary.notes.push_back(fmt::format(
        "warning: --max-gap cut {} gaps, the longest of {}, to {} each.", report.gaps_cut,
        show_duration(report.longest_gap), show_duration(replay.max_gap.value())));
  }
  summary.notes.push_back(fmt::format(
      "replayed a schedule of {:.3f}s in {:.3f}s; lateness p50 {}, p99 {}, at most {}.",
      std::chrono::duration<double>(pace.scheduled).count(),
      std::chrono::duration<double>(pace.elapsed).count(), show_duration(pace.median_lateness),
      show_duration(pace.p99_lateness), show_duration(pace.worst_lateness)));
}

}  // namespace tapeline::job
