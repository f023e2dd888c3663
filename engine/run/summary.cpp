#include "engine/run/summary.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "engine/duplicates/duplicates.hpp"
#include "feeds/outputs/nats/reader.hpp"
#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::job {
namespace {

// A file that was cut short has been read further than its source got.
void audit(const MergeSummary& summary, bool was_cut_short, std::uint64_t written,
           std::optional<std::uint64_t> rejects_written) {
  const Ledger& ledger = summary.ledger;
  const std::uint64_t read = all_read(summary).all();
  if (!ledger.balanced() || (was_cut_short ? read < ledger.in : read != ledger.in) ||
      written != ledger.out || rejects_written.value_or(ledger.rejected) != ledger.rejected) {
    throw std::logic_error(fmt::format(
        "the ledger does not balance: read {}, in {}, out {}, written {}, filtered {}, rejected "
        "{}, set aside {}, dropped {}. Do not use the output, and please report this bug.",
        read, ledger.in, ledger.out, written, ledger.filtered, ledger.rejected,
        rejects_written.value_or(0), ledger.dropped));
  }
}

void add_outcome(MergeSummary& summary, const Plan& plan, std::uint64_t rejected_by_merge) {
  const MergeJob& job = plan.job;
  const Ledger& ledger = summary.ledger;
  const auto* const window =
      job.reorder ? std::get_if<std::chrono::nanoseconds>(&*job.reorder) : nullptr;
  if (window != nullptr && job.max_hold && *job.max_hold < *window) {
    summary.notes.emplace_back("--max-hold is below --reorder, so it can cut the window short.");
  }
  if (ledger.out == 0 && ledger.filtered > 0 && !plan.send) {
    summary.notes.emplace_back("no row was kept. Check --symbols, --where, --from and --to.");
  }
  const std::string_view widen =
      plan.has_hold() ? "Widen --reorder or --max-hold" : "Widen --reorder";
  const std::string_view remedy = summary.forced > 0 ? "Raise --buffer" : widen;
  if (ledger.rejected > 0 && plan.rejects) {
    summary.notes.push_back(
        fmt::format("rows were set aside in {} ({}).", plan.rejects->path, ledger.rejected));
  } else if (rejected_by_merge > summary.late) {
    summary.losses.push_back(
        fmt::format("rows that were late or too far ahead were left out ({}). Raise --max-ahead, "
                    "keep them with --rejects FILE, or pass --allow-loss.",
                    rejected_by_merge));
  } else if (rejected_by_merge > 0) {
    summary.losses.push_back(fmt::format(
        "late rows were left out ({}). {}, keep them with --rejects FILE, or pass --allow-loss.",
        rejected_by_merge, remedy));
  }
  if (summary.late > 0 && job.late != Late::reject) {
    summary.notes.push_back(fmt::format(
        "late rows were written out of order ({}). {} to sort them.", summary.late, remedy));
  }
  if (summary.bad_time > 0 && job.late != Late::reject) {
    summary.notes.push_back(fmt::format(
        "trades whose times are too far past their receive times were flagged bad_time, and "
        "written out of order ({}). Check the clocks, or raise --max-ahead.",
        summary.bad_time));
  }
}

}  // namespace

feeds::Tally all_read(const MergeSummary& summary) noexcept {
  feeds::Tally read;
  for (const MergeSummary::Port& port : summary.ports) {
    read += port.tally;
  }
  return read;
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
  for (const OpenInput& input : inputs.all()) {
    std::ranges::move(input.losses(), std::back_inserter(summary.losses));
    for (const std::string& sentence : input.notes()) {
      if (const auto same = std::ranges::find(notes, sentence, &Note::sentence);
          same != notes.end()) {
        ++same->others;
      } else if (notes.size() < most) {
        notes.push_back({sentence, input.name()});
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

std::vector<std::string> warnings_so_far(const Plan& plan, Inputs& inputs) {
  MergeSummary said;
  said.notes = plan.notes;
  add_input_notes(said, inputs);
  return said.notes;
}

void add_streams(MergeSummary& summary) {
  std::ranges::stable_sort(summary.streams, {}, [](const feeds::StreamSummary& stream) {
    return std::pair(stream.input, stream.address);
  });
  for (const feeds::StreamSummary& stream : summary.streams) {
    summary.duplicates += stream.report.duplicates;
    summary.missing += stream.report.missing;
  }
}

void note_drops(MergeSummary& summary, std::string_view where, std::uint64_t drops) {
  if (drops > 0) {
    summary.losses.push_back(
        fmt::format("{} with on_full=drop fell behind, and lacks {} records. Write somewhere "
                    "faster, or pass --allow-loss.",
                    where, drops));
  }
}

void count_shortfalls(MergeSummary& summary, const Shortfalls& shortfalls, std::string_view sink) {
  std::uint64_t most = 0;
  for (const auto& [trades, loss] : shortfalls) {
    most = std::max(most, trades);
    summary.losses.push_back(loss);
    for (MergeSummary::Port& port : summary.ports) {
      if (std::exchange(port.position, std::nullopt)) {
        summary.notes.push_back(port.name +
                                ": its position has not moved, since an output lacks trades. The "
                                "next run gives all of this one's again.");
      }
    }
  }
  const auto own = std::ranges::find(summary.operators, sink, &MergeSummary::Operator::name);
  Ledger* const part = own != summary.operators.end() ? &own->ledger : nullptr;
  // Another output may have dropped the same trades.
  most = std::min(most, part != nullptr ? part->out : summary.ledger.out);
  for (Ledger* const ledger : {&summary.ledger, part}) {
    if (ledger != nullptr) {
      ledger->out -= most;
      ledger->dropped += most;
    }
  }
}

void stage_positions(MergeSummary& summary, feeds::Commit& commit) {
  for (const MergeSummary::Port& port : summary.ports) {
    if (port.position && !port.position_file.empty()) {
      feeds::nats::stage_position(port.position_file, port.position.value(), commit);
    } else if (port.position) {
      summary.notes.push_back(
          fmt::format("{}: to resume, add ,start={}", port.name, *port.position));
    }
  }
}

MergeSummary summarise(const Plan& plan, Inputs& inputs, const Pipeline& pipeline,
                       const RunReport& report, const CounterRegistry& counters,
                       std::optional<std::uint64_t> rejects_written) {
  MergeSummary summary{
      .ledger = report.ledger,
      .late = counters.value(merge_node, "late"),
      .bad_time = counters.value(merge_node, "bad_time"),
      .forced = counters.value(merge_node, "forced") +
                counters.value(merge_node, feeds::forced_by_quiet_stream),
      .digest = counters.value(output_node, "digest"),
      .ports = {},
      .operators = {},
      .streams = {},
      .threads = report.threads,
      .notes = plan.notes,
      .losses = {},
  };
  for (const OpenInput& input : inputs.all()) {
    summary.ports.push_back({.name = input.name()});
  }
  pipeline.account(summary, counters, merge_node);
  const feeds::Tally read = all_read(summary);
  add_streams(summary);
  // With outputs of both kinds, what is `out` has reached them all.
  const std::uint64_t copies = counters.value("outputs", "copies");
  summary.ledger.in -= copies;
  summary.ledger.out -= copies;
  audit(summary, report.stopped,
        counters.value(copies > 0 ? lossy_output_node : output_node, "rows_written"),
        rejects_written);
  note_drops(summary, "an output", counters.value("drop", "dropped"));
  for (const std::vector<std::string>& notes : {report.notes, pipeline.notes}) {
    summary.notes.insert(summary.notes.end(), notes.begin(), notes.end());
  }
  add_input_notes(summary, inputs);
  const auto paired = feeds::DeduplicationCounts::of(counters, duplicates_node);
  add_duplicates(summary, paired);
  summary.ledger.in -= paired.duplicates;
  summary.ledger.filtered -= paired.duplicates;
  // A recording's own flags were never counted here.
  summary.late -= std::min(summary.late, paired.late);
  summary.bad_time -= std::min(summary.bad_time, paired.bad_time);
  const std::uint64_t unjudged = counters.value(where_node, "rejected");
  add_outcome(summary, plan, summary.ledger.rejected - read.rejected - unjudged);
  if (unjudged > 0 && !plan.rejects) {
    summary.losses.push_back(fmt::format(
        "rows for which --where could not be worked out were left out ({}), as when a value is no "
        "number or is divided by 0. See them with --rejects FILE, or pass --allow-loss.",
        unjudged));
  }
  return summary;
}

}  // namespace tapeline::job
