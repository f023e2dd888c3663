#include "engine/replay/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <tapeline/engine/quantities.hpp>

namespace tapeline::engine {

using std::chrono::nanoseconds;

Replay::Replay(const Plan& plan, Progress& progress)
    : options_(plan.job.replay.value_or(ReplayOptions())), progress_(&progress) {
  if (plan.send) {
    for (const feeds::Address& server : sender_.emplace(*plan.send).server_addresses()) {
      progress.say("listening for re-requests on " + server.text() + ".");
    }
  }
}

feeds::PaceSetup Replay::pace_setup() {
  return {.speed = options_.speed,
          .max_gap = options_.max_gap,
          .clock = steady_now,
          .report = &pace_,
          .stop = &progress_->stop,
          .on_long_wait = [this](nanoseconds wait) {
            progress_->say(
                fmt::format("the next record is {} away. To cut such gaps, pass <<max-gap=1s>>.",
                            show_duration(wait)));
          }};
}

bool Replay::add_loop(Report loop) {
  loop.ledger += all_.ledger;
  for (const auto count : {&Report::late, &Report::bad_time, &Report::forced, &Report::duplicates,
                           &Report::missing, &Report::spilled_bytes}) {
    loop.*count += all_.*count;
  }
  for (std::size_t port = 0; port < all_.ports.size(); ++port) {
    loop.ports[port].tally += all_.ports[port].tally;
    loop.ports[port].late += all_.ports[port].late;
  }
  // Each loop reads the same inputs, so it has much the same to say.
  loop.losses = all_.losses.size() > loop.losses.size() ? all_.losses : loop.losses;
  all_ = std::move(loop);
  return ++loops_ < options_.loops && !progress_->stop;
}

Report Replay::finish() {
  add_pace();
  if (sender_) {
    if (!progress_->stop) {
      sender_->linger();
    }
    const feeds::Findings findings = sender_->findings();
    std::ranges::copy(findings.notes(), std::back_inserter(all_.notes));
    std::ranges::copy(findings.losses(), std::back_inserter(all_.losses));
  }
  return std::move(all_);
}

void Replay::add_pace() {
  if (!options_.speed || pace_.lateness.count() == 0) {
    return;
  }
  const Report::Pace& pace = all_.pace.emplace(
      Report::Pace{pace_.scheduled, pace_.elapsed, nanoseconds(pace_.lateness.quantile(0.5)),
                   nanoseconds(pace_.lateness.quantile(0.99)),
                   nanoseconds(pace_.lateness.greatest()), pace_.gaps_cut});
  if (pace_.gaps_cut > 0) {
    all_.notes.emplace_back(fmt::format(
        "warning: <<max-gap>> cut {} gaps, the longest of {}, to {} each.", pace_.gaps_cut,
        show_duration(pace_.longest_gap), show_duration(options_.max_gap.value())));
  }
  all_.notes.emplace_back(fmt::format(
      "replayed a schedule of {:.3f}s in {:.3f}s; lateness p50 {}, p99 {}, at most {}.",
      std::chrono::duration<double>(pace.scheduled).count(),
      std::chrono::duration<double>(pace.elapsed).count(), show_duration(pace.median_lateness),
      show_duration(pace.p99_lateness), show_duration(pace.worst_lateness)));
}

}  // namespace tapeline::engine
