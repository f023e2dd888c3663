#include "market_flags.hpp"

#include <charconv>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

namespace tapeline::cli {
namespace {

/// Takes the number at the front of `text`.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  return error == std::errc{} ? std::optional(number) : std::nullopt;
}

std::uint64_t parse_amount(std::string_view flag, std::string_view text) {
  std::string_view suffix = text;
  const std::optional<std::uint64_t> digits = take_number<std::uint64_t>(suffix);
  const std::map<std::string_view, std::uint64_t> scales{
      {"", 1}, {"k", 1000}, {"K", 1000}, {"M", 1'000'000}, {"G", 1'000'000'000}};
  std::uint64_t amount = 0;
  if (!digits || !scales.contains(suffix) ||
      __builtin_mul_overflow(*digits, scales.at(suffix), &amount)) {
    throw UsageError(
        fmt::format("{}: '{}' is not a whole number such as 2500, 200k or 5M.", flag, text));
  }
  return amount;
}

template <class Choice>
auto set_of(const std::vector<std::pair<std::string_view, Choice>>& choices) {
  return [choices](std::string_view flag, std::string_view text) {
    std::set<Choice> chosen;
    for (const std::string& word : engine::parse_list(flag, text)) {
      chosen.insert(engine::parse_choice(flag, word, choices));
    }
    return chosen;
  };
}

void add_size_flags(const Flags& flags, market::MarketOptions& market) {
  flags.parsed("--seed", "N", "The same seed gives the same bytes (default: 1)", market.seed,
               parse_amount);
  flags.parsed("--events", "N",
               fmt::format("Orders and trades over all venues (default: {})", market.events),
               market.events, parse_amount);
}

}  // namespace

void add_generate_flags(const Flags& flags, GenerateCommand& command) {
  using market::Format;
  using market::Venue;
  market::MarketOptions& market = command.market;
  flags.text("-o,--output", "DIR", "Where to write the files (required)", command.directory);
  add_size_flags(flags, market);
  flags.parsed("--symbols", "N", fmt::format("How many shares (default: {})", market.symbols),
               market.symbols, parse_amount);
  flags.parsed("--live-orders", "N",
               fmt::format("Resting orders on each equity venue (default: {})", market.live_orders),
               market.live_orders, parse_amount);
  flags.parsed("--loss", "SHARE", "Of the packets of each line, as in 5% (default: 0)", market.loss,
               engine::parse_share);
  flags.toggle("--recoverable", "Never lose a message on both lines", market.recoverable_loss);
  flags.parsed("--date", "DATE", "The trading day (default: 2026-03-09)", market.date,
               engine::parse_day);
  const auto venues = market::named_venues();
  flags.parsed("--venues", "A,B",
               fmt::format("all, or some of {} (default: nyse,psx,phlx)",
                           fmt::join(std::views::keys(venues), ", ")),
               market.venues, [venues](std::string_view flag, std::string_view text) {
                 const auto all = std::views::values(venues);
                 return text == "all" ? std::set<Venue>(all.begin(), all.end())
                                      : set_of<Venue>(venues)(flag, text);
               });
  flags.parsed("--formats", "A,B",
               "Of captures, day-file, tables and quotes (default: all but quotes)", market.formats,
               set_of<Format>({{"captures", Format::captures},
                               {"day-file", Format::day_file},
                               {"tables", Format::tables},
                               {"quotes", Format::quotes}}));
}

void add_demo_flags(const Flags& flags, DemoCommand& command) {
  flags.text("-o,--output", "DIR", "Keep the files here (default: they are removed)",
             command.directory);
  add_size_flags(flags, command.market);
}

}  // namespace tapeline::cli
