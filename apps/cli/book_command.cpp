#include "book_command.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <tapeline/engine/ladders.hpp>
#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/words.hpp>
#include <tapeline/perf/text.hpp>

#include "merge_flags.hpp"
#include "messages.hpp"
#include "progress_bar.hpp"

namespace tapeline::cli {
namespace {

/// Prices that stand in a column all have as many decimals as the finest needs.
std::size_t decimals_of(const engine::Ladder& ladder) {
  std::size_t most = 2;
  for (const auto* const side : {&ladder.bids, &ladder.asks}) {
    for (const PriceLevel& level : *side) {
      const std::string price = feeds::price_text(level.price);
      most = std::max(most, price.size() - std::min(price.find('.'), price.size() - 1) - 1);
    }
  }
  return most;
}

std::string padded_price(std::int64_t price, std::size_t decimals) {
  std::string text = feeds::price_text(price);
  text += text.find('.') == std::string::npos ? "." : "";
  text.resize(text.find('.') + 1 + decimals, '0');
  return text;
}

std::string text_of(engine::Ladder ladder, const BookCommand& command) {
  const std::string title =
      fmt::format("{} on {}, last changed at {}{}{}", command.job.symbols.front(), ladder.venue,
                  feeds::iso_time(ladder.ts_event), ladder.is_halted ? "; halted" : "",
                  ladder.is_stale ? "; stale, so it may be wrong" : "");
  ladder.bids.resize(std::min(ladder.bids.size(), command.levels));
  ladder.asks.resize(std::min(ladder.asks.size(), command.levels));
  const std::size_t decimals = decimals_of(ladder);
  perf::TextRows rows{{"", "bid size", "price", "ask size"}};
  for (const PriceLevel& ask : std::views::reverse(ladder.asks)) {
    rows.push_back({"", "", padded_price(ask.price, decimals), feeds::size_text(ask.size)});
  }
  for (const PriceLevel& bid : ladder.bids) {
    rows.push_back({"", feeds::size_text(bid.size), padded_price(bid.price, decimals)});
  }
  return perf::in_columns({{title}}) +
         (rows.size() > 1 ? perf::in_columns(rows) : "  The book is empty.\n");
}

}  // namespace

void add_book_flags(const Flags& flags, BookCommand& command) {
  JobSettings& job = command.job;
  flags.value("--symbol", "SYMBOL", "Whose book",
              [&job](const std::string& symbol) { job.symbols = {symbol}; });
  flags.text("--at", "TIME",
             "As the events before it left it: 10:00, 2026-03-09T10:00 (default: at the end)",
             job.to);
  flags.parsed("--levels", "N", "How many of each side (default: 10)", command.levels,
               engine::parse_count);
  flags.text("--tz", "ZONE", "The zone of that time (default: the first input's)", job.zone);
  flags.toggle("--allow-loss", "Exit 0, not 3, when something was lost", command.allow_loss);
  add_input_flags(flags, job);
}

ExitCode run(const BookCommand& command) {
  if (command.job.symbols.empty()) {
    throw UsageError("book shows one symbol. Name it, as in --symbol IBM.");
  }
  const Wording wording = [](std::string_view option, std::string_view value) {
    return as_flag(option == "to" ? "at" : option, value);
  };
  const engine::Ladders ladders = [&] {
    Progress progress;
    const ProgressBar bar(progress);
    try {
      return engine::ladders_of(command.job, progress);
    } catch (const UsageError& error) {
      throw UsageError(error.diagnostic().text(wording));
    }
  }();
  if (ladders.venues.empty()) {
    tell(ladders.report.losses, wording);
    throw std::runtime_error(fmt::format(
        "no input has an order or a quote for {}{}. Check the symbol, the time, and that the feed "
        "has more than trades.",
        feeds::excerpt(command.job.symbols.front()), command.job.to ? " before that time" : ""));
  }
  tell(ladders.report.notes, wording);
  tell(ladders.report.losses, wording);
  std::string text;
  for (const engine::Ladder& ladder : ladders.venues) {
    text += (text.empty() ? "" : "\n") + text_of(ladder, command);
  }
  print(text);
  return ladders.report.losses.empty() || command.allow_loss ? ExitCode::done : ExitCode::lost;
}

}  // namespace tapeline::cli
