#include "merge_options.hpp"

#include <algorithm>
#include <bit>

#include <tapeline/job/usage_error.hpp>

namespace tapeline::job {
namespace {

std::int64_t in_key_units(const KeySpan& window, Inputs& inputs) {
  const auto* const time = std::get_if<std::chrono::nanoseconds>(&window);
  const std::int64_t amount = time != nullptr ? time->count() : std::get<std::int64_t>(window);
  const std::optional<feeds::KeyFormat> key =
      amount == 0 ? std::nullopt : inputs.await_key_format();
  if (!key) {
    return 0;
  }
  if (time == nullptr) {
    if (key->type == feeds::KeyType::iso_time) {
      throw UsageError("--reorder: the keys are times, so the window needs a unit, as in 60ms.");
    }
    return amount;
  }
  if (!key->tick) {
    throw UsageError(
        "--reorder: the keys are integers of no evident time unit. Give the window as a bare "
        "number, in the key's own units.");
  }
  return ((amount - 1) / *key->tick) + 1;  // Rounded up: a window is never narrower than asked.
}

// The rings of all ports are swept together, so it is their total that must stay in cache.
std::size_t port_capacity_for(std::size_t inputs) {
  return std::clamp<std::size_t>(std::bit_floor(4096 / inputs), 128, 1024);
}

}  // namespace

MergeOptions merge_options_for(const MergeJob& job, Inputs& inputs) {
  return {
      .ports = job.inputs.size(),
      .capacity = port_capacity_for(job.inputs.size()),
      .ties = job.ties,
      .reorder = in_key_units(job.reorder, inputs),
      // Sorted inputs can still make a row late, when a full buffer forces another out early.
      .late = job.streaming ? job.late : Late::fail,
      .buffer = job.buffer,
      .max_hold = job.max_hold,
      .groups = job.groups,
  };
}

}  // namespace tapeline::job
