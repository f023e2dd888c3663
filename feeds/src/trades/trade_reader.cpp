#include <algorithm>
#include <array>
#include <limits>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/trades/trade_reader.hpp>

#include "trades/trade_details.hpp"

namespace tapeline::feeds {
namespace {

constexpr unsigned size_places = 6;
static_assert(Trade::size_scale == 1'000'000 && Trade::price_scale == 1'000'000'000);

constexpr std::int64_t databento_no_price = std::numeric_limits<std::int64_t>::max();

/// As R, data frames and databases write it.
bool stands_for_unknown(std::string_view text) {
  constexpr std::array<std::string_view, 5> words{"", "na", "nan", "null", "\\n"};
  return std::ranges::count(words, folded(text)) > 0;
}

constexpr Trade unknown_trade() {
  Trade trade;
  for (const TradeField field :
       {TradeField::ts_recv, TradeField::size, TradeField::trade_id, TradeField::seq}) {
    trade.set_known(field, false);
  }
  return trade;
}

/// The number that `known` has for `name`, or else the one that `add` gives it.
template <class Number, class Add>
Number number_of(std::unordered_map<std::string, Number>& known, const std::string& name,
                 const TextTable& table, Add add) {
  if (const auto found = known.find(name); found != known.end()) [[likely]] {
    return found->second;
  }
  const std::optional<Number> number = add();
  if (!number) {
    throw line_error(table.name(), table.cursor().line(),
                     fmt::format("there are more than {} instruments or {} different conditions. "
                                 "Pass --as rows.",
                                 NameTable::most_instruments, NameTable::most_conditions));
  }
  return known.emplace(name, *number).first->second;
}

}  // namespace

std::size_t TradeReader::take(std::span<Trade> trades) {
  std::size_t count = 0;
  while (count < trades.size() && table().find_row()) {
    count += take_row(trades[count]) ? 1U : 0U;
  }
  return count;
}

// Passes the row that the table has found. False if it was left out.
bool TradeReader::take_row(Trade& trade) {
  constexpr Trade unknown = unknown_trade();
  trade = unknown;
  const std::string_view symbol = symbols_->read();
  const bool wanted = schema_->selection.keeps_symbol(symbol) && (!event_type_ || is_a_trade());
  if (wanted && !read_times(trade)) {
    return false;
  }
  if (!wanted || !schema_->selection.keeps_key(trade.*schema_->key)) {
    table().filter_row();
    return false;
  }
  if (!read_amounts(trade) || !read_details(trade)) {
    return false;
  }
  read_names(trade, symbol);
  remember_line();
  table().take_row();
  return true;
}

// Other types, such as an order's "limit", say nothing against it.
bool TradeReader::is_a_trade() {
  const std::string type = folded(table().value(*event_type_));
  const bool is_trade = is_databento_ ? type == "t" : !type.starts_with("quote");
  if (!is_trade) {
    table().note("rows that are quotes or orders, and not trades, were filtered out.");
  }
  return is_trade;
}

bool TradeReader::read_times(Trade& trade) {
  if (!event_->read(trade.ts_event)) {
    return false;
  }
  const bool known =
      received_ && (schema_->needs_ts_recv || !trimmed(table().value(received_->column())).empty());
  trade.set_known(TradeField::ts_recv, known);
  return !known || received_->read(trade.ts_recv);
}

bool TradeReader::read_amounts(Trade& trade) {
  const auto read = [&](std::size_t column, unsigned places) {
    const std::string_view text = table().value(column);
    Parsed number = parse_scaled(text, places, table().head().marks[column]);
    if (!number.ok()) [[unlikely]] {
      number.fault = stands_for_unknown(trimmed(text)) ? Fault::empty : number.fault;
      if (number.fault != Fault::empty) {
        const bool unfit = number.fault == Fault::too_precise || number.fault == Fault::overflow;
        table().refuse_value(column, explain_number(number.fault, text, places) +
                                         (unfit ? " With --as rows, every digit is kept." : ""));
      }
    }
    return number;
  };
  const Parsed price = read(price_, price_places_);
  if (!price.ok() && price.fault != Fault::empty) {
    return false;
  }
  const bool priced = price.ok() && (price_places_ > 0 || price.value != databento_no_price);
  trade.price = priced ? price.value : 0;
  trade.set(TradeFlag::no_price, !priced);
  const Parsed size = size_ ? read(*size_, size_places) : Parsed{.fault = Fault::empty};
  trade.size = size.ok() ? size.value : 0;
  trade.set_known(TradeField::size, size.ok());
  return size.ok() || size.fault == Fault::empty;
}

bool TradeReader::read_details(Trade& trade) {
  return std::ranges::all_of(details_, [&](const Detail& detail) {
    const std::string_view text = trimmed(table().value(detail.column));
    if (text.empty() || trade_details[detail.which].read(text, trade)) [[likely]] {
      return true;
    }
    table().refuse_value(detail.column,
                         fmt::format("{} is not {}. Correct it, or pass --as rows.", excerpt(text),
                                     trade_details[detail.which].expected));
    return false;
  });
}

void TradeReader::read_names(Trade& trade, std::string_view symbol) {
  const TextTable& input = table();
  const std::optional<std::string>& given = input.options().venue;
  std::string_view venue = venue_ ? trimmed(input.value(*venue_)) : std::string_view();
  // No UTF-8 holds this byte, so two names cannot run into each other.
  name_.assign(symbol).append(1, '\xff').append(venue);
  venue = given ? *given : venue;
  trade.instrument = number_of(known_instruments_, name_, input, [&] {
    return schema_->names->add_instrument(venue, symbol, input_);
  });
  if (symbol.empty()) {
    trade.set(TradeFlag::no_symbol);
  }
  if (conditions_ && !trimmed(input.value(*conditions_)).empty()) {
    name_ = trimmed(input.value(*conditions_));
    trade.conditions = number_of(known_conditions_, name_, input,
                                 [&] { return schema_->names->add_conditions(name_); });
  }
}

void TradeReader::remember_line() {
  constexpr std::size_t most_runs = 4096;
  const LineRun here{table().tally().taken + 1, table().cursor().line()};
  if (lines_.empty() || here.line - lines_.back().line != here.number - lines_.back().number) {
    if (lines_.size() == most_runs) {
      lines_.pop_front();
    }
    lines_.push_back(here);
  }
}

std::uint64_t TradeReader::line_of(std::uint64_t number) const noexcept {
  const auto after = std::ranges::upper_bound(lines_, number, {}, &LineRun::number);
  return after == lines_.begin() ? 0 : std::prev(after)->line + (number - std::prev(after)->number);
}

}  // namespace tapeline::feeds
