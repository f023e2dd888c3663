#include "feeds/text/trades/trade_rows.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/stream_end.hpp"

namespace tapeline::feeds {
namespace {

constexpr int price_places = 9;
constexpr int size_places = 6;
static_assert(Trade::size_scale == 1'000'000 && Trade::price_scale == 1'000'000'000);

constexpr std::int64_t databento_no_price = std::numeric_limits<std::int64_t>::max();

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
Number number_of(NameCache& known, const NameCache::Key& name, const TextTable& table, Add add) {
  if (const std::optional<std::uint32_t> found = known.find(name)) [[likely]] {
    return static_cast<Number>(*found);
  }
  const std::optional<Number> number = add();
  if (!number) {
    throw line_error(
        table.name(), table.cursor().line(),
        too_many_names() +
            " Check the symbol column, merge fewer inputs at once, or pass <<as=rows>>.");
  }
  known.add(name, *number);
  return *number;
}

}  // namespace

bool stands_for_unknown(std::string_view text) {
  constexpr std::array<std::string_view, 6> words{"", "na", "nan", "null", "none", "\\n"};
  return std::ranges::count(words, folded(text)) > 0;
}

std::size_t TradeRows::take(std::span<Trade> trades) {
  constexpr Trade unknown = unknown_trade();
  std::size_t count = 0;
  while (count < trades.size() && table().find_row()) {
    trades[count] = unknown;
    if (read_row(trades[count]) && (schema_->takes(trades[count]) || leave_out())) {
      remember_line();
      table().take_row();
      ++count;
    }
  }
  if (count == 0 && table().cursor().window().ended() && !std::exchange(ended_, true)) {
    end_rows();
    if (latest_) {
      const StreamEnd end{latest_->ts_event, latest_->ts_recv, latest_->instrument};
      trades.front() = end_record(end, RecordTag::end_of_stream, *latest_);
      return 1;
    }
  }
  if (schema_->tells_ends && count > 0) {
    const Trade& last = *std::ranges::max_element(trades.first(count), {}, schema_->key);
    latest_ = latest_ && (*latest_).*schema_->key > last.*schema_->key ? latest_ : last;
  }
  return count;
}

inline Parsed TradeRows::read_amount(std::size_t column, int places,
                                     std::string_view scale_option) {
  if (places >= 0) [[likely]] {
    const Parsed number = parse_scaled(table().value(column), static_cast<unsigned>(places),
                                       table().head().marks[column]);
    if (number.ok()) [[likely]] {
      return number;
    }
  }
  return read_unusual_amount(column, places, scale_option);
}

// The row is refused after any fault but Fault::empty.
Parsed TradeRows::read_unusual_amount(std::size_t column, int places,
                                      std::string_view scale_option) {
  const std::string_view text = table().text_of(column);
  if (stands_for_unknown(text)) {
    return {.fault = Fault::empty};
  }
  const Parsed number =
      parse_rescaled(text, places, table().head().marks[column], table().options().round);
  if (number.fault == Fault::too_precise) {
    table().refuse_value(
        column, fmt::format("{} has more than {} decimal places, and nothing is rounded unasked. "
                            "Add ,round=true to the input, or ,{}=100 or the like for a smaller "
                            "unit. With <<as=rows>>, every digit is kept.",
                            excerpt(text), std::max(places, 0), scale_option));
  } else if (number.fault == Fault::overflow) {
    table().refuse_value(
        column,
        fmt::format("{} is too large for a trade. Correct it, or add ,{}=1e-9 or the like to the "
                    "input for a larger unit. With <<as=rows>>, every digit is kept.",
                    excerpt(text), scale_option));
  } else if (!number.ok()) {
    table().refuse_value(column, explain_number(number.fault, text, 0));
  }
  return number;
}

bool TradeRows::read_amounts(const AmountColumns& columns, Trade& trade) {
  known_instruments_.prefetch_entry(name_);
  const TableOptions& options = table().options();
  const int places = price_places + options.price_power.value_or(columns.price_power);
  const Parsed price = read_amount(columns.price, places, "price_scale");
  if (!price.ok() && price.fault != Fault::empty) {
    return false;
  }
  const bool priced = price.ok() && (places != 0 || price.value != databento_no_price);
  trade.price = priced ? price.value : 0;
  trade.set(TradeFlag::no_price, !priced);
  const Parsed size =
      columns.size ? read_amount(*columns.size, size_places + options.size_power, "size_scale")
                   : Parsed{.fault = Fault::empty};
  trade.size = size.ok() ? size.value : 0;
  trade.set_known(TradeField::size, size.ok());
  return size.ok() || size.fault == Fault::empty;
}

bool TradeRows::read_level(const AmountColumns& columns, PriceLevel& level) {
  Trade amounts;
  if (!read_amounts(columns, amounts)) {
    return false;
  }
  level = {amounts.price, amounts.size};
  if (amounts.has(TradeFlag::no_price)) {
    return refuse_cell(columns.price, "a price");
  }
  return (amounts.knows(TradeField::size) && level.size >= 0) ||
         refuse_cell(columns.size.value(), "a size of 0 or more");
}

bool TradeRows::read_side(const AmountColumns& columns, PriceLevel& side) {
  Trade amounts;
  if (!read_amounts(columns, amounts)) {
    return false;
  }
  const bool is_priced = !amounts.has(TradeFlag::no_price);
  if (amounts.size < 0 || amounts.size % Trade::size_scale != 0 ||
      amounts.size / Trade::size_scale > Quote::most_shares ||
      (is_priced && amounts.price != 0 && !amounts.knows(TradeField::size))) {
    return refuse_cell(columns.size.value(),
                       "a quote's size, which is whole, from 0 and below 2^40");
  }
  side = {amounts.size == 0 ? 0 : amounts.price, amounts.size};
  return is_priced || side.is_empty() ||
         refuse_cell(columns.price, "a price, and the side has a size");
}

bool TradeRows::refuse_cell(std::size_t column, std::string_view expected) {
  table().refuse_value(column, fmt::format("{} is not {}. Correct it, or pass <<as=rows>>.",
                                           excerpt(table().text_of(column)), expected));
  return false;
}

void TradeRows::name_instrument(std::string_view venue, std::string_view symbol) {
  room_for_name_.resize(std::max(room_for_name_.size(), symbol.size() + 1 + venue.size()));
  char* const start = room_for_name_.data();
  name_ = std::string_view(start, put_text(put_text(put_text(start, symbol), "\xff"), venue));
  symbol_size_ = symbol.size();
  known_instruments_.prefetch_slot(name_);
}

void TradeRows::set_names(Trade& trade, std::string_view conditions) {
  const std::string_view symbol = name_.name.substr(0, symbol_size_);
  trade.instrument = number_of<std::uint32_t>(known_instruments_, name_, table(), [&] {
    const std::string_view venue = name_.name.substr(symbol_size_ + 1);
    return schema_->names->add_instrument(venue, symbol, input_, 0, {.kind = kind_});
  });
  if (symbol.empty()) {
    trade.set(TradeFlag::no_symbol);
  }
  if (!conditions.empty()) {
    trade.conditions = number_of<std::uint16_t>(known_conditions_, conditions, table(), [&] {
      return schema_->names->add_conditions(conditions);
    });
  }
}

void TradeRows::remember_line() {
  constexpr std::size_t most_runs = 4096;
  const LineRun here{table().tally().taken + 1, table().cursor().line()};
  if (lines_.empty() || here.line - lines_.back().line != here.number - lines_.back().number) {
    if (lines_.size() == most_runs) {
      lines_.pop_front();
    }
    lines_.push_back(here);
  }
}

std::uint64_t TradeRows::line_of(std::uint64_t number) const noexcept {
  const auto after = std::ranges::upper_bound(lines_, number, {}, &LineRun::number);
  return after == lines_.begin() ? 0 : std::prev(after)->line + (number - std::prev(after)->number);
}

}  // namespace tapeline::feeds
