#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include <tapeline/core/histogram.hpp>
#include <tapeline/engine/stream_timing.hpp>

namespace tapeline::engine {

/// A histogram for each sign. Neither takes memory until it has a value.
class SignedHistogram {
 public:
  /// Any value but the least of its type.
  void add(std::int64_t value) {
    std::optional<Histogram>& half = value < 0 ? negative_ : positive_;
    if (!half) [[unlikely]] {
      create(half);
    }
    half->add(std::abs(value));
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }

  [[nodiscard]] Distribution distribution() const {
    if (count() == 0) {
      return {};
    }
    return {count(), min_, quantile(0.5), quantile(0.9), quantile(0.99), quantile(0.999), max_};
  }

 private:
  [[gnu::cold, gnu::noinline]] static void create(std::optional<Histogram>& half) {
    half.emplace();
  }
  [[nodiscard]] static std::uint64_t count_of(const std::optional<Histogram>& half) noexcept {
    return half ? half->count() : 0;
  }
  [[nodiscard]] std::uint64_t count() const noexcept {
    return count_of(negative_) + count_of(positive_);
  }

  [[nodiscard]] std::int64_t quantile(double share) const noexcept {
    const auto at_rank = [](const Histogram& half, double rank) {
      return half.quantile((rank - 0.5) / static_cast<double>(half.count()));
    };
    const double rank = std::ceil(share * static_cast<double>(count()));
    const auto negatives = static_cast<double>(count_of(negative_));
    return rank > negatives ? at_rank(*positive_, rank - negatives)
                            : -at_rank(*negative_, negatives - rank + 1);
  }

  std::optional<Histogram> negative_;
  std::optional<Histogram> positive_;
  std::int64_t min_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t max_ = std::numeric_limits<std::int64_t>::min();
};

}  // namespace tapeline::engine
