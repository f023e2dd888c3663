#pragma once

// The report of `tapeline bench`, and of a race of your own.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/engine/quantities.hpp>
#include <tapeline/perf/bench.hpp>

namespace tapeline::perf {

struct Percentile {
  std::string_view name;
  double share;
};
inline constexpr std::array<Percentile, 6> percentiles{
    {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"p99.99", 0.9999}, {"max", 1}}};

struct LatencyPart {
  std::string_view name;
  std::string_view title;
  Histogram Latency::* histogram;
};
inline constexpr std::array<LatencyPart, 3> latency_parts{
    {{"total", "from the scheduled send", &Latency::total},
     {"wait", "waiting for other feeds", &Latency::wait},
     {"engine", "the engine's own time", &Latency::engine}}};

inline const engine::Words<BenchPath> path_words{{"memory", BenchPath::memory},
                                                 {"shm", BenchPath::shm},
                                                 {"udp", BenchPath::udp},
                                                 {"xdp", BenchPath::xdp}};
inline const engine::Words<std::optional<DispatchStyle>> dispatch_words{
    {"none", std::nullopt},
    {"round_robin", DispatchStyle::round_robin},
    {"hash", DispatchStyle::hash},
    {"numeric", DispatchStyle::numeric},
    {"broadcast", DispatchStyle::broadcast}};

/// What an earlier run's JSON says of its main rate.
struct Baseline {
  std::string setup;
  std::string place;
  /// Nanoseconds, by contender, part and percentile.
  std::map<std::array<std::string, 3>, std::int64_t> figures{};
};

/// From a file that holds what BenchReport::json() gave. Throws feeds::FeedError if it does not.
[[nodiscard]] Baseline read_baseline(const std::string& path);

struct BenchReport {
  BenchOptions options;
  BenchResult result;
  /// If the load has a timing: where that was taken from.
  std::vector<std::string> captures{};
  std::optional<std::string> from{};
  std::optional<std::string> to{};
  std::optional<Baseline> baseline{};
  /// Ascending, with the main one. Empty unless several counts of ports were measured.
  std::vector<BenchResult> by_ports{};

  /// The load and the engine's settings. Runs with the same can be compared.
  [[nodiscard]] std::string setup() const;
  /// The processor and the CPUs.
  [[nodiscard]] std::string place() const;
  /// Where it ran, what was checked, and what makes the figures doubtful.
  [[nodiscard]] std::vector<std::string> remarks() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
  /// One page with plots. It has no script, and loads nothing.
  [[nodiscard]] std::string html() const;
  /// The plot of the engine's own time.
  [[nodiscard]] std::string svg() const;
};

}  // namespace tapeline::perf
