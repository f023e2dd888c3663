#include "feeds/outputs/tables/trade_cells.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "feeds/io/bytes/utf8.hpp"
#include "feeds/outputs/tables/numerals.hpp"

namespace tapeline::feeds {
namespace {

Column::Type column_type(CellType type) noexcept {
  if (type == CellType::time) {
    return Column::Type::time;
  }
  return type == CellType::text ? Column::Type::text : Column::Type::number;
}

std::vector<Column> typed_columns(Kinds kinds) {
  std::vector<Column> columns;
  for (const std::string_view name : column_names(kinds)) {
    columns.push_back({std::string(name), column_type(type_of_column(name))});
  }
  return columns;
}

}  // namespace

std::vector<Column> columns_of(const RecordSchema& schema) {
  std::vector<Column> columns =
      schema.names != nullptr ? typed_columns(schema.kinds) : schema.columns;
  // Inputs with no columns have no records to name the source of.
  if (schema.source_column && !columns.empty()) {
    columns.push_back({*schema.source_column, Column::Type::text});
  }
  return columns;
}

std::string price_text(std::int64_t price) {
  std::array<char, 2 * numeral_room> digits{};
  return {digits.data(), put_decimal<Trade::price_scale>(digits.data(), price)};
}

std::string size_text(std::int64_t size) {
  std::array<char, 2 * numeral_room> digits{};
  return {digits.data(), put_decimal<Trade::size_scale>(digits.data(), size)};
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

}  // namespace tapeline::feeds
