#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <fmt/core.h>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {

/// Tells a feed whose clock is steadily ahead of the receiver's from one that has sent a stray
/// time.
class ClockLead {
 public:
  /// Takes the two times of a message. Returns true if it has just learnt a greater lead.
  bool observe(std::int64_t event, std::int64_t received) noexcept {
    if (event <= after(after(received, lead_), tolerance)) [[likely]] {
      has_been_right_ = true;
      count_ = 0;
      return false;
    }
    std::int64_t lead = 0;
    if (__builtin_sub_overflow(event, received, &lead) || lead > never - tolerance) {
      return false;
    }
    if (count_ == 0 || lead > first_lead_ + tolerance || lead < first_lead_ - tolerance) {
      count_ = 0;
      first_lead_ = lead;
      since_ = received;
    } else if (received == last_received_ || event == last_event_) {
      return false;
    }
    last_received_ = received;
    last_event_ = event;
    // A feed that has kept good time until now must be ahead for longer, as when a clock is
    // stepped.
    ++count_;
    if (has_been_right_ ? count_ < 8 || received < after(since_, tolerance) : count_ < 2) {
      return false;
    }
    lead_ = lead;
    has_been_right_ = true;
    count_ = 0;
    return true;
  }

  [[nodiscard]] std::chrono::nanoseconds lead() const noexcept {
    return std::chrono::nanoseconds(lead_);
  }
  /// While its times keep to the known lead: how far ahead one may be and teach it nothing.
  [[nodiscard]] std::optional<std::int64_t> usual_reach() const noexcept {
    return has_been_right_ && count_ == 0 ? std::optional(lead_ + tolerance) : std::nullopt;
  }

  /// Its only time so far is ahead, and the next will show whether that is steady.
  [[nodiscard]] bool is_undecided() const noexcept { return !has_been_right_ && count_ > 0; }

 private:
  static constexpr std::int64_t tolerance = 1'000'000'000;

  std::int64_t lead_ = 0;
  std::int64_t first_lead_ = 0;
  std::int64_t since_ = 0;
  std::int64_t last_received_ = 0;
  std::int64_t last_event_ = 0;
  std::uint32_t count_ = 0;  // Of the packets in a row that were ahead by about `first_lead_`.
  bool has_been_right_ = false;
};

/// A sentence to follow the feed's name.
[[nodiscard]] inline std::string describe_clock_lead(std::chrono::nanoseconds lead) {
  return fmt::format(
      "its times are steadily {:.3f} s ahead of the receiver's clock. They are ordered as they "
      "are. Check that clock, and the input's date= and tz=.",
      std::chrono::duration<double>(lead).count());
}

}  // namespace tapeline::feeds
