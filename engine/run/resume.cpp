#include "engine/run/resume.hpp"

#include <algorithm>

#include <tapeline/feeds/errors.hpp>

#include "feeds/io/files/numbered_file.hpp"
#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/feed_input.hpp"

namespace tapeline::engine {

DayFiles recordings_to_resume(const std::deque<InputSpec>& inputs,
                              const std::vector<OutputSpec>& outputs) {
  if (std::ranges::none_of(inputs, [](const InputSpec& input) { return input.udp.has_value(); })) {
    throw UsageError("<<resume>> is for a handler of udp:// feeds. Leave it out.");
  }
  const auto tape = std::ranges::find(outputs, OutputFormat::tape, &OutputSpec::format);
  if (tape == outputs.end() || !tape->is_numbered()) {
    throw UsageError(
        "<<resume>> carries on from the day's recordings. Add an output that has {n} in its name, "
        "as in day-{date}-{n}.tape.");
  }
  if (std::ranges::count(outputs, OutputFormat::tape, &OutputSpec::format) > 1) {
    throw UsageError(
        "<<resume>> carries on from one .tape output, since two would end at different trades. "
        "Keep one, and make the other from it.");
  }
  const auto raw = std::ranges::find_if(outputs, &OutputSpec::is_capture);
  DayFiles files{feeds::numbered_files(tape->pattern)};
  if (raw != outputs.end() && raw->is_numbered()) {
    files.packets = feeds::numbered_files(raw->pattern);
  }
  if (tape->series && tape->series->name != tape->pattern) {
    using namespace std::chrono_literals;
    const feeds::RotationOptions& days = tape->series->rotation;
    const std::chrono::sys_days today =
        days.first_date.value_or(days.zone.date_at(feeds::utc_now()));
    files.earlier_tapes = feeds::numbered_files(
        feeds::with_date(tape->series->name, {.date = today - std::chrono::days(1)}));
    // Every day session has closed by 20:00.
    files.evening = days.zone.midnight_of(today) - std::chrono::nanoseconds(4h).count();
  }
  return files;
}

}  // namespace tapeline::engine
