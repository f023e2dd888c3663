// A merge first tries the cheapest way that could be right. If an input proves it wrong while
// nobody has seen the output, it starts again with what it has learnt.

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <unistd.h>

#include <tapeline/engine/merge_job.hpp>

#include "engine/inputs/order_check.hpp"
#include "engine/inputs/order_errors.hpp"
#include "engine/live/live_run.hpp"
#include "engine/outputs/commit_run.hpp"
#include "engine/outputs/outputs.hpp"
#include "engine/plan/complete_plan.hpp"
#include "engine/replay/pace.hpp"
#include "engine/run/confinement.hpp"
#include "engine/run/summary.hpp"
#include "feeds/io/input/input_source.hpp"
#include "feeds/text/rows/row_key.hpp"

namespace tapeline::job {
namespace {

using feeds::SortPlan;

// Whole inputs are read before their first row leaves, so the rest is measured in rows.
Progress::Reading reading_of(const Plan& plan, const Inputs& inputs,
                             const feeds::SortSpace& space) {
  const std::uint64_t given = space.records_given();
  const std::uint64_t stored = space.records_stored();
  if (given > stored / 100) {
    return {"writing", given, stored, true};
  }
  const std::string_view order = plan.order == Order::stacked ? "stacking" : "merging";
  const std::string_view verb = plan.job.replay ? "replaying" : order;
  return {stored > 0 ? "sorting" : verb, inputs.bytes_read(), inputs.total_size()};
}

class MergeRun {
 public:
  MergeRun(const MergeJob& job, Progress& progress)
      : plan_(plan_of(job)),
        progress_(&progress),
        confinement_(job.cpus),
        workers_(job.cpus),
        key_type_(job.key_type) {}

  MergeSummary finish() {
    const std::optional<ReplayOptions>& replay = plan_.job.replay;
    MergeSummary summary = run_once();
    for (std::size_t loop = 1; replay && loop < replay->loops && !progress_->stop; ++loop) {
      add_loop(summary, run_once());
    }
    if (replay) {
      add_pace(summary, *replay, pace_);
    }
    if (sender_) {
      if (!progress_->stop) {
        sender_->linger();
      }
      const feeds::Findings findings = sender_->findings();
      std::ranges::copy(findings.notes(), std::back_inserter(summary.notes));
      std::ranges::copy(findings.losses(), std::back_inserter(summary.losses));
    }
    if (plan_.job.before_commit) {
      plan_.job.before_commit(summary);
    }
    std::vector<SinkOutputs> sinks{{&*outputs_}};
    if (lossy_) {
      sinks.push_back({&*lossy_});
    }
    commit_run(sinks, plan_.job, summary);
    return summary;
  }

 private:
  MergeSummary run_once() {
    for (;; start_again()) {
      Inputs inputs(plan_);
      try {
        if (std::optional<MergeSummary> summary = attempt(inputs)) {
          return *summary;
        }
      } catch (const feeds::KeyIsNoInteger& error) {
        if (plan_.order == Order::streaming || plan_.drains() || !inputs.total_size() ||
            !outputs_->can_rewind()) {
          inputs.fail_with_cause(error);
        }
        key_type_ = feeds::KeyType::decimal;
        known_plans_.clear();
      } catch (const feeds::ContentError& error) {
        inputs.fail_with_cause(error);
      }
    }
  }

  void start_again() {
    outputs_->rewind();
    if (plan_.job.on_restart) {
      plan_.job.on_restart();
    }
  }

  void open_outputs() {
    const MergeJob& job = plan_.job;
    if (plan_.drains() || asks_to_be_watched(job)) {
      live_.emplace(job, job.replay ? "replay" : "merge", plan_.drains(), *progress_);
    }
    std::vector<OutputSpec> waited_for;
    std::vector<OutputSpec> lossy;
    std::ranges::partition_copy(plan_.outputs, std::back_inserter(lossy),
                                std::back_inserter(waited_for), &OutputSpec::is_lossy);
    const bool are_together = lossy.empty() || waited_for.empty();
    outputs_.emplace(waited_for, plan_.rejects, are_together, progress_->say);
    if (!lossy.empty()) {
      lossy_.emplace(lossy, std::nullopt, are_together, progress_->say);
    }
    for (std::optional<Outputs>* const outputs : {&outputs_, &lossy_}) {
      if (*outputs && job.replay && job.replay->loops > 1) {
        (*outputs)->take_turns();
      }
    }
    if (plan_.send) {
      for (const feeds::Address& server : sender_.emplace(*plan_.send).server_addresses()) {
        progress_->say("listening for re-requests on " + server.text() + ".");
      }
    }
  }

  /// Empty if an input was found unsorted, and the run can start again.
  std::optional<MergeSummary> attempt(Inputs& inputs) {
    inputs.read_heads();
    complete_plan(plan_, inputs);
    known_plans_.resize(plan_.ports.size());
    feeds::SortSpace space(limits_of(plan_), workers_);
    const std::unique_ptr<Pipeline> pipeline = make_pipeline(plan_, inputs, key_type_, *progress_);
    if (!outputs_) {
      open_outputs();
    }
    const bool can_restart = inputs.total_size() && outputs_->are_private() && !plan_.drains() &&
                             !sender_ && (!plan_.job.on_trades || plan_.job.on_restart);
    if (plan_.order == Order::exact && (!can_restart || met_disorder_)) {
      check_order(plan_, *pipeline, known_plans_, space, workers_, *progress_);
    }
    try {
      return run_graph(inputs, *pipeline, space);
    } catch (const feeds::UnsortedPort& disorder) {
      if (!can_restart) {
        throw explain(disorder, *pipeline, plan_);
      }
      met_disorder_ = true;
      known_plans_[disorder.port()] = SortPlan::whole;
      return std::nullopt;
    }
  }

  MergeSummary run_graph(Inputs& inputs, Pipeline& pipeline, feeds::SortSpace& space) {
    const MergeJob& job = plan_.job;
    std::optional<feeds::RejectLog> rejects;
    if (feeds::TableWriter* const output = outputs_->for_rejects()) {
      rejects.emplace(*output, plan_.input_names());
      for (std::uint32_t input = 0; input < inputs.size(); ++input) {
        inputs[input].send_bad_records_to(
            [&rejects, input](auto... what) { rejects->add(input, what...); });
      }
    }
    if (plan_.is_live) {
      std::ranges::for_each(warnings_so_far(plan_, inputs), progress_->say);
    }
    Graph graph;
    pipeline.start_sorters(sort_plans_for(plan_, known_plans_), space);
    pipeline.build(graph, {&*outputs_, rejects ? &*rejects : nullptr, lossy_ ? &*lossy_ : nullptr,
                           sender_ ? &*sender_ : nullptr,
                           job.replay ? std::optional(pace_setup(*job.replay, pace_, *progress_))
                                      : std::nullopt});
    // A file is never waited for, so spinning could only take a core from the output.
    const bool needless_spin = job.idle == Idle::spin && inputs.total_size() && !job.replay;
    RunReport report;
    try {
      std::optional<Progress::Stage> stage;
      if (!plan_.is_live) {
        stage.emplace(*progress_, [&] { return reading_of(plan_, inputs, space); });
      }
      const RunOptions options{.cpus = job.cpus,
                               .pin = !job.unpinned,
                               .idle = needless_spin ? Idle::backoff : plan_.idle()};
      report = live_ ? live_->run(graph, options, {&pipeline}) : graph.run(options);
    } catch (const MergeError& error) {
      throw explain(error, pipeline, plan_);
    }
    if (needless_spin) {
      report.notes.emplace_back("--idle spin was ignored, because a merge of files never spins.");
    }
    if (rejects) {
      rejects->finish();
    }
    MergeSummary summary = summarise(plan_, inputs, pipeline, report, graph.counters(),
                                     rejects ? std::optional(rejects->size()) : std::nullopt);
    summary.spilled_bytes = space.bytes_spilled();
    return summary;
  }

  Plan plan_;
  Progress* progress_;
  Confinement confinement_;
  feeds::Workers workers_;
  std::optional<Outputs> outputs_;
  std::optional<Outputs> lossy_;
  std::optional<feeds::PacketSender> sender_;
  std::optional<LiveRun> live_;
  feeds::PaceReport pace_;

  // What earlier attempts have shown.
  std::optional<feeds::KeyType> key_type_;
  std::vector<std::optional<SortPlan>> known_plans_;
  bool met_disorder_ = false;
};

}  // namespace

void check_job(const MergeJob& job) { static_cast<void>(plan_of(job)); }

JobInputs inputs_of(const MergeJob& job) {
  const Plan plan = plan_of(job);
  JobInputs inputs{.all = {}, .any_is_live = plan.is_live};
  for (const InputSpec& input : plan.inputs) {
    if (!input.is_live() && input.path != "-" && ::access(input.path.c_str(), R_OK) != 0) {
      throw feeds::file_error(input.path, "open", errno);
    }
    inputs.all.push_back({feeds::input_name(input.path), input.size});
  }
  return inputs;
}

MergeSummary run_merge(const MergeJob& job, Progress& progress) {
  return MergeRun(job, progress).finish();
}

}  // namespace tapeline::job
