#include "trade_columns.hpp"

#include <cstdlib>
#include <utility>

#include <tapeline/feeds/words.hpp>

namespace tapeline::python {
namespace {

std::string flags_of(const Trade& trade) {
  std::string words;
  for (std::size_t flag = 0; flag < feeds::flag_words.size(); ++flag) {
    if (trade.has(static_cast<TradeFlag>(flag))) [[unlikely]] {
      words.append(words.empty() ? "" : "|").append(feeds::flag_words[flag]);
    }
  }
  return words;
}

// Past 53 bits a conversion and a division would each round, so the digits are read as a whole.
template <std::int64_t Scale>
double nearest_double(std::int64_t units) {
  constexpr std::int64_t exact_up_to = std::int64_t{1} << 53U;
  if (units >= -exact_up_to && units <= exact_up_to) [[likely]] {
    return static_cast<double>(units) / Scale;
  }
  const std::string places = std::to_string(std::to_string(Scale).size() - 1);
  return std::strtod((std::to_string(units) + "e-" + places).c_str(), nullptr);
}

}  // namespace

template <std::int64_t Scale>
void TradeColumns::Amount<Scale>::add_if(bool is_known, std::int64_t units) {
  if (floats_) {
    nearest_.add_if(is_known, nearest_double<Scale>(units));
  } else {
    exact_.add_if(is_known, {units, units < 0 ? -1 : 0});
  }
}

TradeColumns::TradeColumns(const TradeStyle& style, std::size_t expected_rows)
    : style_(&style),
      ts_event_(expected_rows),
      ts_recv_(expected_rows),
      venue_(expected_rows),
      symbol_(expected_rows),
      price_(style.floats, expected_rows),
      size_(style.floats, expected_rows),
      side_(expected_rows),
      kind_(expected_rows),
      trade_id_(expected_rows),
      seq_(expected_rows),
      conditions_(expected_rows),
      flags_(expected_rows),
      source_(style.sources ? expected_rows : 0) {}

Schema TradeColumns::schema_of(const TradeStyle& style) {
  const ColumnType time{"timestamp", Storage::signed_integer, 8};
  const ColumnType text{"string", Storage::text, 4};
  const ColumnType amount =
      style.floats ? column_type<double>() : ColumnType{"decimal", Storage::signed_integer, 16};
  const ColumnType number = column_type<std::uint64_t>();
  Schema schema;
  for (const ColumnType& type :
       {time, time, text, text, amount, amount, text, text, number, number, text, text}) {
    schema.push_back({std::string(feeds::trade_columns.at(schema.size())), type});
  }
  if (style.sources) {
    schema.push_back({"source", text});
  }
  return schema;
}

void TradeColumns::add(const Trade& trade, const NameTable& names) {
  const Instrument& instrument = names.instrument(trade.instrument);
  const std::string_view conditions = names.conditions(trade.conditions);
  ts_event_.add(trade.ts_event);
  ts_recv_.add_if(trade.knows(TradeField::ts_recv), trade.ts_recv);
  venue_.add_if(!instrument.venue.empty(), instrument.venue);
  symbol_.add_if(!instrument.symbol.empty(), instrument.symbol);
  price_.add_if(!trade.has(TradeFlag::no_price), trade.price);
  size_.add_if(trade.knows(TradeField::size), trade.size);
  side_.add_if(trade.side() != Side::unknown,
               feeds::side_words[static_cast<std::size_t>(trade.side())]);
  kind_.add(feeds::kind_words[static_cast<std::size_t>(trade.kind())]);
  trade_id_.add_if(trade.knows(TradeField::trade_id), trade.trade_id);
  seq_.add_if(trade.knows(TradeField::seq), trade.seq);
  conditions_.add(conditions);
  flags_.add(flags_of(trade));
  if (style_->sources) {
    source_.add((*style_->sources)[instrument.input]);
  }
  text_size_ = std::max({venue_.text_size(), symbol_.text_size(), kind_.text_size(),
                         conditions_.text_size(), flags_.text_size(), source_.text_size()});
  ++rows_;
}

RowBatch TradeColumns::finish() && {
  RowBatch batch{rows_};
  [&batch](auto&... builders) {
    (batch.columns.push_back(std::move(builders).finish()), ...);
  }(ts_event_, ts_recv_, venue_, symbol_, price_, size_, side_, kind_, trade_id_, seq_, conditions_,
    flags_);
  if (style_->sources) {
    batch.columns.push_back(std::move(source_).finish());
  }
  return batch;
}

}  // namespace tapeline::python
