#include "engine/run/input_notes.hpp"

#include <algorithm>

#include <fmt/core.h>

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

}  // namespace tapeline::engine
