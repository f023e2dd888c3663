#pragma once

#include <chrono>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

namespace tapeline::detail {

/// Learns, for each feed, how long after an event's time it is worth waiting for that feed.
///
/// An allowance is the feed's recent mean delay and a margin. Each message that had been overtaken
/// widens the margin by a step, and every message narrows it by `target` of a step. The margin is
/// bounded, so whatever the delays do, the share that is overtaken comes to `target`. Clocks need
/// not agree, since their offset is part of the mean.
class LearnedHold {
 public:
  /// The allowance of a feed that has sent too little.
  static constexpr std::chrono::nanoseconds unlearnt = std::chrono::nanoseconds::max();

  struct Message {
    std::chrono::nanoseconds delay;  ///< Its receive time less its event time.
    std::chrono::nanoseconds age;    ///< The same for when the merge saw it.
    bool is_record;
    bool was_overtaken;
  };

  LearnedHold(std::size_t feeds, double target, std::chrono::nanoseconds cap,
              std::pmr::memory_resource* memory);

  void learn(std::uint32_t number, const Message& message) noexcept;

  [[nodiscard]] std::chrono::nanoseconds allowance(std::uint32_t feed) const noexcept {
    return feeds_[feed].allowance;
  }

  /// The feeds, longest allowance first.
  [[nodiscard]] std::span<const std::uint32_t> slowest_first() const noexcept { return order_; }

 private:
  /// Times are nanoseconds past `origin`, which keeps them exact when the clocks are years apart.
  struct Feed {
    std::chrono::nanoseconds allowance = unlearnt;
    std::chrono::nanoseconds origin{};
    std::uint32_t messages = 0;  // It stops when the means no longer need it.
    std::uint32_t place = 0;     // In `order_`.
    double mean = 0;
    double jitter = 0;  // The mean distance from that.
    double surge = 0;   // Of a delay that is climbing, over the mean.
    // In steps. Records cluster across feeds, so they are held to the target on their own too.
    double message_margin = 0;
    double record_margin = 0;
    int steps = 0;
    double jitters = 0;  // What `steps` stands for.
  };

  void follow_delay(Feed& feed, std::chrono::nanoseconds delay) const noexcept;
  void follow_lateness(Feed& feed, const Message& message) const noexcept;
  void set_allowance(std::uint32_t number, std::chrono::nanoseconds allowance) noexcept;

  std::pmr::vector<Feed> feeds_;
  std::pmr::vector<std::uint32_t> order_;
  double target_;
  double cap_;
};

}  // namespace tapeline::detail
