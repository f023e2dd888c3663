#include <algorithm>

#include <tapeline/feeds/record_words.hpp>

#include "feeds/text/expressions/fields.hpp"

namespace tapeline::feeds {
namespace expressions {
namespace {

/// In the order of `trade_columns` and then `prevailing_columns`. A condition for each flag of a
/// trade follows them, and then one for each of a quote.
enum class Index : std::uint8_t {
  ts_event,
  ts_recv,
  venue,
  symbol,
  price,
  size,
  side,
  kind,
  trade_id,
  seq,
  conditions,
  flags,
  bid,
  bid_size,
  bid_venue,
  ask,
  ask_size,
  ask_venue,
};

constexpr std::size_t first_trade_flag = trade_columns.size() + prevailing_columns.size();
constexpr std::size_t first_quote_flag = first_trade_flag + flag_words.size();

// The lambdas keep `get` and `is_known` constant within the loop.
template <class Value>
void gather(Batch batch, Values& values, std::vector<Value>& into, auto get, auto is_known) {
  Outcome* outcome = values.outcomes.data();
  Value* value = into.data();
  for (const Item<Trade>& item : batch.as<Trade>()) {
    *value++ = get(item.value);
    *outcome++ = is_known(item.value) ? Outcome::known : Outcome::unknown;
  }
}

constexpr auto always = [](const Trade& /*trade*/) { return true; };
template <TradeField field>
constexpr auto knows = [](const Trade& trade) { return trade.knows(field); };
template <auto member>
constexpr auto units_of = [](const Trade& trade) { return trade.*member; };

constexpr bool is_level(const Trade& record) noexcept { return record.tag() == RecordTag::level; }

/// A record's own bid and ask, or those that a trade comes with.
std::optional<Nbbo> market_of(const Trade& record, Batch batch) noexcept {
  if (record.is_trade()) {
    const auto* const prevailing = static_cast<const Trade*>(batch.companion);
    return prevailing != nullptr ? std::optional(nbbo_in(*prevailing)) : std::nullopt;
  }
  if (record.tag() == RecordTag::quote) {
    const Quote quote = quote_in(record);
    return Nbbo{.bid = quote.bid, .ask = quote.ask, .instrument = quote.instrument};
  }
  return is_level(record) ? std::nullopt : std::optional(nbbo_in(record));
}

bool has_field(Kinds kinds, std::string_view name) {
  const auto is_among = [name](std::span<const std::string_view> words) {
    return std::ranges::count(words, name) > 0;
  };
  const bool is_trade_flag = is_among(flag_words);
  return (kinds.trades && (is_among(column_names(kinds)) || is_trade_flag)) ||
         (kinds.quotes && is_among(quote_columns)) || (kinds.levels && is_among(level_columns)) ||
         (kinds.nbbo && is_among(nbbo_columns)) || (kinds.count() > 1 && name == "kind") ||
         (kinds.count() > (kinds.trades ? 1 : 0) && is_among(quote_flag_words));
}

class TradeFields final : public Fields {
 public:
  TradeFields(const NameTable& names, Kinds kinds) : names_(&names) {
    const auto add = [&](std::span<const std::string_view> words, Type type) {
      for (const std::string_view word : words) {
        const bool is_new = std::ranges::count(all, word, &Field::name) == 0;
        all.push_back({std::string(is_new && has_field(kinds, word) ? word : ""), type});
      }
    };
    add(column_names({.prevailing = true}), Type::text);
    add(flag_words, Type::condition);
    add(quote_flag_words, Type::condition);
    const auto field = [this](Index index) -> Field& {
      return all[static_cast<std::size_t>(index)];
    };
    using enum Index;
    for (const Index index : {ts_event, ts_recv, price, size, bid, bid_size, ask, ask_size}) {
      field(index).type = Type::units;
    }
    field(trade_id).type = field(seq).type = Type::number;
    field(ts_event).is_time = field(ts_recv).is_time = true;
    field(symbol).is_by_key = true;
    field(venue).is_by_key = !kinds.nbbo;
    field(price).scale = field(bid).scale = field(ask).scale = Trade::price_scale;
    field(size).scale = field(bid_size).scale = field(ask_size).scale = Trade::size_scale;
    field(side).words = side_words;
    field(kind).words =
        kinds.count() > 1 ? std::span<const std::string_view>(record_kind_words) : kind_words;

    // They are then ready before a live run begins.
    static_cast<void>(flags_text(Trade()));
    static_cast<void>(kinds.are_trades_alone() ? "" : flags_text(QuoteFlags()));
  }

  void load(std::size_t field, Type type, Batch batch, Values& values) const override {
    if (type == Type::text) {
      load_text(static_cast<Index>(field), batch, values);
    } else if (type != Type::condition) {
      load_number(static_cast<Index>(field), batch, values);
    } else {
      load_flag(field, batch, values);
    }
  }

  void load_keys(Batch batch, std::span<std::uint32_t> keys) const noexcept override {
    std::ranges::transform(batch.as<Trade>(), keys.begin(),
                           [](const Item<Trade>& item) { return item.value.instrument; });
  }

 private:
  // The flags that all kinds share have the same bits in each.
  static void load_flag(std::size_t field, Batch batch, Values& values) {
    const auto read = [&](auto has) { gather(batch, values, values.truths, has, always); };
    if (field >= first_quote_flag) {
      const auto flag = static_cast<QuoteFlag>(field - first_quote_flag);
      return read([flag](const Trade& record) {
        return !record.is_trade() && quote_flags_in(record).has(flag);
      });
    }
    const auto flag = static_cast<TradeFlag>(field - first_trade_flag);
    read([flag](const Trade& record) {
      return record.has(flag) && (record.is_trade() || flag != TradeFlag::no_price);
    });
  }

  static void load_number(Index field, Batch batch, Values& values) {
    switch (field) {
      case Index::ts_event:
        return gather(batch, values, values.units, units_of<&Trade::ts_event>, always);
      case Index::ts_recv:
        return gather(batch, values, values.units, units_of<&Trade::ts_recv>,
                      knows<TradeField::ts_recv>);
      case Index::price:
        return gather(
            batch, values, values.units, units_of<&Trade::price>, [](const Trade& record) {
              return record.is_trade() ? !record.has(TradeFlag::no_price) : is_level(record);
            });
      case Index::size:
        return gather(batch, values, values.units, units_of<&Trade::size>, [](const Trade& record) {
          return record.is_trade() ? record.knows(TradeField::size) : is_level(record);
        });
      case Index::trade_id:
        return gather(
            batch, values, values.numbers,
            [](const Trade& record) { return Fraction{record.trade_id}; },
            [](const Trade& record) {
              return record.is_trade() && record.knows(TradeField::trade_id);
            });
      case Index::seq:
        return gather(
            batch, values, values.numbers,
            [](const Trade& record) {
              return Fraction{record.tag() == RecordTag::quote ? quote_in(record).seq.value_or(0)
                                                               : record.seq};
            },
            knows<TradeField::seq>);
      default:
        return load_side(field, batch, values);
    }
  }

  static void load_side(Index field, Batch batch, Values& values) {
    const auto side = field < Index::ask ? &Nbbo::bid : &Nbbo::ask;
    const bool is_price = field == Index::bid || field == Index::ask;
    gather(
        batch, values, values.units,
        [&](const Trade& record) {
          const PriceLevel level = market_of(record, batch).value_or(Nbbo()).*side;
          return is_price ? level.price : level.size;
        },
        [&](const Trade& record) {
          const std::optional<Nbbo> market = market_of(record, batch);
          return market && !(is_price && (*market.*side).is_empty());
        });
  }

  void load_text(Index field, Batch batch, Values& values) const {
    const auto read = [&](auto get) { gather(batch, values, values.texts, get, always); };
    switch (field) {
      case Index::venue:
        return read([this](const Trade& record) {
          return record.tag() == RecordTag::nbbo ? "" : names_->instrument(record.instrument).venue;
        });
      case Index::symbol:
        return read(
            [this](const Trade& trade) { return names_->instrument(trade.instrument).symbol; });
      case Index::side:
        return read([](const Trade& record) { return side_word(record); });
      case Index::kind:
        return read([](const Trade& record) { return kind_word(record); });
      case Index::conditions:
        return read([this](const Trade& record) {
          return names_->conditions(record.is_trade() ? record.conditions : 0);
        });
      case Index::flags:
        return read([](const Trade& record) { return flags_text(record); });
      default:
        return read([&](const Trade& record) { return venue_of(field, record, batch); });
    }
  }

  [[nodiscard]] std::string_view venue_of(Index field, const Trade& record,
                                          Batch batch) const noexcept {
    const Nbbo market = market_of(record, batch).value_or(Nbbo());
    if ((field == Index::bid_venue ? market.bid : market.ask).is_empty()) {
      return {};
    }
    return field == Index::bid_venue || record.tag() == RecordTag::quote
               ? names_->instrument(market.instrument).venue
               : names_->conditions(market.ask_venue);
  }

  const NameTable* names_;
};

}  // namespace
}  // namespace expressions

Expression<Trade> trade_expression(std::string_view text, Want want, const NameTable& names,
                                   const TimeLiteral& read_time, Kinds kinds) {
  const auto fields = std::make_shared<const expressions::TradeFields>(names, kinds);
  return {std::make_shared<expressions::Term>(checked_term(text, want, *fields, read_time)),
          fields};
}

}  // namespace tapeline::feeds
