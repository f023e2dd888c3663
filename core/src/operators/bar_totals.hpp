#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include <tapeline/core/bar.hpp>

namespace tapeline::detail {

/// The figures of one bar so far. Trades may come in any order of time.
class BarTotals {
 public:
  /// No size may be negative, and their sum must fit 63 bits.
  void add(std::int64_t time, std::int64_t price, std::int64_t size,
           Eligibility eligibility) noexcept {
    ++trades_;
    volume_ += size;
    turnover_ += Turnover{price} * size;
    if (eligibility < Eligibility::range) {
      return;
    }
    if (!has_open() || time < open_time_) [[unlikely]] {
      open_time_ = time;
      open_ = price;
    }
    high_ = std::max(high_, price);
    low_ = std::min(low_, price);
    if (eligibility == Eligibility::close && time >= close_time_) [[likely]] {
      close_time_ = time;
      close_ = price;
      has_close_ = true;
    }
  }

  [[nodiscard]] std::uint64_t trades() const noexcept { return trades_; }

  [[nodiscard]] Bar bar(std::int64_t time, std::string_view symbol) const noexcept {
    if (!has_open()) {
      return {
          .time = time, .symbol = symbol, .volume = volume_, .vwap = vwap(), .has_prices = false};
    }
    return {time, symbol, open_, high_, low_, has_close_ ? close_ : open_, volume_, vwap()};
  }

 private:
  using Limits = std::numeric_limits<std::int64_t>;
  // With such sizes, the sum of price times size fits 127 bits.
  __extension__ using Turnover = __int128;

  [[nodiscard]] bool has_open() const noexcept { return low_ <= high_; }

  /// To the nearest unit, and a half away from zero.
  [[nodiscard]] std::int64_t vwap() const noexcept {
    if (volume_ == 0) {
      return 0;
    }
    const Turnover half = volume_ / 2;
    return static_cast<std::int64_t>((turnover_ < 0 ? turnover_ - half : turnover_ + half) /
                                     volume_);
  }

  Turnover turnover_ = 0;
  std::int64_t volume_ = 0;
  std::int64_t open_ = 0;
  std::int64_t high_ = Limits::min();
  std::int64_t low_ = Limits::max();
  std::int64_t close_ = 0;
  std::int64_t open_time_ = 0;
  std::int64_t close_time_ = Limits::min();
  std::uint64_t trades_ = 0;
  bool has_close_ = false;
};

}  // namespace tapeline::detail
