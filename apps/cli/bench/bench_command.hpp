#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/perf/bench.hpp>

#include "exit_code.hpp"
#include "flags.hpp"

namespace tapeline::cli {

struct BenchCommand {
  /// What --fail-above asks of Tapeline at the main rate.
  struct Bound {
    std::string part;
    std::string percentile;
    std::chrono::nanoseconds most{};
  };

  perf::BenchOptions options;
  /// These become options once all the flags are known.
  std::vector<std::size_t> ports;  ///< The first is the main one.
  std::optional<DispatchStyle> dispatch;
  std::optional<std::size_t> width;
  std::vector<unsigned> cpus;
  bool hold_is_off = false;
  JobSettings capture;

  bool json = false;
  std::optional<std::string> html;
  std::optional<std::string> svg;
  std::optional<std::string> hgrm;
  std::optional<std::string> compare;
  std::vector<std::string> bounds;
};

void add_bench_flags(const Flags& flags, BenchCommand& command);
/// These two throw UsageError. The first reads the capture, if there is one.
[[nodiscard]] perf::BenchOptions options_of(const BenchCommand& command);
[[nodiscard]] std::vector<BenchCommand::Bound> bounds_of(const BenchCommand& command);

[[nodiscard]] ExitCode run(const BenchCommand& command);

}  // namespace tapeline::cli
