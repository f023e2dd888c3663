#include "engine/run/input_report.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/run/handovers.hpp"

namespace tapeline::engine {

void add_input_notes(Report& report, Inputs& inputs) {
  struct Note {
    Diagnostic finding;
    std::string first_input;
    std::size_t others = 0;
  };
  constexpr std::size_t most = 20;
  std::vector<Note> notes;
  std::size_t left_out = 0;
  for (const OpenInput& input : inputs.all()) {
    std::ranges::move(input.losses(), std::back_inserter(report.losses));
    for (const Diagnostic& finding : input.notes()) {
      if (const auto same = std::ranges::find(notes, finding, &Note::finding);
          same != notes.end()) {
        ++same->others;
      } else if (notes.size() < most) {
        notes.push_back({finding, input.name()});
      } else {
        ++left_out;
      }
    }
  }
  for (const Note& note : notes) {
    report.notes.push_back(note.finding);
    report.notes.back().input =
        note.first_input + (note.others > 0 ? fmt::format(" and {} more", note.others) : "");
  }
  if (left_out > 0) {
    report.notes.emplace_back(fmt::format("{} more such notes are not shown.", left_out));
  }
}

Report report_of(const Pipeline& pipeline, Inputs& inputs, const CounterRegistry& counters,
                 std::string_view merge_name) {
  Report part{.notes = pipeline.notes};
  for (const OpenInput& input : inputs.all()) {
    part.ports.push_back({.name = input.name()});
  }
  pipeline.account(part, counters, merge_name);
  settle_handovers(inputs, part);
  for (OpenInput& input : inputs.all()) {
    for (const auto& [subject, gaps] : input.about().relayed.streams()) {
      if (const std::optional<feeds::Address> address = feeds::Address::parse(subject)) {
        part.streams.push_back({input.about().number, *address, "tape", {}, gaps});
      } else {
        part.missing += gaps.missing;
      }
    }
  }
  for (const feeds::StreamSummary& stream : part.streams) {
    part.duplicates += stream.report.duplicates;
    part.missing += stream.report.missing;
  }
  add_input_notes(part, inputs);
  return part;
}

void append(Report& report, Report part) {
  for (feeds::StreamSummary& stream : part.streams) {
    stream.input += static_cast<std::uint32_t>(report.ports.size());
  }
  report.duplicates += part.duplicates;
  report.missing += part.missing;
  std::ranges::move(part.streams, std::back_inserter(report.streams));
  std::ranges::move(part.ports, std::back_inserter(report.ports));
  std::ranges::move(part.notes, std::back_inserter(report.notes));
  std::ranges::move(part.losses, std::back_inserter(report.losses));
}

}  // namespace tapeline::engine
