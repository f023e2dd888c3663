#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/detail/merge/learned_hold.hpp>

namespace tapeline::detail {
namespace {

constexpr std::uint32_t messages_to_learn = 32;
/// Over about so many messages.
constexpr std::uint32_t mean_memory = 16;
constexpr std::uint32_t jitter_memory = 1024;
constexpr double surge_decay = 0.9;
/// Nanoseconds. A margin is a multiple of the jitter, and must be able to grow.
constexpr double least_jitter = 100;

/// A margin of n steps is sinh(n / this) jitters: fine near 0, and then a fixed share each.
constexpr double steps_per_unit = 12;
/// Twelve jitters, which an exponential tail passes once in 10,000 times.
constexpr double first_steps = 38;
constexpr double fewest_steps = -120;
constexpr double steps_past_any_cap = 240;
/// The most lateness that is made up for afterwards.
constexpr double most_steps = 2000;

/// In nanoseconds. It leaves room to add to it.
double distance(nanoseconds time, nanoseconds from) noexcept {
  constexpr double furthest = 1e18;
  return std::clamp(static_cast<double>(saturating_difference(time, from).count()), -furthest,
                    furthest);
}

}  // namespace

LearnedHold::LearnedHold(std::size_t feeds, double target, nanoseconds cap,
                         std::pmr::memory_resource* memory)
    : feeds_(feeds, {.message_margin = first_steps, .record_margin = first_steps}, memory),
      order_(feeds, memory),
      target_(target),
      cap_(distance(cap, {})) {
  std::iota(order_.begin(), order_.end(), 0U);
  for (const std::uint32_t feed : order_) {
    feeds_[feed].place = feed;
  }
}

void LearnedHold::learn(std::uint32_t number, const Message& message) noexcept {
  Feed& feed = feeds_[number];
  follow_delay(feed, message.delay);
  if (feed.messages < messages_to_learn) {
    return;
  }
  follow_lateness(feed, message);

  const double jitter = std::max(feed.jitter, least_jitter);
  const double margin = std::clamp(feed.jitters * jitter, -cap_, cap_);
  const double wanted = feed.mean + margin + feed.surge;
  // Each change costs a place in the order, so those within the noise are not made.
  const double slack = jitter / 4;
  if (const double excess = distance(feed.allowance, feed.origin) - wanted;
      excess < 0 || excess > 2 * slack) {
    set_allowance(number, saturating_add(feed.origin,
                                         nanoseconds(static_cast<std::int64_t>(wanted + slack))));
  }
}

void LearnedHold::follow_delay(Feed& feed, nanoseconds delay) const noexcept {
  if (feed.messages == 0) {
    feed.origin = delay;
  }
  feed.messages = std::min(feed.messages + 1, jitter_memory);
  const double usual = 8 * std::max(feed.jitter, least_jitter);
  const double step = distance(delay, feed.origin) - feed.mean;
  // A queue that has begun to build is likely to grow, so it is allowed for twice over.
  feed.surge = std::max(feed.surge * surge_decay, step > usual ? std::min(2 * step, cap_) : 0);
  feed.mean += step / std::min(feed.messages, mean_memory);
  // Bursts and stray times are the surge's business, and must not widen every later margin.
  const double deviation =
      std::min(std::abs(step), feed.messages < messages_to_learn ? cap_ : usual);
  feed.jitter += (deviation - feed.jitter) / feed.messages;
}

void LearnedHold::follow_lateness(Feed& feed, const Message& message) const noexcept {
  // Waiting longer could not have saved a message that was held up for more than the cap.
  const bool counts =
      message.was_overtaken && distance(message.age, feed.origin) - feed.mean <= cap_;
  const auto follow = [change = (counts ? 1 : 0) - target_](double& margin) {
    margin = std::clamp(margin + change, fewest_steps, most_steps);
  };
  follow(feed.message_margin);
  if (message.is_record) {
    follow(feed.record_margin);
  }
  const auto steps = static_cast<int>(
      std::min(std::max(feed.message_margin, feed.record_margin), steps_past_any_cap));
  if (std::exchange(feed.steps, steps) != steps) {
    feed.jitters = std::sinh(steps / steps_per_unit);
  }
}

void LearnedHold::set_allowance(std::uint32_t number, nanoseconds allowance) noexcept {
  Feed& feed = feeds_[number];
  feed.allowance = allowance;
  const auto swap_with = [&](std::uint32_t place) {
    feeds_[order_[place]].place = feed.place;
    std::swap(order_[std::exchange(feed.place, place)], order_[place]);
  };
  while (feed.place > 0 && feeds_[order_[feed.place - 1]].allowance < allowance) {
    swap_with(feed.place - 1);
  }
  while (feed.place + 1 < order_.size() && feeds_[order_[feed.place + 1]].allowance > allowance) {
    swap_with(feed.place + 1);
  }
}

}  // namespace tapeline::detail
