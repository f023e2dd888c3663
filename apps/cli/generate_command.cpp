#include "generate_command.hpp"

#include <stdexcept>

#include <fmt/format.h>

#include <tapeline/feeds/errors.hpp>

#include "messages.hpp"
#include "progress_bar.hpp"

namespace tapeline::cli {

market::Generated generate(const market::MarketOptions& market,
                           const std::filesystem::path& directory) {
  std::atomic<std::uint64_t> done{0};
  Progress progress;
  const Progress::Stage stage(progress, [&] {
    return Progress::Reading{"generating", done.load(std::memory_order_relaxed), market.events,
                             true};
  });
  const ProgressBar bar(progress);
  try {
    return market::generate(market, directory, &done);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

ExitCode run(const GenerateCommand& command) {
  if (command.directory.value_or("").empty()) {
    throw UsageError("name a directory, as in: tapeline generate -o market.");
  }
  const market::Generated made = cli::generate(command.market, *command.directory);
  for (const market::GeneratedFile& file : made.files) {
    say(fmt::format("wrote {} ({} bytes)",
                    (std::filesystem::path(*command.directory) / file.name).string(), file.bytes));
  }
  say(fmt::format(
      "trades {}, messages {}, packets {}; lost packets {}, messages lost on both lines {}",
      made.trades, made.messages, made.packets, made.lost_packets, made.lost_messages));
  if (!made.merge_inputs.empty()) {
    say(fmt::format("in that directory, try: tapeline merge {} -o tape.csv",
                    fmt::join(made.merge_inputs, " ")));
  }
  return ExitCode::done;
}

}  // namespace tapeline::cli
