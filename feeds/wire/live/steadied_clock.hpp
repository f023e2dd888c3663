#pragma once

#include <algorithm>
#include <cstdint>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {

/// UTC with every step back taken out. Sockets stamp in UTC, and a wait that was timed on it would
/// last for as long as the host's clock had been set back.
class SteadiedClock {
 public:
  void read(std::int64_t utc) noexcept {
    set_back_ += std::max<std::int64_t>(utc_ - utc, 0);
    utc_ = utc;
  }

  [[nodiscard]] std::int64_t now() const noexcept { return utc_ + set_back_; }
  /// A stamp from long after the last reading was made before a step.
  [[nodiscard]] std::int64_t steady(std::int64_t stamp) const noexcept {
    constexpr std::int64_t long_after = 1'000'000'000;
    return (stamp - utc_ > long_after ? utc_ : stamp) + set_back_;
  }
  [[nodiscard]] std::int64_t utc(std::int64_t steady) const noexcept {
    return steady == never ? never : steady - set_back_;
  }

 private:
  std::int64_t utc_ = 0;
  std::int64_t set_back_ = 0;
};

}  // namespace tapeline::feeds
