#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace tapeline::perf {

/// When each trade is due and on which port. It is fixed before the run and never slips, so a
/// stall shows in every trade that it delays.
struct Schedule {
  /// Evenly spaced bursts of trades, each trade on a random port.
  static Schedule even(std::size_t trades, std::size_t ports, double ticks_apart,
                       std::uint64_t seed, std::size_t burst = 1);

  /// One that is due with the last is put a tick after it, since the times are also the keys.
  void add(std::int64_t time, std::uint32_t its_port);

  std::size_t ports = 0;
  std::vector<std::int64_t> due{};  ///< In ticks from the start.
  std::vector<std::uint32_t> port{};
};

/// When a perfect merge could release each trade: once every other port has been due to send a
/// later one, or its hold has run out. It leaves out the last few, which only the end releases.
[[nodiscard]] std::vector<std::int64_t> releasable_times(const Schedule& schedule,
                                                         std::optional<std::int64_t> hold = {});

/// The least of `samples` that this share of them do not exceed. They must not be empty.
[[nodiscard]] double exact_quantile(std::vector<double> samples, double share);

[[nodiscard]] inline double median(std::vector<double> samples) {
  return exact_quantile(std::move(samples), 0.5);
}

}  // namespace tapeline::perf
