#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "feeds/io/values/digit_words.hpp"
#include "feeds/io/values/reading.hpp"

namespace tapeline::feeds::values {

/// A copy of a short text that is compared without a call to memcmp.
class ShortText {
 public:
  /// False, and nothing changes, if it is too long.
  bool assign(std::string_view text) noexcept {
    if (text.size() > letters_.size()) {
      return false;
    }
    std::ranges::copy(text, letters_.begin());
    size_ = text.size();
    return true;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard, gnu::always_inline]] bool equals(std::string_view text) const noexcept {
    if (text.size() != size_) {
      return false;
    }
    const std::string_view own(letters_.data(), size_);
    if (size_ < 8) {
      return std::ranges::mismatch(own, text).in1 == own.end();
    }
    std::uint64_t difference = load_word(own, size_ - 8) ^ load_word(text, size_ - 8);
    for (std::size_t at = 0; at + 8 < size_; at += 8) {
      difference |= load_word(own, at) ^ load_word(text, at);
    }
    return difference == 0;
  }

 private:
  std::array<char, 32> letters_{};
  std::size_t size_ = 0;
};

/// Reads a time that differs from the last only in its MM:SS.fff, whatever the rest is spelled as.
class HourCache {
 public:
  /// `within_hour` is the view of MM:SS.fff inside `time`, and the clocks ran evenly in that hour.
  void remember(std::string_view time, std::string_view date, std::string_view within_hour,
                std::int64_t instant, std::int64_t since_midnight) noexcept {
    constexpr std::int64_t hour = 3600 * nanos_per_second;
    constexpr std::int64_t safe = std::numeric_limits<std::int64_t>::max() - hour;
    const auto start = static_cast<std::size_t>(within_hour.data() - time.data());
    filled_ = instant > -safe && instant < safe && before_.assign(time.substr(0, start)) &&
              after_.assign(time.substr(start + within_hour.size())) && date_.assign(date);
    hour_start_ = filled_ ? instant - since_midnight % hour : 0;
  }

  /// Nothing if the text has to be read in full, which is also how a fault is found.
  [[nodiscard, gnu::always_inline]] std::optional<std::int64_t> read(
      std::string_view time, std::string_view date) const noexcept {
    if (!filled_ || time.size() < before_.size() + 2 + after_.size()) {
      return std::nullopt;
    }
    const char* const start = &time[before_.size()];
    const std::string_view middle(start, time.size() - before_.size() - after_.size());
    if (!before_.equals(time.substr(0, before_.size())) ||
        !after_.equals({start + middle.size(), after_.size()}) || !date_.equals(date) ||
        !is_under_sixty(middle, 0)) {
      return std::nullopt;
    }
    const std::int64_t minute = hour_start_ + pair_at(middle, 0) * 60 * nanos_per_second;
    if (middle.size() == 2) {
      return minute;
    }
    if (middle.size() < 5 || middle[2] != ':' || !is_under_sixty(middle, 3)) {
      return std::nullopt;
    }
    const std::int64_t second = minute + pair_at(middle, 3) * nanos_per_second;
    if (middle.size() == 5) {
      return second;
    }
    std::uint64_t fraction = 0;
    if (middle.size() == 6 || middle.size() > 15 || (middle[5] != '.' && middle[5] != ',') ||
        add_digits(middle, 6, fraction) != middle.size()) {
      return std::nullopt;
    }
    return second + static_cast<std::int64_t>(fraction) * powers_of_ten[15 - middle.size()];
  }

 private:
  static bool is_under_sixty(std::string_view text, std::size_t at) noexcept {
    return text[at] >= '0' && text[at] <= '5' && is_digit(text[at + 1]);
  }

  static std::int64_t pair_at(std::string_view text, std::size_t at) noexcept {
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  }

  ShortText before_;
  ShortText after_;
  ShortText date_;
  std::int64_t hour_start_ = 0;
  bool filled_ = false;
};

}  // namespace tapeline::feeds::values
