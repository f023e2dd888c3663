#pragma once

#include <optional>
#include <string>

#include <tapeline/perf/market.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

struct DemoCommand {
  /// Each line loses packets, and the other makes up for them.
  market::MarketOptions market{
      .events = 1'000'000,
      .loss = 0.02,
      .recoverable_loss = true,
      .formats = {market::Format::captures, market::Format::tables, market::Format::quotes}};
  std::optional<std::string> directory;
};

/// Generates a market, merges its captures, and fails unless that gives the true tape.
[[nodiscard]] ExitCode run(const DemoCommand& command);

}  // namespace tapeline::cli
