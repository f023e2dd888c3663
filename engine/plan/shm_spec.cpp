#include "engine/plan/shm_spec.hpp"

#include <tapeline/engine/quantities.hpp>
#include <tapeline/feeds/errors.hpp>

#include "engine/plan/live_spec.hpp"

namespace tapeline::engine {

feeds::SharedTapeOptions take_shm_input(PathOptions& split, const std::string& folder) {
  using Start = Subscriber::Start;
  const std::optional<std::string> start = take_option(split, "start");
  const std::optional<std::string> recording = take_option(split, "recording");
  if (start && recording) {
    throw UsageError(split.path, "recording= says where it starts. Leave start= out.");
  }
  return {.name = shared_tape_name(split.path),
          .start = parse_choice<Start>(
              split.path + ": start=", start.value_or("oldest"),
              {{"oldest", Start::oldest}, {"first", Start::first}, {"now", Start::now}}),
          .follows = parse_choice<bool>(
              split.path + ": follow=", take_option(split, "follow").value_or("false"),
              {{"true", true}, {"false", false}}),
          .recording = recording ? within(folder, *recording) : ""};
}

}  // namespace tapeline::engine
