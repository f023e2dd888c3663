#include "engine/plan/merge_options.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/feeds/errors.hpp>

#include "feeds/io/bytes/text.hpp"

namespace tapeline::engine {
namespace {

constexpr std::chrono::nanoseconds usual_hold = std::chrono::milliseconds(1);  // Beyond the window.
/// Trades that come through a broker have waited for a batch, its replicas and another network.
constexpr std::chrono::nanoseconds hold_for_brokers = std::chrono::milliseconds(250);

std::int64_t in_key_units(const KeySpan& window, std::string_view flag,
                          const feeds::KeyPlan& keys) {
  const auto* const time = std::get_if<std::chrono::nanoseconds>(&window);
  const std::int64_t amount = time != nullptr ? time->count() : std::get<std::int64_t>(window);
  if (amount == 0) {
    return 0;
  }
  const auto refuse = [&](std::string_view why) {
    return UsageError(fmt::format("{}: {}", flag, why));
  };
  if (keys.has_long_keys()) {
    throw refuse(
        "a window needs keys that are integers or times. If these are times, add "
        ",unit=s|ms|us|ns to the inputs.");
  }
  if (keys.type == feeds::KeyType::integer) {
    if (time != nullptr) {
      throw refuse(
          "the keys are integers of no evident time unit. Give the window as a bare "
          "number, in the key's own units, or add ,unit=s|ms|us|ns to the inputs.");
    }
    return amount;
  }
  if (time == nullptr && !keys.unit) {
    throw refuse("the keys are times, so the window needs a unit, as in 60ms.");
  }
  std::int64_t nanoseconds = 0;
  const bool endless =
      __builtin_mul_overflow(amount, time != nullptr ? 1 : *keys.unit, &nanoseconds);
  return endless ? detail::highest_int : nanoseconds;
}

std::optional<double> late_target_of(const JobSettings& job) {
  constexpr double usual = 0.0001;
  if (job.late_target && (!job.hold_is_learned || *job.late_target == 0)) {
    throw UsageError(
        "<<late-target>> is the share, above 0, that a learned hold aims at. Give it with "
        "<<max-hold=auto>>, or leave it out.");
  }
  if (job.hold_is_learned &&
      (!job.group_by.empty() || feeds::folded(job.key.value_or("ts_event")) != "ts_event")) {
    throw UsageError(
        "<<max-hold=auto>> orders the whole tape by ts_event. Leave out <<group-by>> and <<key>>, "
        "or give the hold a time.");
  }
  return job.hold_is_learned ? std::optional(job.late_target.value_or(usual)) : std::nullopt;
}

}  // namespace

// The rings of all ports are swept together, so it is their total that must stay in cache.
std::size_t port_capacity_for(std::size_t inputs) {
  return std::clamp<std::size_t>(std::bit_floor(4096 / inputs), 128, 1024);
}

MergeOptions merge_options_for(const Plan& plan, const feeds::KeyPlan& keys,
                               std::span<const std::uint32_t> inputs) {
  return merge_options_for(plan, plan.job, keys, {inputs.begin(), inputs.end()});
}

MergeOptions merge_options_for(const Plan& plan, const JobSettings& job, const feeds::KeyPlan& keys,
                               const std::vector<std::optional<std::uint32_t>>& inputs) {
  // Each port is sorted before it gets here, so in an exact merge a late record is a bug.
  MergeOptions options{.ports = inputs.size(),
                       .capacity = port_capacity_for(inputs.size()),
                       .ties = job.ties,
                       .late = Late::fail};
  if (plan.order != Order::streaming) {
    return options;
  }
  options.late = job.late.value_or(Late::pass);
  options.buffer = job.buffer;
  options.groups = job.groups;
  options.max_hold = plan.hold || plan.keeps_time ? job.max_hold : std::nullopt;
  options.max_ahead = job.max_ahead;
  const std::int64_t common = in_key_units(job.reorder.value_or(0), "<<reorder>>", keys);
  for (const std::optional<std::uint32_t> number : inputs) {
    const InputSpec* const input = number ? &plan.inputs[*number] : nullptr;
    options.port_reorder.push_back(
        input != nullptr && input->reorder
            ? in_key_units(*input->reorder, input->path + ": reorder=", keys)
            : common);
  }
  if (plan.keeps_time && !job.max_hold && !job.hold_is_off) {
    const auto hold = plan.is_live && !plan.has_direct_feeds() ? hold_for_brokers : usual_hold;
    options.max_hold = std::chrono::nanoseconds(
        detail::saturating_add(std::ranges::max(options.port_reorder), hold.count()));
  }
  if (const std::optional<double> target = late_target_of(job); plan.keeps_time) {
    options.late_target = target;
  }
  if (plan.keeps_time && plan.has_receive_times && !job.max_ahead && !job.ahead_is_off) {
    options.max_ahead = std::chrono::seconds(1);
  }
  return options;
}

}  // namespace tapeline::engine
