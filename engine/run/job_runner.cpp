// Like a merge, a job first tries the cheapest way to sort its files, and starts again if one
// proves it wrong while nobody has seen the output.

#include <algorithm>
#include <mutex>
#include <ranges>

#include <fmt/core.h>

#include <tapeline/engine/job_runner.hpp>

#include "engine/graph/graph_builder.hpp"
#include "engine/graph/job_plan.hpp"
#include "engine/inputs/order_errors.hpp"
#include "engine/job_file/job_words.hpp"
#include "engine/live/live_run.hpp"
#include "engine/plan/checks.hpp"
#include "engine/run/confinement.hpp"
#include "engine/run/job_summary.hpp"
#include "engine/run/summary.hpp"
#include "feeds/text/rows/row_key.hpp"

namespace tapeline::job {
namespace {

/// Runs `action`, and rewrites what it throws to speak of a job file's keys.
auto in_job_terms(const auto& action) {
  try {
    return action();
  } catch (const UsageError& error) {
    throw UsageError(in_job_words(error.what()));
  } catch (const feeds::FeedError& error) {
    throw feeds::FeedError(in_job_words(error.what()));
  }
}

}  // namespace

class JobRunner::State {
 public:
  explicit State(const Job& job)
      : job_(job), wiring_(job), widths_(widths_of(job)), files_(wiring_) {
    Plan everything{.job = job.settings};
    const Plan* live = nullptr;
    for (std::size_t index = 0; index < wiring_.stages().size(); ++index) {
      if (wiring_[index].is(OperatorKind::source) && wiring_[index].family == index) {
        const Intake& intake = intakes_.try_emplace(index, wiring_, index).first->second;
        std::ranges::copy(intake.plan().inputs, std::back_inserter(everything.inputs));
        has_pipes_ = has_pipes_ || intake.has_pipes();
        const bool has_direct_feeds = live != nullptr && live->has_direct_feeds();
        live = intake.plan().is_live && !has_direct_feeds ? &intake.plan() : live;
      }
    }
    everything.inputs.emplace_back().path = job.path;
    is_live_ = live != nullptr;
    if (has_pipes_) {
      notes_ = is_live_ ? files_.record(*live) : files_.write_as_batches_come();
    }
    everything.outputs = files_.all_specs();
    check_paths(everything);
    if (!is_live_ && (job.settings.duration ||
                      std::ranges::any_of(everything.outputs, &OutputSpec::asks_to_drop))) {
      throw UsageError(
          "--duration and on_full=drop are for a job with a udp://, shm:// or nats:// source. "
          "Leave them "
          "out.");
    }
  }

  MergeSummary run(Progress& progress) {
    const Confinement confinement(job_.settings.cpus);
    workers_.emplace(job_.settings.cpus);
    files_.say = progress.say;
    if (is_live_ || asks_to_be_watched(job_.settings)) {
      live_.emplace(job_.settings, job_.name, is_live_, progress);
    }
    for (bool checks_order = false;;) {
      try {
        return attempt(progress, checks_order);
      } catch (const UnsortedInput&) {
        if (std::exchange(checks_order, true) || has_pipes_ || !files_.are_private()) {
          throw;
        }
      } catch (const feeds::KeyIsNoInteger& error) {
        if (has_pipes_ || !files_.can_rewind() || !widen_keys(error)) {
          fail_with_cause(error);
        }
      } catch (const feeds::ContentError& error) {
        fail_with_cause(error);
      }
      const std::scoped_lock lock(mutex_);
      files_.rewind();
    }
  }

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
        files_.open(widths);
      } catch (const feeds::FeedError& error) {
        throw ResizeError(error.what());
      }
      report = running_->resize(region, width);
    }
    widths_ = std::move(widths);
    return report;
  }

 private:
  [[nodiscard]] auto intakes() { return intakes_ | std::views::values; }

  MergeSummary attempt(Progress& progress, bool checks_order) {
    for (Intake& intake : intakes()) {
      intake.open(intakes_.size(), *workers_, progress);
    }
    std::unique_lock lock(mutex_);
    files_.open(widths_);
    const bool can_restart = !has_pipes_ && files_.are_private();
    lock.unlock();
    for (Intake& intake : intakes()) {
      if (checks_order || !can_restart) {
        intake.check_order(*workers_, progress);
      }
      intake.start_sorters();
    }

    lock.lock();
    files_.open(widths_);
    Graph graph;
    const GraphBuilder builder(wiring_, widths_, &intakes_, files_, graph);
    running_ = &graph;
    lock.unlock();
    const RunReport report = run_graph(graph, progress);

    MergeSummary summary =
        summarise_job(wiring_, intakes_, builder.names(), report, graph.counters());
    summary.notes.insert(summary.notes.begin(), notes_.begin(), notes_.end());
    for (std::vector<std::string>* const sentences : {&summary.notes, &summary.losses}) {
      std::ranges::transform(*sentences, sentences->begin(), in_job_words);
    }
    lock.lock();
    has_ended_ = true;
    files_.commit(summary);
    return summary;
  }

  RunReport run_graph(Graph& graph, Progress& progress) {
    const std::unique_ptr<State, void (*)(State*)> forget_graph(this, [](State* state) {
      const std::scoped_lock lock(state->mutex_);
      state->running_ = nullptr;
    });
    RunOptions options = run_options_of(job_);
    // A file is never waited for, so spinning could only take a core from the outputs.
    const bool needless_spin = options.idle == Idle::spin && !has_pipes_;
    options.idle = needless_spin
                       ? Idle::backoff
                       : job_.settings.idle.value_or(is_live_ ? Idle::spin : Idle::backoff);
    std::vector<const Pipeline*> pipelines;
    std::ranges::transform(intakes(), std::back_inserter(pipelines),
                           [](const Intake& intake) { return &intake.pipeline(); });
    if (is_live_) {
      std::ranges::for_each(notes_, progress.say);
      for (const Intake& intake : intakes()) {
        std::ranges::for_each(warnings_so_far(intake.plan(), intake.inputs()), progress.say);
      }
    }
    try {
      std::optional<Progress::Stage> stage;
      if (!is_live_) {
        stage.emplace(progress, [this] { return reading(); });
      }
      RunReport report = live_ ? live_->run(graph, options, pipelines) : graph.run(options);
      if (needless_spin) {
        report.notes.emplace_back("idle spin was ignored, because a job on files never spins.");
      }
      return report;
    } catch (const MergeError& error) {
      fail_in_merge(error);
    }
  }

  Progress::Reading reading() {
    Progress::Reading reading{"running", 0,
                              has_pipes_ ? std::nullopt : std::optional<std::uint64_t>(0)};
    for (const Intake& intake : intakes()) {
      reading.done += intake.inputs().bytes_read();
      if (reading.total) {
        *reading.total += intake.inputs().total_size().value_or(0);
      }
    }
    return reading;
  }

  [[noreturn]] void fail_in_merge(const MergeError& error) {
    const std::string name = error.node().substr(0, error.node().find('['));
    for (const Intake& intake : intakes()) {
      if (const auto merge = intake.only_merge(); merge && wiring_[*merge].spec->name == name) {
        throw explain(error, intake.pipeline(), intake.plan());
      }
    }
    const auto spec = std::ranges::find(job_.operators, name, &OperatorSpec::name);
    throw feeds::FeedError(fmt::format("{}: {}", spec->written.at(), error.what()));
  }

  [[nodiscard]] static bool reads(const Intake& intake, const feeds::ContentError& error) {
    return intake.is_open() && !error.inputs().empty() &&
           std::ranges::count(intake.plan().input_names(), error.inputs().front()) > 0;
  }

  bool widen_keys(const feeds::ContentError& error) {
    return std::ranges::any_of(intakes(), [&error](Intake& intake) {
      return reads(intake, error) && intake.widen_keys_to_decimals();
    });
  }

  [[noreturn]] void fail_with_cause(const feeds::ContentError& error) {
    for (const Intake& intake : intakes()) {
      if (reads(intake, error)) {
        intake.inputs().fail_with_cause(error);
      }
    }
    throw error;
  }

  const Job& job_;
  Wiring wiring_;
  std::optional<feeds::Workers> workers_;
  Intakes intakes_;
  bool has_pipes_ = false;
  bool is_live_ = false;
  std::optional<LiveRun> live_;
  std::vector<std::string> notes_;

  std::mutex mutex_;  // A resize holds it throughout. It guards the rest.
  std::vector<std::size_t> widths_;
  SinkFiles files_;
  Graph* running_ = nullptr;
  bool has_ended_ = false;
};

JobRunner::JobRunner(const Job& job) {
  static_cast<void>(plan_job(job));
  state_ = in_job_terms([&job] { return std::make_unique<State>(job); });
}

JobRunner::~JobRunner() = default;

MergeSummary JobRunner::run(Progress& progress) {
  return in_job_terms([&] { return state_->run(progress); });
}

ResizeReport JobRunner::resize(const std::string& region, std::size_t width) {
  return state_->resize(region, width);
}

}  // namespace tapeline::job
