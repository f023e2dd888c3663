#include "summary.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

namespace tapeline::job {
namespace {

void audit(const MergeSummary& summary, std::uint64_t written, std::uint64_t rejects_written) {
  const Ledger& ledger = summary.ledger;
  std::uint64_t read = 0;
  for (const MergeSummary::Port& port : summary.ports) {
    read += port.in;
  }
  if (!ledger.balanced() || read != ledger.in || written != ledger.out ||
      rejects_written != ledger.rejected) {
    throw std::logic_error(fmt::format(
        "the ledger does not balance: read {}, in {}, out {}, written {}, filtered {}, rejected "
        "{}, set aside {}, dropped {}. Do not use the output, and please report this bug.",
        read, ledger.in, ledger.out, written, ledger.filtered, ledger.rejected, rejects_written,
        ledger.dropped));
  }
}

// Hundreds of files that were saved alike get one line.
void add_input_notes(MergeSummary& summary, Inputs& inputs) {
  struct Note {
    std::string sentence;
    std::string first_input;
    std::size_t others = 0;
  };
  constexpr std::size_t most = 20;
  std::vector<Note> notes;
  std::size_t left_out = 0;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const feeds::TextTable& table = inputs.table(input);
    std::vector<std::string> sentences = table.notes();
    if (const std::optional<std::string> loss = table.cursor().loss()) {
      summary.losses.push_back(*loss);
    } else if (!table.has_head()) {
      sentences.emplace_back("the input is empty.");
    }
    for (const std::string& sentence : sentences) {
      if (const auto same = std::ranges::find(notes, sentence, &Note::sentence);
          same != notes.end()) {
        ++same->others;
      } else if (notes.size() < most) {
        notes.push_back({sentence, table.name()});
      } else {
        ++left_out;
      }
    }
  }
  for (const Note& note : notes) {
    summary.notes.push_back(fmt::format(
        "{}{}: {}", note.first_input,
        note.others > 0 ? fmt::format(" and {} more", note.others) : "", note.sentence));
  }
  if (left_out > 0) {
    summary.notes.push_back(fmt::format("{} more such notes are not shown.", left_out));
  }
}

void add_outcome(MergeSummary& summary, const Plan& plan) {
  const MergeJob& job = plan.job;
  const Ledger& ledger = summary.ledger;
  const auto* const window =
      job.reorder ? std::get_if<std::chrono::nanoseconds>(&*job.reorder) : nullptr;
  if (window != nullptr && job.max_hold && *job.max_hold < *window) {
    summary.notes.emplace_back("--max-hold is below --reorder, so it can cut the window short.");
  }
  if (ledger.out == 0 && ledger.filtered > 0) {
    summary.notes.emplace_back("no row was kept. Check --symbols, --from and --to.");
  }
  const std::string_view remedy = summary.forced > 0 ? "Raise --buffer" : "Widen --reorder";
  if (ledger.rejected > 0 && plan.rejects) {
    summary.notes.push_back(
        fmt::format("rows were set aside in {} ({}).", plan.rejects->path, ledger.rejected));
  } else if (ledger.rejected > summary.late) {
    summary.losses.push_back(
        fmt::format("rows that were late or too far ahead were left out ({}). Raise --max-ahead, "
                    "keep them with --rejects FILE, or pass --allow-loss.",
                    ledger.rejected));
  } else if (ledger.rejected > 0) {
    summary.losses.push_back(fmt::format(
        "late rows were left out ({}). {}, keep them with --rejects FILE, or pass --allow-loss.",
        ledger.rejected, remedy));
  }
  if (summary.late > 0 && job.late != Late::reject) {
    summary.notes.push_back(fmt::format(
        "late rows were written out of order ({}). {} to sort them.", summary.late, remedy));
  }
}

}  // namespace

MergeSummary summarise(const Plan& plan, Inputs& inputs, const Pipeline& pipeline,
                       const RunReport& report, const CounterRegistry& counters,
                       std::optional<std::uint64_t> rejects_written) {
  MergeSummary summary{
      .ledger = report.ledger,
      .late = counters.value(merge_node, "late"),
      .forced = counters.value(merge_node, "forced"),
      .duplicates = counters.total("duplicates"),
      .missing = counters.total("missing"),
      .digest = counters.value(output_node, "digest"),
      .ports = {},
      .threads = report.threads,
      .notes = plan.notes,
      .losses = {},
  };
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    summary.ports.push_back({
        .name = inputs.table(input).name(),
        .in = inputs.table(input).tally().all(),
        .late = counters.value(merge_node, fmt::format("port.{}.late", input)),
        .sorted_whole = pipeline.sorted_whole(input),
    });
  }
  audit(summary, counters.value(output_node, "rows_written"),
        rejects_written.value_or(counters.value(merge_node, "rejected")));
  for (const std::vector<std::string>& notes : {report.notes, pipeline.notes}) {
    summary.notes.insert(summary.notes.end(), notes.begin(), notes.end());
  }
  add_input_notes(summary, inputs);
  add_outcome(summary, plan);
  return summary;
}

}  // namespace tapeline::job
