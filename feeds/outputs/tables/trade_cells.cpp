#include "feeds/outputs/tables/trade_cells.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "feeds/io/bytes/utf8.hpp"

namespace tapeline::feeds {
namespace {

std::vector<Column> typed_trade_columns() {
  using enum Column::Type;
  constexpr std::array types{time, time, text,   text,   number, number,
                             text, text, number, number, text,   text};
  static_assert(types.size() == trade_columns.size());
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (std::size_t index = 0; index < types.size(); ++index) {
    columns.push_back({std::string(trade_columns[index]), types[index]});
  }
  return columns;
}

/// By a set of flags, one to a bit.
using FlagTexts = std::array<std::string, std::size_t{1} << flag_words.size()>;

FlagTexts all_flag_texts() {
  FlagTexts texts;
  for (std::size_t set = 0; set < texts.size(); ++set) {
    for (std::size_t flag = 0; flag < flag_words.size(); ++flag) {
      if (((set >> flag) & 1U) != 0) {
        texts[set].append(texts[set].empty() ? "" : "|").append(flag_words[flag]);
      }
    }
  }
  return texts;
}

}  // namespace

std::vector<Column> columns_of(const RecordSchema& schema) {
  std::vector<Column> columns = schema.names != nullptr ? typed_trade_columns() : schema.columns;
  // Inputs with no columns have no records to name the source of.
  if (schema.source_column && !columns.empty()) {
    columns.push_back({*schema.source_column, Column::Type::text});
  }
  return columns;
}

NameSpeller::NameSpeller(const NameTable& names, Spell spell, std::string between)
    : names_(&names), spell_(std::move(spell)), between_(std::move(between)) {}

void NameSpeller::learn(const Trade& trade) {
  instruments_.resize(std::max(instruments_.size(), std::size_t{trade.instrument} + 1));
  conditions_.resize(std::max(conditions_.size(), std::size_t{trade.conditions} + 1));
  if (Spelled& instrument = instruments_[trade.instrument]; !instrument.is_known) {
    const Instrument& named = names_->instrument(trade.instrument);
    const std::string venue = spell_(as_utf8(named.venue));
    instrument = keep(venue + between_ + spell_(as_utf8(named.symbol)));
    instrument.venue_size = static_cast<std::uint32_t>(venue.size());
    instrument.input = named.input & 0x7fff'ffffU;
  }
  if (Spelled& conditions = conditions_[trade.conditions]; !conditions.is_known) {
    conditions = keep(spell_(as_utf8(names_->conditions(trade.conditions))));
  }
}

NameSpeller::Spelled NameSpeller::keep(std::string_view text) {
  static_assert(NameTable::max_text <= std::numeric_limits<std::uint32_t>::max() / 16,
                "an escape makes a byte several");
  texts_ += text;
  return {.offset = static_cast<std::uint32_t>(texts_.size() - text.size()),
          .size = static_cast<std::uint32_t>(text.size()),
          .is_known = true};
}

std::string_view flags_text(const Trade& trade) noexcept {
  static const FlagTexts texts = all_flag_texts();
  std::size_t set = 0;
  for (std::size_t flag = 0; flag < flag_words.size(); ++flag) {
    set |= (trade.has(static_cast<TradeFlag>(flag)) ? std::size_t{1} : 0) << flag;
  }
  return texts[set];
}

}  // namespace tapeline::feeds
