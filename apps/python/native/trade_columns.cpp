#include "trade_columns.hpp"

#include <algorithm>
#include <utility>

#include <tapeline/feeds/cells.hpp>

namespace tapeline::python {
namespace {

using feeds::CellType;

struct Names {
  Names(const Trade& record, const NameTable& table) noexcept
      : instrument(&table.instrument(record.instrument)),
        conditions(table.conditions(record.conditions)) {}

  [[nodiscard]] std::string_view venue() const noexcept { return instrument->venue; }
  [[nodiscard]] std::string_view symbol() const noexcept { return instrument->symbol; }

  const Instrument* instrument;
  std::string_view conditions;
};

std::vector<std::string_view> names_of(const TradeStyle& style) {
  const std::span<const std::string_view> own = feeds::column_names(style.kinds);
  std::vector<std::string_view> names(own.begin(), own.end());
  if (style.sources) {
    names.emplace_back("source");
  }
  return names;
}

}  // namespace

/// For give_cells(): adds each value to the next column of its type.
struct TradeColumns::Cells {
  void time(std::int64_t value, bool is_known) { to->times_[times++].add_if(is_known, value); }
  template <std::int64_t Scale>
  void decimal(std::int64_t units, bool is_known) {
    if (to->floats_.empty()) {
      to->decimals_[amounts++].add_if(is_known, {units, units < 0 ? -1 : 0});
    } else {
      to->floats_[amounts++].add_if(is_known, feeds::nearest_double<Scale>(units));
    }
  }
  void count(std::uint64_t value, bool is_known) { to->counts_[counts++].add_if(is_known, value); }
  void word(std::string_view text) {
    Text& column = to->texts_[texts++];
    column.values.add_if(column.may_be_empty || !text.empty(), text);
    to->text_size_ = std::max(to->text_size_, column.values.text_size());
  }
  void spelled(std::string_view text) { word(text); }
  template <const auto& words>
  void one_of(std::size_t index) {
    word(words[index]);
  }
  void instrument(const Names& names) {
    word(names.venue());
    word(names.symbol());
  }

  TradeColumns* to;
  std::size_t times = 0;
  std::size_t texts = 0;
  std::size_t amounts = 0;
  std::size_t counts = 0;
};

TradeColumns::TradeColumns(const TradeStyle& style, std::size_t expected_rows) : style_(&style) {
  for (const std::string_view name : names_of(style)) {
    const CellType type = feeds::type_of_column(name);
    if (type == CellType::time) {
      times_.emplace_back(expected_rows);
    } else if (type == CellType::text) {
      texts_.push_back({decltype(Text::values)(expected_rows), feeds::may_be_empty(name)});
    } else if (type == CellType::count) {
      counts_.emplace_back(expected_rows);
    } else if (style.floats) {
      floats_.emplace_back(expected_rows);
    } else {
      decimals_.emplace_back(expected_rows);
    }
  }
}

Schema TradeColumns::schema_of(const TradeStyle& style) {
  const ColumnType amount =
      style.floats ? column_type<double>() : ColumnType{"decimal", Storage::signed_integer, 16};
  // By CellType.
  const std::array types{ColumnType{"timestamp", Storage::signed_integer, 8},
                         ColumnType{"string", Storage::text, 4}, amount, amount,
                         column_type<std::uint64_t>()};
  Schema schema;
  for (const std::string_view name : names_of(style)) {
    schema.push_back(
        {std::string(name), types.at(static_cast<std::size_t>(feeds::type_of_column(name)))});
  }
  return schema;
}

void TradeColumns::add(const Trade& record, const Trade& prevailing, const NameTable& names) {
  Cells cells{this};
  const Names own(record, names);
  if (style_->kinds.prevailing) {
    const feeds::NamedRecord<Names> quote{prevailing, {prevailing, names}};
    feeds::give_cells(record, own, &quote, cells);
  } else {
    feeds::give_cells(record, own, nullptr, cells);
  }
  if (style_->sources) {
    cells.word((*style_->sources)[own.instrument->input]);
  }
  ++rows_;
}

RowBatch TradeColumns::finish() && {
  RowBatch batch{rows_};
  Cells next{this};
  for (const std::string_view name : names_of(*style_)) {
    const CellType type = feeds::type_of_column(name);
    if (type == CellType::time) {
      batch.columns.push_back(std::move(times_[next.times++]).finish());
    } else if (type == CellType::text) {
      batch.columns.push_back(std::move(texts_[next.texts++].values).finish());
    } else if (type == CellType::count) {
      batch.columns.push_back(std::move(counts_[next.counts++]).finish());
    } else {
      batch.columns.push_back(style_->floats ? std::move(floats_[next.amounts++]).finish()
                                             : std::move(decimals_[next.amounts++]).finish());
    }
  }
  return batch;
}

}  // namespace tapeline::python
