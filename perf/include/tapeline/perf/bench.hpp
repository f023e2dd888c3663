#pragma once

// `tapeline bench`: contenders take turns on the open-loop rig, at one rate or at many.

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/perf/contenders.hpp>
#include <tapeline/perf/latency.hpp>
#include <tapeline/perf/load.hpp>

namespace tapeline::perf {

enum class BenchPath : std::uint8_t { memory, shm, udp, xdp };

struct BenchOptions {
  BenchPath path = BenchPath::memory;
  LoadShape load{};
  Engine engine{};
  /// Trades a second. The first is the main one. By default, the timing's own or the path's usual.
  std::vector<double> rates{};
  /// Also tries rates of 1, 2 and 5 times the powers of ten, until no merge keeps up.
  bool sweeps = false;
  /// Of the schedule, for each contender at each rate.
  std::optional<std::chrono::nanoseconds> duration{};
  /// For which one contender runs unbroken.
  std::optional<std::chrono::nanoseconds> round{};
  /// Of each consumer, once at each rate.
  std::chrono::nanoseconds stall{};
  std::optional<TwoCores> cores{};
  /// For packets: the interfaces that send and receive them, if not loopback.
  std::string send_interface{};
  std::string receive_interface{};
  /// These take their turns too, and are reported after the usual ones.
  std::vector<Contender> others{};

  [[nodiscard]] bool sends_packets() const noexcept {
    return path == BenchPath::udp || path == BenchPath::xdp;
  }
};

/// One contender at one rate.
struct Measured {
  /// One that delivers less of the rate that it is sent has saturated.
  static constexpr double least_kept_up = 0.95;

  std::string name;
  bool merges = true;
  Latency latency{};
  std::uint64_t late = 0;
  /// Medians over the rounds: its engine time's p50 over Tapeline's, and the share of the rate that
  /// it delivered.
  std::optional<double> ratio{};
  double kept_up = 0;

  [[nodiscard]] bool is_saturated() const noexcept { return kept_up < least_kept_up; }
};

struct RatePoint {
  double rate = 0;
  std::size_t rounds = 0;
  std::chrono::nanoseconds round_length{};
  std::uint64_t trades = 0;  ///< That each contender was sent, and delivered.
  /// Tapeline is first. A sweep leaves out those that fell behind at a lower rate.
  std::vector<Measured> contenders{};

  [[nodiscard]] const Measured* find(const std::string& name) const noexcept;
};

struct BenchResult {
  std::size_t ports = 0;
  TwoCores cores{};
  /// What a cache line took between them before each round, in nanoseconds.
  Histogram crossing{};
  RatePoint main{};
  std::vector<RatePoint> by_rate{};  ///< Ascending, with the main one.
};

struct BenchProgress {
  /// Once it is true, the run ends after the round that it is in.
  const std::atomic<bool>* stop = nullptr;
  /// Called between rounds, where it disturbs nothing.
  std::function<void(double rate, std::size_t round, std::size_t rounds)> before_round{};
};

/// Tapeline is first, and its floor second.
[[nodiscard]] std::vector<Contender> contenders_for(const BenchOptions& options);

/// Throws TooFewCores, std::invalid_argument for options that cannot be run, or
/// std::runtime_error if an output was not whole and in order.
[[nodiscard]] BenchResult run_bench(const BenchOptions& options,
                                    const BenchProgress& progress = {});

}  // namespace tapeline::perf
