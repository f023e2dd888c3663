// A merge first tries the cheapest way that could be right. If an input proves it wrong while
// nobody has seen the output, it starts again with what it has learnt.

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <tapeline/feeds/detail/input_source.hpp>
#include <tapeline/feeds/detail/rows/row_key.hpp>
#include <tapeline/job/merge_job.hpp>

#include "complete_plan.hpp"
#include "confinement.hpp"
#include "order_check.hpp"
#include "order_errors.hpp"
#include "outputs.hpp"
#include "summary.hpp"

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
  const std::string_view verb = plan.order == Order::stacked ? "stacking" : "merging";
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
    for (;; outputs_->rewind()) {
      Inputs inputs(plan_);
      try {
        if (std::optional<MergeSummary> summary = attempt(inputs)) {
          outputs_->commit();
          return *summary;
        }
      } catch (const feeds::KeyIsNoInteger& error) {
        if (plan_.order == Order::streaming || !inputs.total_size() || !outputs_->can_rewind()) {
          inputs.fail_with_cause(error);
        }
        key_type_ = feeds::KeyType::decimal;
        known_plans_.clear();
      } catch (const feeds::ContentError& error) {
        inputs.fail_with_cause(error);
      }
    }
  }

 private:
  /// Empty if an input was found unsorted, and the run can start again.
  std::optional<MergeSummary> attempt(Inputs& inputs) {
    inputs.read_heads();
    complete_plan(plan_, inputs);
    known_plans_.resize(plan_.ports.size());
    feeds::SortSpace space(limits_of(plan_), workers_);
    const std::unique_ptr<Pipeline> pipeline = make_pipeline(plan_, inputs, key_type_, *progress_);
    if (!outputs_) {
      outputs_.emplace(plan_.outputs, plan_.rejects, /*are_all=*/true);
    }
    const bool can_restart = inputs.total_size() && outputs_->are_private();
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
    Graph graph;
    pipeline.start_sorters(sort_plans_for(plan_, known_plans_), space);
    pipeline.build(graph, {&*outputs_, rejects ? &*rejects : nullptr});
    // A file is never waited for, so spinning could only take a core from the output.
    const bool needless_spin = job.idle == Idle::spin && inputs.total_size();
    RunReport report;
    try {
      const Progress::Stage stage(*progress_, [&] { return reading_of(plan_, inputs, space); });
      report = graph.run({.cpus = job.cpus, .idle = needless_spin ? Idle::backoff : job.idle});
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

  // What earlier attempts have shown.
  std::optional<feeds::KeyType> key_type_;
  std::vector<std::optional<SortPlan>> known_plans_;
  bool met_disorder_ = false;
};

}  // namespace

void check_job(const MergeJob& job) { static_cast<void>(plan_of(job)); }

MergeSummary run_merge(const MergeJob& job, Progress& progress) {
  return MergeRun(job, progress).finish();
}

}  // namespace tapeline::job
