#include "feeds/outputs/parquet/record_columns.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/input/row_cells.hpp"
#include "feeds/io/values/number.hpp"
#include "feeds/outputs/tables/spelling.hpp"
#include "feeds/outputs/tables/trade_cells.hpp"

namespace tapeline::feeds::parquet {
namespace {

Field field_for(const Column& column, std::string name, ParquetStyle style) {
  if (column.type == Column::Type::time) {
    return {.name = std::move(name), .type = CellType::time, .is_naive = style.naive_times};
  }
  if (column.type != Column::Type::number) {
    return {std::move(name)};
  }
  const CellType type = type_of_column(column.name);
  if (type != CellType::price && type != CellType::size) {
    return {std::move(name), CellType::count};
  }
  return {.name = std::move(name), .type = type, .is_float = style.floats};
}

bool empty_is_null(const Column& column) noexcept {
  return column.type != Column::Type::as_typed && !may_be_empty(column.name);
}

template <std::int64_t scale>
[[gnu::noinline]] std::int64_t float_bits_of(std::int64_t units) {
  return std::bit_cast<std::int64_t>(nearest_double<scale>(units));
}

template <std::int64_t scale>
std::int64_t amount_of(std::int64_t units, bool as_float) {
  return as_float ? float_bits_of<scale>(units) : units;
}

/// A record's names by their numbers, so that their texts need not be looked up.
struct NumberedNames {
  struct Part {
    std::uint32_t instrument;
    std::string_view Instrument::* text;
  };

  explicit NumberedNames(const Trade& record) noexcept
      : instrument(record.instrument), conditions(record.conditions) {}

  [[nodiscard]] Part venue() const noexcept { return {instrument, &Instrument::venue}; }
  [[nodiscard]] Part symbol() const noexcept { return {instrument, &Instrument::symbol}; }

  std::uint32_t instrument;
  std::uint16_t conditions;
};

}  // namespace

/// For give_cells(): adds each value to the next column.
struct RecordColumns::Cells {
  void time(std::int64_t value, bool is_known) { number(value, is_known); }
  template <std::int64_t scale>
  void decimal(std::int64_t units, bool is_known) {
    number(amount_of<scale>(units, floats), is_known);
  }
  void count(std::uint64_t value, bool is_known) {
    number(static_cast<std::int64_t>(value), is_known);
  }
  void instrument(const NumberedNames& own) {
    spelled(own.venue());
    spelled(own.symbol());
  }
  void spelled(NumberedNames::Part part) {
    numbered(part.instrument, [&] { return names->instrument(part.instrument).*part.text; });
  }
  void spelled(std::uint16_t conditions) {
    numbered(conditions, [&] { return names->conditions(conditions); });
  }
  template <const auto& words>
  void one_of(std::size_t index) {
    numbered(index, [&] { return words[index]; });
  }
  void word(std::string_view text) { column++->indices.push_back(codes++->code_of(text)); }

  void number(std::int64_t value, bool is_known) {
    column++->add_number(value, is_known);
    ++codes;
  }
  void numbered(std::size_t name, const auto& text_of) {
    column++->indices.push_back(codes++->code_of(name, text_of));
  }

  ColumnValues* column;
  NameCodes* codes;
  const NameTable* names;
  bool floats;
};

RecordColumns::RecordColumns(const RecordSchema& schema, ParquetStyle style)
    : names_(schema.names),
      has_quotes_(schema.kinds.prevailing),
      floats_(style.floats),
      columns_(columns_of(schema)) {
  std::vector<std::string> names = distinct_names(columns_, /*ignores_case=*/false);
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    fields_.push_back(field_for(columns_[index], std::move(names[index]), style));
  }
  codes_.resize(names_ != nullptr ? fields_.size() : 0);
  if (schema.source_column) {
    std::ranges::transform(schema.inputs, std::back_inserter(sources_), as_utf8);
  }
  begin_group();
}

RowGroup& RecordColumns::end_group() {
  for (std::size_t index = 0; has_codes_ && index < fields_.size(); ++index) {
    if (fields_[index].type == CellType::text) {
      codes_[index].index(group_.columns[index], empty_is_null(columns_[index]));
    }
  }
  has_codes_ = false;
  return group_;
}

void RecordColumns::begin_group() {
  group_.columns.resize(fields_.size());
  group_.clear();
  // Growing would touch twice the memory. A table's rows may have too many columns for this.
  for (std::size_t index = 0; index < codes_.size(); ++index) {
    ColumnValues& column = group_.columns[index];
    fields_[index].type == CellType::text ? column.indices.reserve(RowGroup::most_rows)
                                          : column.numbers.reserve(RowGroup::most_rows);
  }
}

[[gnu::flatten]] void RecordColumns::add(Trades trades, const Trade& prevailing) {
  const NamedRecord<NumberedNames> quote{prevailing, NumberedNames(prevailing)};
  for (const Item<Trade>& item : trades) {
    const Trade record = item.value;
    Cells cells{group_.columns.data(), codes_.data(), names_, floats_};
    give_cells(record, NumberedNames(record), has_quotes_ ? &quote : nullptr, cells);
    if (!sources_.empty()) {
      cells.numbered(record.instrument, [&]() -> std::string_view {
        return sources_[names_->instrument(record.instrument).input];
      });
    }
  }
  group_.rows += trades.size();
  has_codes_ = true;
}

void RecordColumns::add(const Row& row) {
  std::string_view text = row.text();
  const std::size_t own = fields_.size() - (sources_.empty() ? 0 : 1);
  for (std::size_t index = 0; index < own; ++index) {
    add_cell(index, take_cell(text, columns_[index].type, unquoted_), row);
  }
  if (!sources_.empty()) {
    group_.columns.back().add_text(sources_[row.input]);
  }
  ++group_.rows;
}

void RecordColumns::add_cell(std::size_t index, std::string_view cell, const Row& row) {
  const Field& field = fields_[index];
  ColumnValues& column = group_.columns[index];
  if (field.type == CellType::time) {
    column.numbers.push_back(row.key);
  } else if (cell.empty() && empty_is_null(columns_[index])) {
    column.add_null();
  } else if (field.type == CellType::text) {
    column.add_text(cell);
  } else {
    const Parsed units =
        parse_scaled(cell, field.type == CellType::count ? 0 : field.places(), DecimalMark::point);
    if (!units.ok()) {
      throw std::logic_error("a number in the column '" + field.name + "' does not fit its type");
    }
    column.numbers.push_back(field.type == CellType::price
                                 ? amount_of<Trade::price_scale>(units.value, field.is_float)
                                 : amount_of<Trade::size_scale>(units.value, field.is_float));
  }
}

}  // namespace tapeline::feeds::parquet
