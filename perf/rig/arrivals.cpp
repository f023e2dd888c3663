#include <span>
#include <stdexcept>
#include <string>

#include <tapeline/perf/arrivals.hpp>

namespace tapeline::perf {

void Arrivals::stand_still() const noexcept {
  for (const std::int64_t until = ticks() + stall_; ticks() < until;) {
  }
}

Emitted Arrivals::check(std::int64_t origin) const {
  const auto refuse = [](const std::string& why) {
    return std::runtime_error("the output was not the input, whole and in order: " + why);
  };
  if (count_ != last_) {
    throw refuse(std::to_string(count_) + " trades came out of " + std::to_string(last_));
  }
  Emitted emitted{std::vector<std::int64_t>(count_)};
  std::vector<bool> has_come(count_);
  std::uint32_t highest = 0;
  for (const Note& note : std::span(notes_).first(count_)) {
    if (note.number >= count_ || has_come[note.number]) {
      throw refuse("trade " + std::to_string(note.number) + " came more often than it was sent");
    }
    if (note.number < highest && !note.is_late) {
      throw refuse("trade " + std::to_string(note.number) + " came after a later one, unflagged");
    }
    has_come[note.number] = true;
    highest = std::max(highest, note.number);
    emitted.times[note.number] = note.time - origin;
    emitted.late += note.is_late ? 1 : 0;
  }
  return emitted;
}

}  // namespace tapeline::perf
