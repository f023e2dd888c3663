// How a TradeReader finds its columns.

#include <algorithm>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/trades/trade_reader.hpp>

#include "columns/time_place.hpp"
#include "columns/value_shapes.hpp"
#include "columns/vocabulary.hpp"
#include "trades/trade_details.hpp"

namespace tapeline::feeds {
namespace {

std::optional<std::size_t> only_column_for(const TableHead& head, Role role) {
  const std::vector<std::size_t> columns = columns_for(head, role);
  return columns.size() == 1 ? std::optional(columns.front()) : std::nullopt;
}

/// Unless asked for pretty prices, Databento writes them as integers, in units of 1e-9.
bool has_fixed_point_prices(const TableHead& head, std::size_t price) {
  return mostly(head.sample[price], [](const std::string& value) {
    return value.size() > 5 && value.find_first_not_of("-0123456789") == std::string::npos;
  });
}

void require_instants(TextTable& table, const TimeColumn& times) {
  const std::string column = excerpt(table.head().header.names[times.column()]);
  if (times.reader().kind() == TimeKind::time_of_day) {
    throw line_error(table.name(), table.head().first_row_line,
                     fmt::format("the column {} holds times of day, and a trade needs a date. Add "
                                 ",date=2026-03-09 or ,date=COLUMN to the input.",
                                 column));
  }
  if (times.reader().kind() == TimeKind::count) {
    table.note(
        fmt::format("the numbers in {} have no evident unit, and are read as nanoseconds "
                    "since 1970. For others, add ,unit=s|ms|us or ,date=DATE to the input.",
                    column));
  }
}

}  // namespace

TimeColumn event_times(TextTable& table) {
  return {table, find_time(table, "Add ,time=COLUMN to the input.")};
}

void TradeReader::find_columns() {
  TextTable& input = table();
  const TableHead& head = input.head();
  find_times();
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
  is_databento_ = head.header.has("rtype") && head.header.has("publisher_id");
  event_type_ = only_column_for(head, Role::event_type);
  if (is_databento_ && has_fixed_point_prices(head, amounts_.price)) {
    amounts_.price_places = 0;
    input.note("its prices are read as Databento's, in units of 1e-9.");
  }
  amounts_.size = find_column(head, Role::size, input.options().size, "size");
  if (!input.options().venue) {
    venue_ = only_column_for(head, Role::venue);
  }
  conditions_ = only_column_for(head, Role::conditions);
  find_details();
  note_unused_columns();
}

void TradeReader::find_times() {
  TextTable& input = table();
  const TableHead& head = input.head();
  require_instants(input, event_.emplace(event_times(input)));
  const std::optional<std::size_t> received = only_column_for(head, Role::received);
  if (received && (received != event_->column() || schema().needs_ts_recv)) {
    require_instants(input, received_.emplace(input, *received));
  } else if (schema().needs_ts_recv) {
    throw line_error(input.name(), head.header.line,
                     fmt::format("no column holds the receive time: {}. Call one ts_recv.",
                                 head.header.listed()));
  }
}

// A vendor's "flags" or "id" may be something else altogether, and is then not a trade's.
void TradeReader::find_details() {
  const TableHead& head = table().head();
  for (std::size_t which = 0; which < trade_details.size(); ++which) {
    const TradeDetail& detail = trade_details[which];
    const std::optional<std::size_t> column = only_column_for(head, detail.role);
    const auto is_sound = [&](const std::string& value) {
      Trade trade;
      return !value.empty() && detail.read(value, trade);
    };
    if (column && (std::ranges::all_of(head.sample[*column], &std::string::empty) ||
                   mostly(head.sample[*column], is_sound))) {
      details_.push_back({which, *column});
    }
  }
}

void TradeReader::note_unused_columns() {
  TextTable& input = table();
  std::vector<std::optional<std::size_t>> used{
      event_->column(),
      event_->date_column(),
      symbols_->column(),
      symbols_->suffix_column(),
      amounts_.price,
      amounts_.size,
      venue_,
      conditions_,
      received_ ? std::optional(received_->column()) : std::nullopt};
  for (const Detail& detail : details_) {
    used.emplace_back(detail.column);
  }
  std::vector<std::size_t> unused;
  for (std::size_t column = 0; column < input.head().header.names.size(); ++column) {
    if (std::ranges::count(used, column) == 0) {
      unused.push_back(column);
    }
  }
  if (!unused.empty()) {
    input.note(fmt::format("a trade has no place for {}. With --as rows, every column is kept.",
                           input.head().header.listed(unused)));
  }
  if (!symbols_->column()) {
    input.note("no column seems to be the symbol. If one is, add ,symbol=COLUMN to the input.");
  }
  if (!amounts_.size) {
    input.note("no column seems to be the size. If one is, add ,size=COLUMN to the input.");
  }
}

}  // namespace tapeline::feeds
