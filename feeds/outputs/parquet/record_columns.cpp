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

template <std::int64_t scale>
std::int64_t amount_of(std::int64_t units, bool as_float) {
  return as_float ? std::bit_cast<std::int64_t>(nearest_double<scale>(units)) : units;
}

/// A record's names by their numbers, whose texts are needed only once in a row group.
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
  // In Notes::by_number. An index into the dictionary follows these.
  static constexpr std::uint32_t unseen = 0;
  static constexpr std::uint32_t null = 1;
  static constexpr std::uint32_t first_index = 2;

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
  void word(std::string_view text) {
    if (text.empty() && !notes->empty_is_null) {
      numbered(0, [] { return std::string_view(); });
    } else {
      add(code_of(text, *column, *notes));
    }
  }

  void number(std::int64_t value, bool is_known) {
    column++->add_number(value, is_known);
    ++notes;
  }
  [[gnu::always_inline]] void numbered(std::size_t name, const auto& text_of) {
    std::vector<std::uint32_t>& codes = notes->by_number;
    if (name >= codes.size() || codes[name] == unseen) [[unlikely]] {
      codes.resize(std::max(codes.size(), name + 1));
      codes[name] = code_of(text_of(), *column, *notes);
    }
    add(codes[name]);
  }
  [[gnu::always_inline]] void add(std::uint32_t code) {
    code == null ? column->add_null() : column->indices.push_back(code - first_index);
    ++column;
    ++notes;
  }

  [[gnu::noinline]] static std::uint32_t code_of(std::string_view text, ColumnValues& values,
                                                 const Notes& about) {
    if (text.empty() && about.empty_is_null) {
      return null;
    }
    return first_index +
           (is_utf8(text) ? values.texts.index_of(text) : values.texts.index_of(as_utf8(text)));
  }

  ColumnValues* column;
  Notes* notes;
  const NameTable* names;
  bool floats;
};

RecordColumns::RecordColumns(const RecordSchema& schema, ParquetStyle style)
    : names_(schema.names), has_quotes_(schema.kinds.prevailing), floats_(style.floats) {
  const std::vector<Column> columns = columns_of(schema);
  std::vector<std::string> names = distinct_names(columns, /*ignores_case=*/false);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const Column& column = columns[index];
    fields_.push_back(field_for(column, std::move(names[index]), style));
    notes_.push_back(
        {column.type, column.type != Column::Type::as_typed && !may_be_empty(column.name)});
  }
  if (schema.source_column) {
    std::ranges::transform(schema.inputs, std::back_inserter(sources_), as_utf8);
  }
  begin_group();
}

void RecordColumns::begin_group() {
  group_.columns.resize(fields_.size());
  group_.clear();
  for (Notes& notes : notes_) {
    std::ranges::fill(notes.by_number, Cells::unseen);
  }
}

void RecordColumns::add(Trades trades, const Trade& prevailing) {
  const NamedRecord<NumberedNames> quote{prevailing, NumberedNames(prevailing)};
  for (const Item<Trade>& item : trades) {
    const Trade record = item.value;
    Cells cells{group_.columns.data(), notes_.data(), names_, floats_};
    give_cells(record, NumberedNames(record), has_quotes_ ? &quote : nullptr, cells);
    if (!sources_.empty()) {
      cells.numbered(record.instrument, [&]() -> std::string_view {
        return sources_[names_->instrument(record.instrument).input];
      });
    }
  }
  group_.rows += trades.size();
}

void RecordColumns::add(const Row& row) {
  std::string_view text = row.text();
  const std::size_t own = fields_.size() - (sources_.empty() ? 0 : 1);
  for (std::size_t index = 0; index < own; ++index) {
    add_cell(index, take_cell(text, notes_[index].row_type, unquoted_), row);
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
  } else if (cell.empty() && notes_[index].empty_is_null) {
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
