#include "feeds/outputs/tables/trade_line.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/input/trade_words.hpp"
#include "feeds/outputs/tables/numerals.hpp"
#include "feeds/outputs/tables/spelling.hpp"

namespace tapeline::feeds {
namespace {

/// Enough for all these words, each with a separator.
constexpr std::size_t room_for(std::span<const std::string_view> words) noexcept {
  std::size_t room = 0;
  for (const std::string_view word : words) {
    room += word.size() + 1;
  }
  return room;
}

char* put_flags(char* out, const Trade& trade) noexcept {
  const char* const first = out;
  for (std::size_t flag = 0; flag < flag_words.size(); ++flag) {
    if (trade.has(static_cast<TradeFlag>(flag))) [[unlikely]] {
      if (out != first) {
        *out++ = '|';
      }
      out = put_text(out, flag_words[flag]);
    }
  }
  return out;
}

}  // namespace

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

std::size_t TradeLine::room() const noexcept {
  constexpr std::size_t numbers = 6;
  constexpr std::size_t fixed = trade_columns.size() + numbers * numeral_room +
                                room_for(side_words) + room_for(kind_words) + room_for(flag_words);
  return fixed + instrument.size() + conditions.size();
}

char* TradeLine::put(char* out) const noexcept {
  const Trade t = *trade;  // A store through a char* would make the compiler reload the original.
  const auto end_field = [&out](char* end) {
    *end = ',';
    out = end + 1;
  };
  end_field(put_signed(out, t.ts_event));
  end_field(t.knows(TradeField::ts_recv) ? put_signed(out, t.ts_recv) : out);
  end_field(put_text(out, instrument));
  end_field(t.has(TradeFlag::no_price) ? out : put_decimal<Trade::price_scale>(out, t.price));
  end_field(t.knows(TradeField::size) ? put_decimal<Trade::size_scale>(out, t.size) : out);
  end_field(put_text(out, side_words[static_cast<std::size_t>(t.side())]));
  end_field(put_text(out, kind_words[static_cast<std::size_t>(t.kind())]));
  end_field(t.knows(TradeField::trade_id) ? put_unsigned(out, t.trade_id) : out);
  end_field(t.knows(TradeField::seq) ? put_unsigned(out, t.seq) : out);
  end_field(put_text(out, conditions));
  return put_flags(out, t);
}

std::string TradeLine::text() const {
  std::string line(room(), '\0');
  line.resize(static_cast<std::size_t>(put(line.data()) - line.data()));
  return line;
}

TradeLine TradeSpeller::line_of(const Trade& trade) {
  if (trade.instrument >= instruments_.size() || instruments_[trade.instrument].fields.empty()) {
    learn_instrument(trade.instrument);
  }
  std::string_view conditions;
  if (trade.conditions != 0) {
    if (trade.conditions >= conditions_.size() || conditions_[trade.conditions].empty()) {
      learn_conditions(trade.conditions);
    }
    conditions = conditions_[trade.conditions];
  }
  const SpelledInstrument& instrument = instruments_[trade.instrument];
  return {&trade, instrument.fields, conditions, instrument.input};
}

void TradeSpeller::learn_instrument(std::uint32_t number) {
  const Instrument& instrument = names_->instrument(number);
  instruments_.resize(std::max(instruments_.size(), std::size_t{number} + 1));
  instruments_[number] = {as_csv_field(instrument.venue) + ',' + as_csv_field(instrument.symbol),
                          instrument.input};
}

void TradeSpeller::learn_conditions(std::uint16_t number) {
  conditions_.resize(std::max(conditions_.size(), std::size_t{number} + 1));
  conditions_[number] = as_csv_field(names_->conditions(number));
}

}  // namespace tapeline::feeds
