#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <tapeline/perf/market.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

struct GenerateCommand {
  market::MarketOptions market;
  std::optional<std::string> directory;
};

/// market::generate(), with a progress bar. Bad options throw UsageError.
market::Generated generate(const market::MarketOptions& market,
                           const std::filesystem::path& directory);

[[nodiscard]] ExitCode run(const GenerateCommand& command);

}  // namespace tapeline::cli
