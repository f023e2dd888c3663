#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace tapeline {

/// Counts of values that are not negative, each kept to better than 1%, in 58 KiB.
class Histogram {
 public:
  /// Each doubling is cut into this many buckets.
  static constexpr unsigned step_bits = 7;
  static constexpr std::size_t steps = std::size_t{1} << step_bits;

  void add(std::int64_t value) noexcept {
    value = std::max<std::int64_t>(value, 0);
    ++counts_[bucket_of(static_cast<std::uint64_t>(value))];
    ++count_;
    greatest_ = std::max(greatest_, value);
  }

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] std::int64_t greatest() const noexcept { return greatest_; }
  /// The least value that this share of them do not exceed, rounded up. It is 0 if there are none.
  [[nodiscard]] std::int64_t quantile(double share) const noexcept {
    const auto wanted = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
    std::size_t bucket = 0;
    for (std::uint64_t seen = counts_[0];
         seen < std::min(std::max<std::uint64_t>(wanted, 1), count_);) {
      seen += counts_[++bucket];
    }
    return std::min(top_of(bucket), greatest_);
  }
  /// With those that share a bucket with `value`.
  [[nodiscard]] std::uint64_t count_up_to(std::int64_t value) const noexcept {
    const std::size_t buckets = bucket_of(static_cast<std::uint64_t>(value)) + 1;
    return std::reduce(counts_.begin(), counts_.begin() + static_cast<std::ptrdiff_t>(buckets));
  }
  [[nodiscard]] double mean() const noexcept {
    return mean_of([](double value) { return value; });
  }
  [[nodiscard]] double deviation() const noexcept {
    return std::sqrt(
        mean_of([middle = mean()](double value) { return (value - middle) * (value - middle); }));
  }

 private:
  [[nodiscard]] double mean_of(const auto& term) const noexcept {
    double sum = 0;
    for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
      sum += static_cast<double>(counts_[bucket]) *
             term(static_cast<double>(std::min(top_of(bucket), greatest_)));
    }
    return sum / std::max(static_cast<double>(count_), 1.0);
  }

  [[nodiscard]] static std::size_t bucket_of(std::uint64_t value) noexcept {
    const auto shift = static_cast<std::size_t>(std::bit_width(value >> (step_bits + 1)));
    return (shift * steps) + (value >> shift);
  }
  [[nodiscard]] static std::int64_t top_of(std::size_t bucket) noexcept {
    const std::size_t shift = std::max<std::size_t>(bucket / steps, 1) - 1;
    return static_cast<std::int64_t>(((bucket - (shift * steps) + 1) << shift) - 1);
  }

  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>((64 - step_bits) * steps);
  std::uint64_t count_ = 0;
  std::int64_t greatest_ = 0;
};

}  // namespace tapeline
