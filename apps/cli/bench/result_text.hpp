#pragma once

// A bench's results as sentences and tables, for the terminal and the page.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/quantities.hpp>
#include <tapeline/perf/bench.hpp>

#include "text_table.hpp"

namespace tapeline::cli {

struct Percentile {
  std::string_view name;
  double share;
};
inline constexpr std::array<Percentile, 6> percentiles{
    {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"p99.99", 0.9999}, {"max", 1}}};

struct LatencyPart {
  std::string_view name;
  std::string_view title;
  Histogram perf::Latency::* histogram;
};
inline constexpr std::array<LatencyPart, 3> latency_parts{
    {{"total", "from the scheduled send", &perf::Latency::total},
     {"wait", "waiting for other feeds", &perf::Latency::wait},
     {"engine", "the engine's own time", &perf::Latency::engine}}};

inline const engine::Words<perf::BenchPath> path_words{{"memory", perf::BenchPath::memory},
                                                       {"shm", perf::BenchPath::shm},
                                                       {"udp", perf::BenchPath::udp},
                                                       {"xdp", perf::BenchPath::xdp}};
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

struct BenchReport {
  const perf::BenchOptions* options;
  const perf::BenchResult* result;
  const JobSettings* capture;
  std::optional<Baseline> baseline{};
  /// Ascending, with the main one. Empty unless several counts of ports were measured.
  std::vector<perf::BenchResult> by_ports{};

  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string dispatch() const;
  /// The load and the engine's settings. Runs with the same can be compared.
  [[nodiscard]] std::string setup() const;
  /// The processor and the CPUs.
  [[nodiscard]] std::string place() const;
  /// Where it ran, what was checked, and what makes the figures doubtful.
  [[nodiscard]] std::vector<std::string> remarks() const;
  /// One for each part of the latency at the main rate, and for the baseline.
  [[nodiscard]] std::vector<TextRows> percentile_tables() const;
  [[nodiscard]] TextRows rate_table() const;
  [[nodiscard]] TextRows ports_table() const;
  /// The first so many contenders are in that table, since queues in memory say nothing of a wire.
  [[nodiscard]] std::size_t contenders_by_ports() const;
  /// The floor under sockets has another name for each way of reading them.
  [[nodiscard]] std::string name_by_ports(std::size_t contender) const;
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::string show_rate(double rate);
[[nodiscard]] std::string show_nanoseconds(double nanoseconds);
[[nodiscard]] std::string show_quantile(const Histogram& histogram, double share);

}  // namespace tapeline::cli
