#pragma once

// The cells of a trade, a quote, a level or the NBBO, for every table that it is written to.
// `Cells` is given each in turn by time(), decimal(), count(), word(), one_of(), and for names,
// instrument() and spelled().

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <type_traits>

#include <tapeline/feeds/record_words.hpp>

namespace tapeline::feeds {

enum class CellType : std::uint8_t { time, text, price, size, count };

/// For one of column_names(), or a column of a bar.
[[nodiscard]] constexpr CellType type_of_column(std::string_view name) noexcept {
  if (name.starts_with("ts_") || name == "time") {
    return CellType::time;
  }
  if (name == "price" || name == "bid" || name == "ask" || name == "open" || name == "high" ||
      name == "low" || name == "close" || name == "vwap") {
    return CellType::price;
  }
  if (name.ends_with("size") || name == "volume") {
    return CellType::size;
  }
  return name == "trade_id" || name == "seq" ? CellType::count : CellType::text;
}

/// In any other column of text, an empty one is unknown.
[[nodiscard]] constexpr bool may_be_empty(std::string_view column) noexcept {
  return column == "conditions" || column == "flags";
}

/// The double that is nearest to `units` / `scale`, which is a power of ten.
template <std::int64_t scale>
[[nodiscard]] double nearest_double(std::int64_t units) {
  constexpr std::int64_t exact_up_to = std::int64_t{1} << 53U;
  if (units >= -exact_up_to && units <= exact_up_to) [[likely]] {
    return static_cast<double>(units) / scale;
  }
  // A conversion and a division would each round, so the digits are read as a whole.
  const std::string places = std::to_string(std::to_string(scale).size() - 1);
  return std::strtod((std::to_string(units) + "e-" + places).c_str(), nullptr);
}

/// `Names` has a record's venue(), symbol() and conditions, which hold the venue of an NBBO's ask.
template <class Names>
struct NamedRecord {
  Trade record;
  Names names;
};

namespace cell_parts {

template <class Names, class Cells>
[[gnu::always_inline]] inline void give_trade(const Trade& trade, const Names& names,
                                              Cells& cells) {
  bool has_flags = false;
  for (std::size_t flag = 0; flag < flag_words.size(); ++flag) {
    has_flags |= trade.has(static_cast<TradeFlag>(flag));
  }
  cells.instrument(names);
  cells.template decimal<Trade::price_scale>(trade.price, !trade.has(TradeFlag::no_price));
  cells.template decimal<Trade::size_scale>(trade.size, trade.knows(TradeField::size));
  cells.template one_of<side_words>(static_cast<std::size_t>(trade.side()));
  cells.template one_of<kind_words>(static_cast<std::size_t>(trade.kind()));
  cells.count(trade.trade_id, trade.knows(TradeField::trade_id));
  cells.count(trade.seq, trade.knows(TradeField::seq));
  cells.spelled(names.conditions);
  cells.word(has_flags ? flags_text(trade) : std::string_view());
}

template <class Cells>
[[gnu::always_inline]] inline void give_side(PriceLevel side, Cells& cells) {
  cells.template decimal<Trade::price_scale>(side.price, !side.is_empty());
  cells.template decimal<Trade::size_scale>(side.size, true);
}

/// The six of `prevailing_columns`.
template <class Names, class Cells>
void give_best(const Nbbo& nbbo, const Names& names, Cells& cells) {
  give_side(nbbo.bid, cells);
  nbbo.bid.is_empty() ? cells.word({}) : cells.spelled(names.venue());
  give_side(nbbo.ask, cells);
  nbbo.ask.is_empty() ? cells.word({}) : cells.spelled(names.conditions);
}

template <class Names, class Cells>
void give_other(const Trade& record, const Names& names, Cells& cells) {
  QuoteFlags flags;
  if (record.tag() == RecordTag::nbbo) {
    const Nbbo nbbo = nbbo_in(record);
    cells.spelled(names.symbol());
    give_best(nbbo, names, cells);
    flags = nbbo.flags;
  } else if (record.tag() == RecordTag::level) {
    const Level level = level_in(record);
    cells.instrument(names);
    cells.word(side_word(record));
    cells.template decimal<Trade::price_scale>(level.price, true);
    cells.template decimal<Trade::size_scale>(level.size, true);
    cells.count(level.seq.value_or(0), level.seq.has_value());
    flags = level.flags;
  } else {
    const Quote quote = quote_in(record);
    cells.instrument(names);
    give_side(quote.bid, cells);
    give_side(quote.ask, cells);
    cells.count(quote.seq.value_or(0), quote.seq.has_value());
    flags = quote.flags;
  }
  cells.word(flags == QuoteFlags() ? std::string_view() : flags_text(flags));
}

}  // namespace cell_parts

/// Gives `cells` each value of a trade in turn, with whether it is known.
template <class Names, class Cells>
[[gnu::always_inline]] inline void give_trade_cells(const Trade& trade, const Names& names,
                                                    Cells& cells) {
  cells.time(trade.ts_event, true);
  cells.time(trade.ts_recv, trade.knows(TradeField::ts_recv));
  cell_parts::give_trade(trade, names, cells);
}

/// The same for a record of any kind. `prevailing` is null unless trades come with their quotes.
template <class Names, class Cells>
void give_cells(const Trade& record, const Names& names,
                const NamedRecord<std::type_identity_t<Names>>* prevailing, Cells& cells) {
  if (record.is_trade()) {
    give_trade_cells(record, names, cells);
    if (prevailing != nullptr) {
      cell_parts::give_best(nbbo_in(prevailing->record), prevailing->names, cells);
    }
    return;
  }
  cells.time(record.ts_event, true);
  cells.time(record.ts_recv, record.knows(TradeField::ts_recv));
  cell_parts::give_other(record, names, cells);
}

}  // namespace tapeline::feeds
