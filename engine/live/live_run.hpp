#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/engine/progress.hpp>

#include "engine/graph/plumbing.hpp"
#include "engine/inputs/pipeline.hpp"
#include "engine/live/gauges.hpp"
#include "engine/live/health_watch.hpp"
#include "engine/live/metrics_server.hpp"
#include "engine/live/snapshot_file.hpp"

namespace tapeline::engine {

/// What goes with a run that keeps time: its counters for `top` and the metrics, what it says as it
/// goes, and its end on a signal or after its duration. None of that is on the run's own threads.
class LiveRun {
 public:
  /// Both must outlive it. `drains` if it can be ended early. Throws feeds::FeedError.
  LiveRun(const JobSettings& job, const std::string& usual_name, bool drains, Progress& progress);

  /// Runs a graph that is made from these. A replay runs one for each loop.
  RunReport run(Graph& graph, RunOptions options, const std::vector<const Pipeline*>& pipelines,
                const NodeNames& names);

 private:
  struct Bulletin {
    feeds::StatusQueue* statuses;
    const NameTable* names;
  };

  /// An output that may drop, and what has been said of it.
  struct WatchedBacklog {
    const NodeNames::Branch* branch;
    std::uint64_t dropped = 0;
    std::chrono::nanoseconds quiet_until{};
    std::size_t ticks_since_stop = 0;
  };

  void watch(WatchedBacklog& backlog, const CounterRegistry& counters);
  void start(const RunReport& report, const std::vector<const Pipeline*>& pipelines);
  void tick(const Gauges& gauges, const std::vector<Bulletin>& bulletins);
  void tell(const Bulletin& bulletin);
  void warn(Diagnostic news) const { progress_->say(ranked(Severity::warning, std::move(news))); }

  const JobSettings* job_;
  Progress* progress_;
  bool drains_;
  HealthWatch health_;
  std::optional<SnapshotFile> file_;
  std::chrono::nanoseconds quiet_until_{};
  std::size_t untold_gaps_ = 0;

  std::mutex mutex_;  // It guards the next three.
  std::optional<std::chrono::nanoseconds> started_;
  std::vector<Sample> threads_;
  Snapshot latest_;

  std::optional<MetricsServer> metrics_;  // Last, since its threads read the rest.
};

/// Whether such a run is wanted even of inputs that do not need one.
[[nodiscard]] inline bool asks_to_be_watched(const JobSettings& job) noexcept {
  return job.name || job.metrics;
}

}  // namespace tapeline::engine
