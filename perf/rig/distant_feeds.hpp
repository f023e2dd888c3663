#pragma once

// Feeds whose messages come after delays, and the real Merger on a simulated clock.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <stdexcept>
#include <vector>

#include <tapeline/core/merger.hpp>

namespace tapeline::perf {

/// Times are microseconds.
struct DistantFeed {
  double delay = 20;
  double jitter = 2;       ///< The mean of an exponential that is added.
  double apart = 1000;     ///< The mean time between its messages.
  double trade_share = 1;  ///< Its other messages only show how far it has got.
  double drift = 0;        ///< The delay swings by so much either way, once in ten seconds.
  /// One message in 2,000 starts a burst of 50, which come 1 us apart and each take this long to
  /// send.
  double burst_service = 0;
  double dies_at = std::numeric_limits<double>::infinity();
  double clock_offset = 0;
};

struct DistantMessage {
  std::int64_t event = 0;
  std::int64_t received = 0;
  std::uint32_t feed = 0;
  bool is_trade = true;
};

/// In the order that they come. A feed's own messages never overtake each other.
[[nodiscard]] inline std::vector<DistantMessage> messages_of(const std::vector<DistantFeed>& feeds,
                                                             double duration, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::exponential_distribution<double> exponential;
  std::uniform_real_distribution<double> uniform;
  const auto in_nanoseconds = [](double time) { return std::llround(1000 * time); };
  std::vector<DistantMessage> all;
  for (std::uint32_t number = 0; number < feeds.size(); ++number) {
    const DistantFeed& feed = feeds[number];
    const double phase = 6 * uniform(random);
    double sent = 0;
    double received = 0;
    int burst = 0;
    for (double event = 0; event < std::min(duration, feed.dies_at);) {
      burst = burst == 0 && feed.burst_service > 0 && uniform(random) < 1 / 2000.0
                  ? 50
                  : std::max(burst - 1, 0);
      event += burst > 0 ? 1 : feed.apart * exponential(random);
      sent = std::max(event, sent + feed.burst_service);
      received =
          std::max(received, sent + feed.delay + (feed.drift * std::sin(phase + (event / 1.6e6))) +
                                 (feed.jitter * exponential(random)));
      all.push_back({in_nanoseconds(event + feed.clock_offset), in_nanoseconds(received), number,
                     uniform(random) < feed.trade_share});
    }
  }
  std::ranges::stable_sort(all, {}, &DistantMessage::received);
  return all;
}

struct HoldResult {
  double late_share = 0;
  double mean_wait = 0;  ///< In microseconds.
  std::chrono::nanoseconds longest_wait{};
};

/// Throws std::logic_error if a trade is lost, or leaves out of order without a flag.
[[nodiscard]] inline HoldResult merge_distant(const std::vector<DistantMessage>& messages,
                                              std::size_t feeds, std::chrono::nanoseconds hold,
                                              std::optional<double> late_target = {}) {
  using std::chrono::nanoseconds;
  Merger<DistantMessage, &DistantMessage::event, &DistantMessage::received> merger(
      {.ports = feeds, .capacity = 1024, .max_hold = hold, .late_target = late_target});
  HoldResult result;
  nanoseconds now{};
  std::int64_t newest = std::numeric_limits<std::int64_t>::min();
  bool is_sound = true;
  const auto count = [&](const DistantMessage& trade, Origin origin) {
    is_sound = is_sound && (origin.late || trade.event >= newest);
    newest = std::max(newest, trade.event);
    const nanoseconds wait = now - nanoseconds(trade.received);
    result.mean_wait += static_cast<double>(wait.count()) / 1000;
    result.longest_wait = std::max(result.longest_wait, wait);
  };
  const auto run_until = [&](nanoseconds time) {
    for (nanoseconds next = merger.next_deadline(); next < time; next = merger.next_deadline()) {
      merger.poll(now = std::max(next, now + nanoseconds(1)), count);
    }
  };
  std::uint64_t trades = 0;
  for (const DistantMessage& message : messages) {
    run_until(nanoseconds(message.received));
    now = std::max(now, nanoseconds(message.received));
    const auto port = merger.port(message.feed);
    is_sound =
        (message.is_trade ? port.try_push(message) : port.advance(message.event, now)) && is_sound;
    trades += message.is_trade ? 1 : 0;
    merger.poll(now, count);
  }
  run_until(nanoseconds::max());
  if (!is_sound || merger.stats().out != trades) {
    throw std::logic_error("the merge lost a trade, or its order");
  }
  result.late_share = static_cast<double>(merger.stats().late) / static_cast<double>(trades);
  result.mean_wait /= static_cast<double>(trades);
  return result;
}

/// What the shortest fixed hold that meets the target does, found with hindsight.
[[nodiscard]] inline HoldResult best_fixed_hold(const std::vector<DistantMessage>& messages,
                                                std::size_t feeds, std::chrono::nanoseconds cap,
                                                double late_target) {
  std::chrono::nanoseconds too_short(-1);
  while (cap - too_short > std::chrono::nanoseconds(500)) {
    const std::chrono::nanoseconds middle = (too_short + cap) / 2;
    (merge_distant(messages, feeds, middle).late_share <= late_target ? cap : too_short) = middle;
  }
  return merge_distant(messages, feeds, cap);
}

}  // namespace tapeline::perf
