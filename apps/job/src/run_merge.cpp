#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include <tapeline/core/merge_error.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/job/merge_job.hpp>

#include "checks.hpp"
#include "inputs.hpp"
#include "memory_check.hpp"
#include "merge_graph.hpp"

namespace tapeline::job {
namespace {

using feeds::Row;

std::string explain(const RecordError<Row>& error, const MergeJob& job, const Inputs& inputs) {
  if (error.cause() == MergeError::Cause::too_many_groups) {
    return fmt::format("there are more than {} groups. Raise --groups.", job.groups);
  }
  const std::string key = feeds::show_key(error.record().key, inputs.schema().key_format()->type);
  if (!job.streaming) {
    return fmt::format(
        "the key {} comes too late: {} rows were waiting for their groups, and one that belongs "
        "after it had to leave. Raise --buffer.",
        key, job.buffer);
  }
  return fmt::format(
      "the key {} is late: the merge has already moved past it. Widen --reorder{}, or pass --late "
      "pass or --late reject.",
      key, job.max_hold ? " or --max-hold" : "");
}

RunReport run_graph(Graph& graph, const MergeJob& job, const Inputs& inputs) {
  // A file is never waited for, so spinning could only take a core from the output.
  const bool needless_spin = job.idle == Idle::spin && !inputs.has_pipe();
  try {
    RunReport report =
        graph.run({.cpus = job.cpus, .idle = needless_spin ? Idle::backoff : job.idle});
    if (needless_spin) {
      report.notes.emplace_back("--idle spin was ignored, because a merge of files never spins.");
    }
    return report;
  } catch (const RecordError<Row>& error) {
    throw feeds::line_error(inputs.cursor(error.record().input).name(), error.record().line,
                            explain(error, job, inputs));
  }
}

// The readers, the runner and the writer each keep their own count, and all must agree.
void audit(const Ledger& ledger, const CounterRegistry& counters) {
  const std::uint64_t read = counters.total("rows_read");
  const std::uint64_t written = counters.value(output_node, "rows_written");
  if (!ledger.balanced() || read != ledger.in || written != ledger.out) {
    throw std::logic_error(fmt::format(
        "the ledger does not balance: read {}, in {}, out {}, written {}, filtered {}, rejected "
        "{}, dropped {}. Do not use the output, and please report this bug.",
        read, ledger.in, ledger.out, written, ledger.filtered, ledger.rejected, ledger.dropped));
  }
}

MergeSummary summarise(const RunReport& report, const CounterRegistry& counters) {
  return {
      .ledger = report.ledger,
      .late = counters.value(merge_node, "late"),
      .forced = counters.value(merge_node, "forced"),
      .duplicates = counters.total("duplicates"),
      .missing = counters.total("missing"),
      .digest = counters.value(output_node, "digest"),
      .ports = {},
      .threads = report.threads,
      .notes = report.notes,
      .losses = {},
  };
}

void add_input(MergeSummary& summary, std::size_t input, const Inputs& inputs,
               const CounterRegistry& counters) {
  const feeds::CsvCursor& cursor = inputs.cursor(input);
  summary.ports.push_back({
      .name = cursor.name(),
      .in = counters.value(merge_node, fmt::format("port.{}.in", input)),
      .late = counters.value(merge_node, fmt::format("port.{}.late", input)),
  });
  if (const std::optional<std::string> loss = cursor.loss()) {
    summary.losses.push_back(*loss);
  } else if (!inputs.had_header(input)) {
    summary.notes.push_back(fmt::format("{}: the input is empty.", cursor.name()));
  }
}

void add_lateness(MergeSummary& summary, const MergeJob& job) {
  const auto* const window = std::get_if<std::chrono::nanoseconds>(&job.reorder);
  if (window != nullptr && job.max_hold && *job.max_hold < *window) {
    summary.notes.emplace_back("--max-hold is below --reorder, so it can cut the window short.");
  }
  const std::string_view remedy = summary.forced > 0 ? "Raise --buffer" : "Widen --reorder";
  if (summary.ledger.rejected > 0) {
    summary.losses.push_back(
        fmt::format("late rows were left out ({}). {}, or pass --allow-loss to accept that.",
                    summary.ledger.rejected, remedy));
  } else if (summary.late > 0) {
    summary.notes.push_back(fmt::format(
        "late rows were written out of order ({}). {} to sort them.", summary.late, remedy));
  }
}

}  // namespace

void check_job(const MergeJob& job) {
  check_paths(job);
  check_memory(job);
}

MergeSummary run_merge(const MergeJob& job) {
  check_job(job);
  Inputs inputs(job);
  const std::unique_ptr<feeds::ByteSink> output = feeds::open_output(job.output);
  Graph graph;
  RunReport report;
  try {
    build_merge_graph(graph, job, inputs, *output);
    report = run_graph(graph, job, inputs);
  } catch (const feeds::ContentError& error) {
    inputs.fail_with_cause(error);
  }
  audit(report.ledger, graph.counters());
  output->commit();

  MergeSummary summary = summarise(report, graph.counters());
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    add_input(summary, input, inputs, graph.counters());
  }
  if (const std::optional<std::string> doubt = inputs.schema().doubt()) {
    summary.notes.push_back(*doubt);
  }
  add_lateness(summary, job);
  return summary;
}

}  // namespace tapeline::job
