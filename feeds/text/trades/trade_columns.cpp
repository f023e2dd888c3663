// How a TradeReader finds its columns.

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/trades/row_kinds.hpp"
#include "feeds/text/trades/side_column.hpp"
#include "feeds/text/trades/trade_details.hpp"
#include "feeds/text/trades/trade_reader.hpp"

namespace tapeline::feeds {
namespace {

std::vector<std::size_t> present(std::initializer_list<std::optional<std::size_t>> columns) {
  std::vector<std::size_t> found;
  for (const std::optional<std::size_t> column : columns) {
    if (column) {
      found.push_back(*column);
    }
  }
  return found;
}

/// Unless asked for pretty prices, Databento writes them as integers, in units of 1e-9.
bool has_fixed_point_prices(const TableHead& head, std::size_t price) {
  return mostly(head.sample[price], [](const std::string& value) {
    return value.size() > 5 && value.find_first_not_of("-0123456789") == std::string::npos;
  });
}

/// A snapshot of the market has the quote, and the day's turnover and volume so far.
bool is_running_volume(const TableHead& head, std::size_t size) {
  return is_among(" volume vol ", folded(head.header.names[size])) && head.header.has("turnover") &&
         !columns_for(head, Role::quote).empty();
}

}  // namespace

void TradeReader::find_columns() {
  TextTable& input = table();
  const TableHead& head = input.head();
  is_own_ = is_own_table(head.header);
  kinds_ = std::make_unique<RowKinds>(input);
  times_.emplace(input, schema().needs_ts_recv, is_own_);
  symbols_.emplace(input, !schema().selection.symbols.empty());
  const std::optional<std::size_t> price =
      find_column(head, Role::price, input.options().price, "price");
  if (!price) {
    throw line_error(input.name(), head.header.line,
                     fmt::format("it is not clear which column could be the price: {}. Add "
                                 ",price=COLUMN to the input.",
                                 head.header.listed()));
  }
  amounts_.price = *price;
  const bool is_databento = head.header.has("rtype") && head.header.has("publisher_id");
  if (is_databento && !input.options().price_power &&
      has_fixed_point_prices(head, amounts_.price)) {
    amounts_.price_power = -9;
    input.note("its prices are read as Databento's, in units of 1e-9.");
  }
  amounts_.size = find_column(head, Role::size, input.options().size, "size");
  if (amounts_.size && !input.options().size && is_running_volume(head, *amounts_.size)) {
    input.note(fmt::format(
        "beside a turnover and a quote, {} is the day's running total, and no trade's size.",
        excerpt(head.header.names[*amounts_.size])));
    amounts_.size.reset();
  }
  if (!input.options().venue) {
    venue_ = only_column_for(head, Role::venue);
  }
  conditions_ = only_column_for(head, Role::conditions);
  sides_ = std::make_unique<SideColumn>(input);
  find_details();
  note_columns();
}

// A vendor's "flags" or "id" may be something else altogether, and is then not a trade's.
void TradeReader::find_details() {
  const TableHead& head = table().head();
  for (std::size_t which = 0; which < trade_details.size(); ++which) {
    const TradeDetail& detail = trade_details[which];
    const std::optional<std::size_t> column = only_column_for(head, detail.role);
    const auto is_sound = [&](const std::string& value) {
      Trade trade;
      return detail.read(value, trade);
    };
    if (column && suits(head.sample[*column], is_sound)) {
      details_.push_back({which, *column});
    }
  }
}

void TradeReader::note_columns() {
  TextTable& input = table();
  const Header& header = input.head().header;
  std::vector<bool> used(header.names.size());
  std::vector<std::string> sources;
  const auto add = [&](std::string_view field, const std::vector<std::size_t>& columns) {
    std::vector<std::string> names;
    for (const std::size_t column : columns) {
      used[column] = true;
      names.push_back(excerpt(header.names[column]));
    }
    if (!names.empty()) {
      sources.push_back(fmt::format("{} from {}", field, fmt::join(names, " and ")));
    }
  };
  add("ts_event", times_->event().columns());
  add("ts_recv", times_->received() ? times_->received()->columns() : present({}));
  add("venue", present({venue_}));
  add("symbol", present({symbols_->column(), symbols_->suffix_column()}));
  add("price", {amounts_.price});
  add("size", present({amounts_.size}));
  add(sides_->is_makers() ? "the maker's side" : "side", present({sides_->column()}));
  add("kind", kinds_->columns());
  for (const Detail& detail : details_) {
    add(trade_details[detail.which].field, {detail.column});
  }
  add("conditions", present({conditions_}));
  if (!is_own_) {
    input.note(fmt::format("its trades take {}.", fmt::join(sources, ", ")));
  }

  std::vector<std::size_t> unused;
  for (std::size_t column = 0; column < used.size(); ++column) {
    if (!used[column]) {
      unused.push_back(column);
    }
  }
  if (!unused.empty()) {
    input.note(fmt::format("a trade has no place for {}. With <<as=rows>>, every column is kept.",
                           header.listed(unused)));
  }
  if (!symbols_->column() && !input.options().instrument) {
    input.note(
        "no column seems to be the symbol. Add ,symbol=COLUMN or ,instrument=NAME to the input.");
  }
  if (!amounts_.size) {
    input.note("no column seems to be the size. If one is, add ,size=COLUMN to the input.");
  }
}

}  // namespace tapeline::feeds
