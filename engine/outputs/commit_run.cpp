#include "engine/outputs/commit_run.hpp"

#include "engine/run/summary.hpp"
#include "feeds/io/files/commit.hpp"

namespace tapeline::job {

void commit_run(std::span<const SinkOutputs> sinks, const MergeJob& job, MergeSummary& summary) {
  feeds::Commit commit;
  bool awaits_a_broker = false;
  for (const SinkOutputs& one : sinks) {
    one.outputs->finish();
    awaits_a_broker = awaits_a_broker || one.outputs->has_sender_that_may_drop();
  }
  for (const SinkOutputs& one : sinks) {
    one.outputs->stage(commit);
  }
  // Such a sender may wait a minute for its broker. It cannot fail, and must hold no output up.
  if (awaits_a_broker) {
    commit.apply();
  }
  for (const SinkOutputs& one : sinks) {
    count_shortfalls(summary, one.outputs->await_senders(), one.sink);
  }
  stage_positions(summary, commit);
  if (job.stage_report) {
    job.stage_report(summary, commit);
  }
  commit.apply();
}

}  // namespace tapeline::job
