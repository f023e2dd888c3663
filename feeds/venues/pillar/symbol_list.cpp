#include "feeds/venues/pillar/symbol_list.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/table/csv_record.hpp"

namespace tapeline::feeds::pillar {
namespace {

struct FieldName {
  std::string_view letters;
  std::size_t field;
};

constexpr std::array<FieldName, 10> field_names{{{"symbol", SymbolField::symbol},
                                                 {"nysesymbol", SymbolField::symbol},
                                                 {"symbolindex", SymbolField::index},
                                                 {"symbolindexnumber", SymbolField::index},
                                                 {"index", SymbolField::index},
                                                 {"pricescalecode", SymbolField::price_scale},
                                                 {"pricescale", SymbolField::price_scale},
                                                 {"systemid", SymbolField::partition},
                                                 {"nysesystemid", SymbolField::partition},
                                                 {"nysemarket", SymbolField::market}}};

}  // namespace

std::optional<std::size_t> symbol_field_named(std::string_view name) {
  std::string letters;
  for (const char letter : trimmed(name)) {
    if (letter != ' ' && letter != '_' && letter != '-') {
      letters += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
  }
  const auto* const found = std::ranges::find(field_names, letters, &FieldName::letters);
  return found != field_names.end() ? std::optional(found->field) : std::nullopt;
}

std::string_view without_byte_order_mark(std::string_view text) noexcept {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

void SymbolList::add(const SymbolEntry& entry, std::uint64_t line) {
  const std::uint32_t index = number_in(entry[SymbolField::index], "symbol index",
                                        std::numeric_limits<std::uint32_t>::max(), line);
  Mapping mapping{std::string(trimmed(entry[SymbolField::symbol]))};
  if (mapping.symbol.empty()) {
    refuse(line, "the symbol is missing");
  }
  mapping.price_scale = static_cast<std::uint8_t>(
      number_in(entry[SymbolField::price_scale], "price scale code", finest_price_scale, line));
  if (!trimmed(entry[SymbolField::partition]).empty()) {
    mapping.partition =
        static_cast<std::uint8_t>(number_in(entry[SymbolField::partition], "system ID", 255, line));
  }
  mapping.market = market_lettered(trimmed(entry[SymbolField::market]));

  const Mapping& first = mappings_.try_emplace(index, mapping).first->second;
  const std::uint64_t first_line = first_lines_.try_emplace(index, line).first->second;
  if (first.symbol != mapping.symbol || first.price_scale != mapping.price_scale ||
      first.partition != mapping.partition) {
    const auto meaning = [](const Mapping& one) {
      return fmt::format("{} (price scale {}, system ID {})", excerpt(one.symbol), one.price_scale,
                         one.partition ? std::to_string(*one.partition) : "none");
    };
    throw line_error(name_, line,
                     fmt::format("symbol index {} is {} here, but {} on line {}. Use the file of "
                                 "one market and one day.",
                                 index, meaning(mapping), meaning(first), first_line));
  }
}

void SymbolList::refuse(std::uint64_t line, std::string_view cause) const {
  throw line_error(
      name_, line,
      fmt::format("{}. Correct it, or give symbol_map= the symbol file as NYSE published it.",
                  cause));
}

std::map<std::uint32_t, Mapping> SymbolList::mappings() && {
  if (mappings_.empty()) {
    throw FeedError(
        name_, "it holds no symbols. Give symbol_map= NYSE's daily symbol file, as text or XML.");
  }
  return std::move(mappings_);
}

std::uint32_t SymbolList::number_in(std::string_view text, std::string_view what,
                                    std::uint32_t most, std::uint64_t line) const {
  text = trimmed(text);
  if (text.empty()) {
    refuse(line, fmt::format("the {} is missing", what));
  }
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  // A program that took the column for real numbers saves 4 as 4.0.
  const std::string_view rest(end, text.end());
  const bool is_whole = rest.empty() || (rest.starts_with('.') &&
                                         rest.find_first_not_of('0', 1) == std::string_view::npos);
  if (error != std::errc{} || !is_whole || number > most) {
    refuse(line,
           fmt::format("the {} is {}, not a whole number from 0 to {}", what, excerpt(text), most));
  }
  return number;
}

}  // namespace tapeline::feeds::pillar
