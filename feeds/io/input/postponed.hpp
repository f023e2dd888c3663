#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

namespace tapeline::feeds {

/// When something would have happened, had the packets of all streams been taken one by one.
struct Turn {
  static constexpr std::uint32_t after_all_packets = std::numeric_limits<std::uint32_t>::max();

  [[nodiscard]] static constexpr Turn last() noexcept {
    return {std::numeric_limits<std::int64_t>::max(), after_all_packets};
  }

  std::int64_t now = std::numeric_limits<std::int64_t>::min();
  std::uint32_t packet = 0;  ///< Its place in the batch.

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in a defaulted comparison
  friend constexpr auto operator<=>(const Turn&, const Turn&) = default;
};

/// What one stream has to tell an input that it shares with others. While streams run side by side
/// that must wait, and is then told in turn, so that a report reads the same on any number of CPUs.
struct Postponed {
  struct Remark {
    Turn turn;
    std::function<void()> tell;
  };

  void tell(std::function<void()> remark) {
    if (is_on) {
      remarks.push_back({turn, std::move(remark)});
    } else {
      remark();
    }
  }

  bool is_on = false;
  Turn turn{};
  std::vector<Remark> remarks{};
};

}  // namespace tapeline::feeds
