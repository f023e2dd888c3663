// A run first tries the cheapest way that could be right. If an input proves it wrong while nobody
// has seen the output, it starts again with what it has learnt.
#include "engine/run/job_runner.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>

#include <fmt/core.h>

#include <tapeline/pinning/errors.hpp>

#include "engine/graph/graph_builder.hpp"
#include "engine/inputs/order_errors.hpp"
#include "engine/live/live_run.hpp"
#include "engine/live/start_check.hpp"
#include "engine/outputs/recordings.hpp"
#include "engine/plan/checks.hpp"
#include "engine/run/accounts.hpp"
#include "engine/run/confinement.hpp"
#include "engine/run/control_server.hpp"
#include "engine/run/input_report.hpp"
#include "engine/run/resume.hpp"
#include "engine/wiring/job_plan.hpp"
#include "feeds/text/rows/row_key.hpp"

namespace tapeline::engine {
namespace {

class JobRunner {
 public:
  /// Checks the job and its paths, and opens nothing.
  JobRunner(const JobGraph& job, Progress& progress)
      : job_(job), progress_(progress), wiring_(job), widths_(widths_of(job)), outputs_(wiring_) {
    std::deque<InputSpec> inputs;
    for (std::size_t index = 0; index < wiring_.stages().size(); ++index) {
      if (wiring_[index].is(OperatorKind::source) && wiring_[index].source_set == index) {
        const Plan& plan = source_sets_.try_emplace(index, wiring_, index).first->second.plan();
        std::ranges::copy(plan.inputs, std::back_inserter(inputs));
        has_pipes_ = has_pipes_ || plan.has_pipes();
        if (plan.drains() && (timed_ == nullptr || !timed_->has_direct_feeds())) {
          timed_ = &plan;
        }
      }
    }
    if (!job.is_chain()) {
      inputs.emplace_back().path = job.path;
    }
    check_timing();
    if (!is_live()) {
      outputs_.wait_for_readers_until(progress_.stop);
    }
    if (timed_ != nullptr || has_pipes_) {
      notes_ = timed_ != nullptr ? outputs_.record(*timed_, progress_)
                                 : outputs_.write_as_batches_come();
    }
    for (SourceSet& sources : source_sets_ | std::views::values) {
      sources.record_packets(outputs_.recorder());
    }
    if (job.settings.resume) {
      const DayFiles recordings = recordings_to_resume(inputs, outputs_.all_specs());
      for (SourceSet& sources : source_sets_ | std::views::values) {
        sources.resume_from(recordings);
      }
    }
    std::ranges::move(check_paths(inputs, outputs_.all_specs(), job.settings.stats),
                      std::back_inserter(notes_));
  }

  Report run() {
    const JobSettings& settings = job_.settings;
    // It is opened first, so that a bad path does not cost a whole run.
    const std::unique_ptr<feeds::ByteSink> stats =
        settings.stats ? feeds::open_output(*settings.stats) : nullptr;
    const std::optional<ControlServer> server = serve_resizes();
    const Confinement confinement(settings.cpus);
    workers_.emplace(settings.cpus);
    // The channels of a region write side by side as it is.
    if (timed_ == nullptr && job_.regions.empty()) {
      outputs_.write_through(*workers_);
    }
    for (Report loop = run_once(); replay_.value().add_loop(std::move(loop));) {
      loop = run_once();
    }
    Report report = replay_.value().finish();
    if (settings.before_commit) {
      settings.before_commit(report);
    }
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    outputs_.commit(report, stats.get());
    return report;
  }

  [[nodiscard]] std::vector<Diagnostic> check() const {
    StartCheck host;
    for (const SourceSet& sources : source_sets_ | std::views::values) {
      host.check_inputs(sources.plan());
    }
    for (const OutputSpec& output : outputs_.all_specs()) {
      host.check_output(output);
    }
    host.check_reports(job_.settings);
    return host.findings();
  }

 private:
  [[nodiscard]] auto source_sets() { return source_sets_ | std::views::values; }
  [[nodiscard]] bool is_live() const noexcept { return timed_ != nullptr && timed_->is_live; }

  void check_timing() const {
    if (job_.settings.duration && timed_ == nullptr) {
      throw UsageError(
          "<<duration>> ends a live run or a replay, and this is neither. Leave it out.");
    }
    check_recordings(outputs_.all_specs(), timed_);
  }

  [[nodiscard]] std::optional<ControlServer> serve_resizes() {
    try {
      if (!job_.regions.empty()) {
        return std::optional<ControlServer>(std::in_place, job_.name,
                                            std::bind_front(&JobRunner::resize, this));
      }
    } catch (const ControlError& error) {
      progress_.say("this job cannot be resized: " + error.diagnostic().unworded());
    }
    return std::nullopt;
  }

  Report run_once() {
    for (;; start_again()) {
      try {
        return attempt();
      } catch (const UnsortedInput& error) {
        if (std::exchange(has_met_disorder_, true) || !can_restart()) {
          fail_with_cause(error);
        }
      } catch (const feeds::KeyIsNoInteger& error) {
        if (has_pipes_ || !outputs_.can_rewind() || !widen_keys(error)) {
          fail_with_cause(error);
        }
      } catch (const feeds::ContentError& error) {
        fail_with_cause(error);
      }
    }
  }

  [[nodiscard]] bool can_restart() {
    const JobSettings& settings = job_.settings;
    const std::scoped_lock lock(mutex_);
    return !has_pipes_ && timed_ == nullptr && outputs_.are_private() &&
           replay_.value().sender() == nullptr &&
           (!settings.has_own_nodes() || settings.on_restart);
  }

  void start_again() {
    const std::scoped_lock lock(mutex_);
    outputs_.rewind();
    if (job_.settings.on_restart) {
      job_.settings.on_restart();
    }
  }

  /// Returns false if the inputs must be opened again, which nobody will have seen.
  bool start_reading(bool may_spool) {
    for (SourceSet& sources : source_sets()) {
      sources.open(source_sets_.size(), *workers_, progress_);
    }
    open_outputs();
    for (SourceSet& sources : source_sets()) {
      if ((has_met_disorder_ || !can_restart()) && !sources.check_order(may_spool, progress_)) {
        return false;
      }
      sources.start_sorters();
    }
    return true;
  }

  Report attempt() {
    for (bool may_spool = !has_pipes_ && timed_ == nullptr && !has_met_disorder_;
         !start_reading(may_spool);) {
      may_spool = false;
    }
    std::unique_lock lock(mutex_);
    outputs_.open(widths_, progress_.say);
    if (!std::exchange(has_awaited_readers_, true)) {
      outputs_.await_readers();
    }
    // The graph's nodes call back into the builder, which must therefore outlive them.
    std::optional<GraphBuilder> builder;
    Graph graph;
    builder.emplace(wiring_, widths_, &source_sets_, outputs_, graph, &replay_.value());
    running_ = &graph;
    lock.unlock();
    const RunReport run = run_graph(graph, builder->names());
    lock.lock();
    Report report =
        account_for({wiring_, source_sets_, outputs_, builder->names(), graph.counters(), run});
    report.notes.insert(report.notes.begin(), notes_.begin(), notes_.end());
    return report;
  }

  // Only once the inputs are known to be good, so that a mistake in them leaves no trace.
  void open_outputs() {
    const Plan& first = source_sets().front().plan();
    if (!live_ && (timed_ != nullptr || asks_to_be_watched(job_.settings))) {
      live_.emplace(job_.settings, job_.name, timed_ != nullptr, progress_);
    }
    const std::scoped_lock lock(mutex_);
    if (job_.is_chain()) {
      wiring_.settle_content(first.records.value());
    }
    outputs_.open(widths_, progress_.say);
    if (!replay_) {
      replay_.emplace(first, progress_);
    }
  }

  RunReport run_graph(Graph& graph, const NodeNames& names) {
    const std::unique_ptr<JobRunner, void (*)(JobRunner*)> forget_graph(
        this, [](JobRunner* runner) {
          const std::scoped_lock lock(runner->mutex_);
          runner->running_ = nullptr;
        });
    RunOptions options = run_options_of(job_);
    // A file is never waited for, so spinning could only take a core from the outputs.
    const bool needless_spin = options.idle == Idle::spin && !has_pipes_ && timed_ == nullptr;
    options.idle = needless_spin
                       ? Idle::backoff
                       : job_.settings.idle.value_or(is_live() ? Idle::spin : Idle::backoff);
    make_way_for_workers(options);
    std::vector<const Pipeline*> pipelines;
    std::ranges::transform(source_sets(), std::back_inserter(pipelines),
                           [](const SourceSet& sources) { return &sources.pipeline(); });
    std::optional<Progress::Stage> stage;
    if (is_live()) {
      say_notes();
    } else {
      stage.emplace(progress_, [this] { return reading(); });
    }
    try {
      RunReport report = live_ ? live_->run(graph, options, pipelines, names) : graph.run(options);
      if (needless_spin) {
        report.notes.emplace_back(
            "<<idle=spin>> was ignored, because a merge of files never spins.");
      }
      return report;
    } catch (const MergeError& error) {
      fail_in_merge(error);
    }
  }

  /// In a chain over files, the workers may have as much to do as the graph's own threads.
  void make_way_for_workers(RunOptions& options) {
    if (!job_.is_chain() || timed_ != nullptr) {
      return;
    }
    // Those that decode captures wait for each other, so a thread that takes turns with one of them
    // holds up all. On two CPUs the graph does better on a single thread.
    if (workers_.value().size() == 2 && source_sets().front().plan().records == Records::trades &&
        std::ranges::all_of(source_sets().front().inputs().all(), &OpenInput::is_capture)) {
      options.fusion.scheme = FusionScheme::manual;
    }
    // A pinned thread could not leave the core on which a row group is being encoded.
    if (job_.settings.cpus.empty() &&
        std::ranges::any_of(outputs_.all_specs(), &OutputSpec::is_parquet)) {
      options.pin = false;
    }
  }

  // The end of a live run is too late for them.
  void say_notes() {
    Report so_far{.notes = notes_};
    for (const SourceSet& sources : source_sets()) {
      std::ranges::copy(sources.plan().notes, std::back_inserter(so_far.notes));
      add_input_notes(so_far, sources.inputs());
    }
    std::ranges::for_each(so_far.notes, progress_.say);
  }

  Progress::Reading reading() {
    std::uint64_t given = 0;
    std::uint64_t stored = 0;
    std::uint64_t bytes = 0;
    std::uint64_t total = 0;
    for (const SourceSet& sources : source_sets()) {
      given += sources.space().records_given();
      stored += sources.space().records_stored();
      bytes += sources.inputs().bytes_read();
      total += sources.inputs().total_size().value_or(0);
    }
    // Whole inputs are read before their first row leaves, so the rest is measured in rows.
    if (given > stored / 100) {
      return {"writing", given, stored, true};
    }
    const bool is_stacked = source_sets().front().plan().order == Order::stacked;
    std::string_view verb = is_stacked ? "stacking" : "merging";
    if (job_.settings.replay || !job_.is_chain()) {
      verb = job_.settings.replay ? "replaying" : "running";
    }
    return {stored > 0 ? "sorting" : verb, bytes, has_pipes_ ? std::nullopt : std::optional(total)};
  }

  /// From the control socket's thread, before or during the run. Throws ResizeError.
  ResizeReport resize(const std::string& region, std::size_t width) {
    const std::scoped_lock lock(mutex_);
    if (has_ended_) {
      throw ResizeError("the run has ended, so there is nothing to resize.");
    }
    std::vector<std::size_t> widths = widths_;
    const std::size_t index = check_new_width(wiring_, widths, region, width);
    ResizeReport report{std::exchange(widths[index], width)};
    if (running_ != nullptr) {
      try {
        outputs_.open(widths, progress_.say);
      } catch (const feeds::FeedError& error) {
        throw ResizeError(error.what());
      }
      report = running_->resize(region, width);
    }
    widths_ = std::move(widths);
    return report;
  }

  [[noreturn]] void fail_in_merge(const MergeError& error) {
    const std::string name = error.node().substr(0, error.node().find('['));
    for (const SourceSet& sources : source_sets()) {
      if (const auto merge = sources.only_merge(); merge && wiring_[*merge].spec->name == name) {
        throw explain(error, sources.pipeline(), sources.plan());
      }
    }
    const auto spec = std::ranges::find(job_.operators, name, &OperatorSpec::name);
    throw feeds::FeedError(spec->written.error({}, error.what()).diagnostic());
  }

  [[nodiscard]] static bool reads(const SourceSet& sources, const feeds::ContentError& error) {
    return sources.is_open() && !error.inputs().empty() &&
           std::ranges::count(sources.plan().input_names(), error.inputs().front()) > 0;
  }

  bool widen_keys(const feeds::ContentError& error) {
    return std::ranges::any_of(source_sets(), [&error](SourceSet& sources) {
      return reads(sources, error) && sources.widen_keys_to_decimals();
    });
  }

  [[noreturn]] void fail_with_cause(const feeds::ContentError& error) {
    for (SourceSet& sources : source_sets()) {
      if (reads(sources, error)) {
        sources.stop_reading();
        sources.inputs().fail_with_cause(error);
      }
    }
    throw error;
  }

  const JobGraph& job_;
  Progress& progress_;
  Wiring wiring_;
  std::optional<feeds::Workers> workers_;
  SourceSets source_sets_;
  bool has_pipes_ = false;
  const Plan* timed_ = nullptr;  // Of live or replayed sources, and of sockets if there are any.
  bool has_met_disorder_ = false;
  bool has_awaited_readers_ = false;
  std::vector<Diagnostic> notes_;
  std::optional<LiveRun> live_;
  std::optional<Replay> replay_;

  std::mutex mutex_;  // A resize holds it throughout. It guards the rest.
  std::vector<std::size_t> widths_;
  JobOutputs outputs_;
  Graph* running_ = nullptr;
  bool has_ended_ = false;
};

void require_a_plan(const JobGraph& job) {
  if (!job.is_chain()) {
    static_cast<void>(plan_job(job));
  }
}

}  // namespace

Report run_job(const JobGraph& job, Progress& progress) {
  require_a_plan(job);
  return JobRunner(job, progress).run();
}

std::vector<Diagnostic> check_job(const JobGraph& job) {
  require_a_plan(job);
  Progress unwatched;
  return JobRunner(job, unwatched).check();
}

}  // namespace tapeline::engine
