#include "engine/live/live_run.hpp"

#include <condition_variable>
#include <ranges>
#include <thread>

#include <fmt/format.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/live/datagram_receiver.hpp"

namespace tapeline::engine {
namespace {

using namespace std::chrono_literals;

std::chrono::nanoseconds utc_clock() noexcept { return std::chrono::nanoseconds(feeds::utc_now()); }

}  // namespace

LiveRun::LiveRun(const JobSettings& job, const std::string& usual_name, bool drains,
                 Progress& progress)
    : job_(&job),
      progress_(&progress),
      drains_(drains),
      health_(progress),
      latest_{job.name.value_or(usual_name)} {
  try {
    latest_.job = file_.emplace(latest_.job).name();
    if (latest_.job != job.name.value_or(latest_.job)) {
      progress.say(fmt::format("another run is named '{}', so top knows this one as '{}'.",
                               *job.name, latest_.job));
    }
  } catch (const feeds::FeedError& error) {
    progress.say(fmt::format("top cannot watch this run: {}", error.what()));
  }
  if (job.metrics) {
    metrics_.emplace(feeds::resolve_address("<<metrics>>", *job.metrics), [this] {
      const std::scoped_lock lock(mutex_);
      return latest_;
    });
    progress.say(fmt::format("metrics are at http://{}/metrics", metrics_->address().text()));
  }
}

RunReport LiveRun::run(Graph& graph, RunOptions options,
                       const std::vector<const Pipeline*>& pipelines, const NodeNames& names) {
  std::vector<WatchedBacklog> backlogs;
  for (const NodeNames::Operator& sink : names.operators) {
    for (const NodeNames::Branch& branch : sink.branches | std::views::join) {
      if (!branch.backlog.empty()) {
        backlogs.push_back({&branch});
      }
    }
  }
  std::vector<Bulletin> bulletins;
  for (const Pipeline* const pipeline : pipelines) {
    const RecordContext& context = pipeline->context;
    options.clock = context.is_on_receive_clock ? utc_clock : options.clock;
    if (!pipeline->listening().empty()) {
      bulletins.push_back({&context.statuses->subscribe(/*wants_losses=*/true), context.names});
    }
  }
  if (drains_) {
    options.stop = &progress_->stop;
    progress_->drains = true;
  }
  options.on_start = [&](const RunReport& report) {
    start(report, pipelines);
    health_.follow(report.threads);
  };
  const Gauges gauges(graph, names.titles);
  const std::jthread watcher([&](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    for (bool is_last = false; !is_last;) {
      is_last = stopped.wait_for(lock, stop, 50ms, [&] { return stop.stop_requested(); });
      tick(gauges, bulletins);
      // A replay may have another loop to run.
      health_.tick(progress_->stop || (is_last && !job_->replay));
      for (WatchedBacklog& backlog : backlogs) {
        watch(backlog, graph.counters());
      }
    }
  });
  return graph.run(options);
}

void LiveRun::watch(WatchedBacklog& backlog, const CounterRegistry& counters) {
  const std::uint64_t dropped = counters.value(backlog.branch->backlog, "dropped");
  constexpr std::size_t ticks_in_two_seconds = 40;
  if (progress_->stop && ++backlog.ticks_since_stop == ticks_in_two_seconds &&
      counters.value(backlog.branch->sink, "ended") == 0) {
    warn({backlog.branch->output, {}, "the run is waiting for this output to take its backlog."});
  }
  if (dropped > backlog.dropped && steady_now() >= backlog.quiet_until) {
    backlog = {backlog.branch, dropped, steady_now() + 10s};
    progress_->say(ranked(
        Severity::error,
        {backlog.branch->output,
         {},
         fmt::format("its backlog is full, and it has dropped {} records so far. The run goes on.",
                     dropped)}));
  }
}

void LiveRun::start(const RunReport& report, const std::vector<const Pipeline*>& pipelines) {
  std::unique_lock lock(mutex_);
  threads_.clear();
  for (const ThreadReport& thread : report.threads) {
    threads_.push_back({"thread", thread.name, "cpu", thread.cpu ? std::int64_t{*thread.cpu} : -1});
  }
  if (started_) {
    return;
  }
  started_ = steady_now();
  lock.unlock();
  std::vector<std::string> sentences;
  for (const Pipeline* const pipeline : pipelines) {
    if (std::string sentence = pipeline->listening(); !sentence.empty()) {
      sentences.push_back(std::move(sentence));
    }
  }
  if (!sentences.empty()) {
    progress_->say(fmt::format("{}", fmt::join(sentences, " Also ")));
  }
}

void LiveRun::tick(const Gauges& gauges, const std::vector<Bulletin>& bulletins) {
  std::vector<Sample> samples = gauges.read();
  std::unique_lock lock(mutex_);
  samples.insert(samples.end(), threads_.begin(), threads_.end());
  latest_.samples = std::move(samples);
  latest_.uptime = started_ ? steady_now() - *started_ : 0ns;
  const Snapshot snapshot = latest_;
  lock.unlock();
  if (job_->duration && snapshot.uptime >= *job_->duration) {
    progress_->stop = true;
  }
  try {
    if (file_) {
      file_->write(snapshot);
    }
  } catch (const feeds::FeedError& error) {
    progress_->say(fmt::format("top can no longer watch this run: {}", error.what()));
    file_.reset();
  }
  std::ranges::for_each(bulletins, [this](const Bulletin& bulletin) { tell(bulletin); });
}

// A lossy line must not fill the log, so gaps get a line a second.
void LiveRun::tell(const Bulletin& bulletin) {
  while (const std::optional<Status> status = bulletin.statuses->pop()) {
    const std::string_view feed = bulletin.names->instrument(status->instrument).symbol;
    if (status->kind == StatusKind::feed_up) {
      progress_->say(fmt::format("{} is up.", feed));
    } else if (status->kind == StatusKind::feed_down) {
      warn(fmt::format("{} is down: {}.", feed, bulletin.names->conditions(status->reason)));
    } else if (status->kind == StatusKind::late_join) {
      progress_->say(fmt::format("{} is joined late, at message {}.", feed, status->first));
    } else if (status->kind == StatusKind::line_down) {
      warn(fmt::format(
          "the line {} is silent, so its feed has only the other. Check its address, its "
          "interface and the firewall.",
          feed));
    } else if (status->kind == StatusKind::line_up) {
      progress_->say(fmt::format("the line {} is back.", feed));
    } else if (status->kind == StatusKind::clock_lead) {
      warn(fmt::format("{} is {:.3f} s ahead of this host's clock.", feed,
                       static_cast<double>(status->first) / 1e9));
    } else if (status->kind == StatusKind::gap && steady_now() < quiet_until_) {
      ++untold_gaps_;
    } else if (status->kind == StatusKind::gap) {
      quiet_until_ = steady_now() + 1s;
      warn(fmt::format("{} lost messages {} to {}{}.", feed, status->first, status->last,
                       untold_gaps_ > 0 ? fmt::format(", after {} other gaps", untold_gaps_) : ""));
      untold_gaps_ = 0;
    }
  }
}

}  // namespace tapeline::engine
