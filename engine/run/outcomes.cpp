#include "engine/run/outcomes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/plan/path_options.hpp"

namespace tapeline::engine {
namespace {

// What the file may have asked for without meaning to.
void note_surprises(Report& report, const Wiring& wiring, const Stage& stage) {
  const std::string& name = stage.spec->name;
  if (!stage.is(OperatorKind::merge) && !stage.is(OperatorKind::unite) &&
      stage.content != Content::rejects &&
      wiring.inputs_of(stage, stage.channel.value_or(0)).size() > 1) {
    report.notes.emplace_back(fmt::format(
        "'{}' took its inputs as they arrived. For time order, put a merge before it.", name));
  }
  for (const Link& link : stage.links) {
    if (wiring[link.from].is_lane && !link.input->style && !stage.channel &&
        wiring.job().regions[stage.region.value()].width > 1) {
      report.notes.emplace_back(fmt::format(
          "every channel of '{}' got a copy of '{}', since that input names no dispatch.", name,
          link.input->from));
    }
  }
}

/// Of a chain that keeps no file of them.
void add_rejections(Report& report, const JobSettings& job, std::string_view remedy) {
  for (const Report::Operator& one : report.operators) {
    const std::uint64_t rejected = one.ledger.rejected;
    // A reader that has nowhere to put a bad record stops the run, or reports the loss itself.
    if (rejected == 0 || one.name == "inputs" ||
        (one.name == "merge" && job.late != Late::reject)) {
      continue;
    }
    if (one.name == "merge" && rejected > report.late) {
      report.losses.emplace_back(
          fmt::format("rows that were late or too far ahead were left out ({}). Raise "
                      "<<max-ahead>>, keep them with <<rejects=FILE>>, or pass <<allow-loss>>.",
                      rejected));
    } else if (one.name == "merge") {
      report.losses.emplace_back(
          fmt::format("late rows were left out ({}). {}, keep them with <<rejects=FILE>>, or pass "
                      "<<allow-loss>>.",
                      rejected, remedy));
    } else if (one.name == "where") {
      report.losses.emplace_back(fmt::format(
          "rows for which <<where>> could not be worked out were left out ({}), as when a value is "
          "no number or is divided by 0. See them with <<rejects=FILE>>, or pass <<allow-loss>>.",
          rejected));
    } else if (one.bars) {
      report.losses.emplace_back(fmt::format(
          "trades or busts were left out of the bars ({}), as when they come after their bar has "
          "closed. See them with <<rejects=FILE>>, or pass <<allow-loss>>.",
          rejected));
    } else {
      report.losses.emplace_back(fmt::format(
          "'{}' rejected trades, and they were left out ({}). See them with <<rejects=FILE>>.",
          one.name, rejected));
    }
  }
}

}  // namespace

void add_operator_outcome(Report& report, const Wiring& wiring, std::size_t index,
                          const Report::Operator& own, Undispatched undispatched) {
  const Stage& stage = wiring[index];
  const bool is_read = !wiring.readers_of(index, /*errors=*/true).empty();
  // A reader with no error port has stopped the run, or reported the loss itself.
  const std::uint64_t lost =
      (is_read || stage.is(OperatorKind::source) ? 0 : own.ledger.rejected - undispatched.count) +
      (undispatched.are_kept ? 0 : undispatched.count);
  if (lost > 0 && stage.is(OperatorKind::sink)) {
    report.losses.emplace_back(
        fmt::format("records for '{}' had no channel to go to, and were left out ({}). Put a union "
                    "before it in its region and read that one's errors, or pass <<allow-loss>>.",
                    own.name, lost));
  } else if (lost > 0) {
    report.losses.emplace_back(
        fmt::format("'{0}' rejected records, and they were left out ({1}). To see them and why, "
                    "add a sink{2} with inputs = [\"{0}.errors\"], or pass <<allow-loss>>.",
                    own.name, lost, stage.region ? " outside the region" : ""));
  } else if (own.ledger.rejected > 0 && is_read) {
    report.notes.emplace_back(
        fmt::format("records went to {}.errors ({}).", own.name, own.ledger.rejected));
  }
  if (own.late > 0 && stage.spec->settings.late != Late::reject) {
    report.notes.emplace_back(fmt::format(
        "'{}' passed late records on out of order ({}). Widen <<reorder>> to sort them.", own.name,
        own.late));
  }
  if (own.bad_time > 0 && stage.spec->settings.late != Late::reject) {
    report.notes.emplace_back(
        fmt::format("'{}' flagged trades bad_time, and passed them on out of order ({}). Check the "
                    "clocks, or raise <<max-ahead>>.",
                    own.name, own.bad_time));
  }
  note_surprises(report, wiring, stage);
}

void add_chain_outcome(Report& report, const Plan& plan) {
  const JobSettings& job = plan.job;
  const Ledger& ledger = report.ledger;
  const auto* const window =
      job.reorder ? std::get_if<std::chrono::nanoseconds>(&*job.reorder) : nullptr;
  if (window != nullptr && job.max_hold && *job.max_hold < *window) {
    report.notes.emplace_back("<<max-hold>> is below <<reorder>>, so it can cut the window short.");
  }
  if (ledger.out == 0 && ledger.filtered > 0 && !plan.send &&
      (job.all_kinds().trades || job.where || job.from || job.to || !job.symbols.empty())) {
    report.notes.emplace_back(
        "no row was kept. Check <<symbols>>, <<where>>, <<from>> and <<to>>.");
  }
  const std::string_view widen =
      plan.has_hold() ? "Widen <<reorder>> or <<max-hold>>" : "Widen <<reorder>>";
  const std::string_view remedy = report.forced > 0 ? "Raise <<buffer>>" : widen;
  if (!job.rejects) {
    add_rejections(report, job, remedy);
  } else if (ledger.rejected > 0) {
    report.notes.emplace_back(fmt::format("rows were set aside in {} ({}).",
                                          split_options(*job.rejects).path, ledger.rejected));
  }
  if (report.late > 0 && job.late != Late::reject) {
    report.notes.emplace_back(fmt::format(
        "late rows were written out of order ({}). {} to sort them.", report.late, remedy));
  }
  if (report.bad_time > 0 && job.late != Late::reject) {
    report.notes.emplace_back(fmt::format(
        "trades whose times are too far past their receive times were flagged bad_time, and "
        "written out of order ({}). Check the clocks, or raise <<max-ahead>>.",
        report.bad_time));
  }
}

void add_output_loss(Report& report, const std::string& output, std::uint64_t dropped,
                     const Diagnostic* failure) {
  if (failure != nullptr) {
    report.losses.emplace_back(
        output, "",
        fmt::format(
            "this output failed, and lacks {} records: {} To accept that, pass <<allow-loss>>.",
            dropped, failure->cause));
  } else if (dropped > 0) {
    report.losses.emplace_back(
        output, "",
        fmt::format("this output fell behind, and lacks {} records. Write somewhere faster, hold "
                    "the run back with ,on_full=block, or pass <<allow-loss>>.",
                    dropped));
  }
}

}  // namespace tapeline::engine
