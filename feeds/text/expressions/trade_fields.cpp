#include <algorithm>

#include <tapeline/feeds/words.hpp>

#include "feeds/text/expressions/fields.hpp"

namespace tapeline::feeds {
namespace expressions {
namespace {

/// In the order of `trade_columns`. A condition for each flag follows them.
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
};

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
template <auto member>
constexpr auto number_of = [](const Trade& trade) { return Fraction{trade.*member}; };

class TradeFields final : public Fields {
 public:
  explicit TradeFields(const NameTable& names) : names_(&names) {
    for (const std::string_view name : trade_columns) {
      all.push_back({std::string(name), Type::text});
    }
    for (const std::string_view name : flag_words) {
      all.push_back({std::string(name), Type::condition});
      // Each flag doubles the sets that there can be.
      for (std::size_t set = 0, sets = flag_sets_.size(); set < sets; ++set) {
        flag_sets_.push_back(std::string(flag_sets_[set]).append(set == 0 ? "" : "|").append(name));
      }
    }
    const auto field = [this](Index index) -> Field& {
      return all[static_cast<std::size_t>(index)];
    };
    using enum Index;
    field(ts_event).type = field(ts_recv).type = field(price).type = field(size).type = Type::units;
    field(trade_id).type = field(seq).type = Type::number;
    field(ts_event).is_time = field(ts_recv).is_time = true;
    field(venue).is_by_key = field(symbol).is_by_key = true;
    field(price).scale = Trade::price_scale;
    field(size).scale = Trade::size_scale;
    field(side).words = side_words;
    field(kind).words = kind_words;
  }

  void load(std::size_t field, Type type, Batch batch, Values& values) const override {
    if (type == Type::text) {
      load_text(static_cast<Index>(field), batch, values);
    } else if (type != Type::condition) {
      load_number(static_cast<Index>(field), batch, values);
    } else {
      const auto flag = static_cast<TradeFlag>(field - trade_columns.size());
      gather(
          batch, values, values.truths, [flag](const Trade& trade) { return trade.has(flag); },
          always);
    }
  }

  void load_keys(Batch batch, std::span<std::uint32_t> keys) const noexcept override {
    std::ranges::transform(batch.as<Trade>(), keys.begin(),
                           [](const Item<Trade>& item) { return item.value.instrument; });
  }

 private:
  static void load_number(Index field, Batch batch, Values& values) {
    switch (field) {
      case Index::ts_event:
        return gather(batch, values, values.units, units_of<&Trade::ts_event>, always);
      case Index::ts_recv:
        return gather(batch, values, values.units, units_of<&Trade::ts_recv>,
                      knows<TradeField::ts_recv>);
      case Index::price:
        return gather(batch, values, values.units, units_of<&Trade::price>,
                      [](const Trade& trade) { return !trade.has(TradeFlag::no_price); });
      case Index::size:
        return gather(batch, values, values.units, units_of<&Trade::size>, knows<TradeField::size>);
      case Index::trade_id:
        return gather(batch, values, values.numbers, number_of<&Trade::trade_id>,
                      knows<TradeField::trade_id>);
      default:
        return gather(batch, values, values.numbers, number_of<&Trade::seq>,
                      knows<TradeField::seq>);
    }
  }

  void load_text(Index field, Batch batch, Values& values) const {
    const auto read = [&](auto get) { gather(batch, values, values.texts, get, always); };
    switch (field) {
      case Index::venue:
        return read(
            [this](const Trade& trade) { return names_->instrument(trade.instrument).venue; });
      case Index::symbol:
        return read(
            [this](const Trade& trade) { return names_->instrument(trade.instrument).symbol; });
      case Index::side:
        return read(
            [](const Trade& trade) { return side_words[static_cast<std::size_t>(trade.side())]; });
      case Index::kind:
        return read(
            [](const Trade& trade) { return kind_words[static_cast<std::size_t>(trade.kind())]; });
      case Index::conditions:
        return read([this](const Trade& trade) { return names_->conditions(trade.conditions); });
      default:
        return read([this](const Trade& trade) { return flags_of(trade); });
    }
  }

  [[nodiscard]] std::string_view flags_of(const Trade& trade) const noexcept {
    std::size_t set = 0;
    for (std::size_t flag = 0; flag < flag_words.size(); ++flag) {
      set |= trade.has(static_cast<TradeFlag>(flag)) ? std::size_t{1} << flag : 0;
    }
    return flag_sets_[set];
  }

  const NameTable* names_;
  std::vector<std::string> flag_sets_{""};
};

}  // namespace
}  // namespace expressions

Expression<Trade> trade_expression(std::string_view text, Want want, const NameTable& names,
                                   const TimeLiteral& read_time) {
  const auto fields = std::make_shared<const expressions::TradeFields>(names);
  return {std::make_shared<expressions::Term>(checked_term(text, want, *fields, read_time)),
          fields};
}

}  // namespace tapeline::feeds
