#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "feeds/outputs/sink/output_sink.hpp"
#include "memory_table.hpp"

namespace tapeline::feeds {
namespace {

class TradeSinkTest : public testing::Test {
 protected:
  Trade ibm() {
    Trade trade{.ts_event = 1'773'063'000'000'000'000,
                .ts_recv = 1'773'063'000'000'000'250,
                .price = 187'250'000'000,
                .size = 100'000'000,
                .trade_id = 42,
                .seq = 7,
                .instrument = *names.add_instrument("XNYS", "IBM", 0),
                .conditions = *names.add_conditions("@F")};
    trade.set_side(Side::buy);
    return trade;
  }

  Trade unknown() {
    Trade trade = ibm();
    trade.set_side(Side::unknown);
    trade.conditions = 0;
    trade.set(TradeFlag::no_price);
    for (const TradeField field :
         {TradeField::ts_recv, TradeField::size, TradeField::trade_id, TradeField::seq}) {
      trade.set_known(field, false);
    }
    return trade;
  }

  std::string written(const std::vector<Trade>& trades, TableStyle style = {},
                      std::optional<std::string> source = {}) {
    MemoryTable table(style);
    const auto sink = make_trade_sink(
        {{&table.writer()}, {&names, {}, {"a", "b,c"}, std::move(source)}, &table.digest});
    sink->open({.name = "out", .counters = &counters});
    const std::vector<Item<Trade>> batch(trades.begin(), trades.end());
    EXPECT_EQ(sink->push(batch), batch.size());
    EXPECT_TRUE(sink->finish());
    return table.text;
  }

  std::string lines_of(const std::vector<Trade>& trades, TableStyle style = {}) {
    const std::string text = written(trades, style);
    return text.substr(text.find('\n') + 1);
  }

  NameTable names;
  CounterRegistry counters;
};

TEST_F(TradeSinkTest, WritesTwelveColumnsWithUnknownValuesEmpty) {
  EXPECT_EQ(written({ibm(), unknown()}),
            "ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags\n"
            "1773063000000000000,1773063000000000250,XNYS,IBM,187.25,100,B,trade,42,7,@F,\n"
            "1773063000000000000,,XNYS,IBM,,,,trade,,,,no_price\n");
}

TEST_F(TradeSinkTest, ZeroIsAValue) {
  EXPECT_EQ(lines_of({{.instrument = *names.add_instrument("", "", 0)}}),
            "0,0,,,0,0,,trade,0,0,,\n");
}

TEST_F(TradeSinkTest, TheWidestValuesAreExactInEveryBuffer) {
  Trade trade = ibm();
  trade.ts_event = trade.ts_recv = trade.price = trade.size =
      std::numeric_limits<std::int64_t>::min();
  trade.trade_id = trade.seq = std::numeric_limits<std::uint64_t>::max();
  trade.set_side(Side::sell);
  trade.set_kind(TradeKind::correction);
  for (const TradeFlag flag : {TradeFlag::late, TradeFlag::bad_time, TradeFlag::gap,
                               TradeFlag::no_symbol, TradeFlag::time_inferred}) {
    trade.set(flag);
  }
  const std::string line =
      "-9223372036854775808,-9223372036854775808,XNYS,IBM,-9223372036.854775808,"
      "-9223372036854.775808,S,correction,18446744073709551615,18446744073709551615,@F,"
      "late|bad_time|gap|no_symbol|time_inferred\n";
  EXPECT_EQ(lines_of({trade}), line);
  std::string lines;
  for (int count = 0; count < 2000; ++count) {
    lines += line;
  }
  EXPECT_TRUE(lines_of(std::vector(2000, trade)) == lines);
}

TEST_F(TradeSinkTest, NamesAreQuotedAndMadeUtf8) {
  const Trade first = unknown();
  const Trade second{.instrument = *names.add_instrument("a,b", "\"\xff", 1),
                     .conditions = *names.add_conditions("x\ny")};
  const std::string text = written({second, first}, {}, "from");
  EXPECT_EQ(text.substr(text.find("flags")),
            "flags,from\n"
            "0,0,\"a,b\",\"\"\"\\xff\",0,0,,trade,0,0,\"x\ny\",,\"b,c\"\n"
            "1773063000000000000,,XNYS,IBM,,,,trade,,,,no_price,a\n");
}

TEST_F(TradeSinkTest, ANameMayBeLargerThanTheBuffer) {
  const std::string symbol(200'000, 's');
  EXPECT_TRUE(lines_of({{.instrument = *names.add_instrument("V", symbol, 0)}}) ==
              "0,0,V," + symbol + ",0,0,,trade,0,0,,\n");
}

TEST_F(TradeSinkTest, JsonHasNumbersStringsAndNulls) {
  EXPECT_EQ(written({ibm(), unknown()}, {.format = TableFormat::jsonl}),
            R"({"ts_event":1773063000000000000,"ts_recv":1773063000000000250,"venue":"XNYS",)"
            R"("symbol":"IBM","price":187.25,"size":100,"side":"B","kind":"trade","trade_id":42,)"
            R"("seq":7,"conditions":"@F","flags":""})"
            "\n"
            R"({"ts_event":1773063000000000000,"ts_recv":null,"venue":"XNYS","symbol":"IBM",)"
            R"("price":null,"size":null,"side":"","kind":"trade","trade_id":null,"seq":null,)"
            R"("conditions":"","flags":"no_price"})"
            "\n");
}

TEST_F(TradeSinkTest, OneStyleMayBeTsvWithIsoTimesForASpreadsheet) {
  Trade trade = ibm();
  trade.price = -37'630'000'000;
  EXPECT_EQ(lines_of({trade}, {TableFormat::tsv, true, true}),
            "2026-03-09T13:30:00.000000000Z\t2026-03-09T13:30:00.000000250Z\tXNYS\tIBM\t-37.63\t"
            "100\tB\ttrade\t42\t7\t'@F\t\n");
}

TEST_F(TradeSinkTest, WritesWhenIdle) {
  MemoryTable table;
  const auto sink = make_trade_sink({{&table.writer()}, {&names}});
  sink->open({.name = "out", .counters = &counters});
  sink->push(std::vector{Item(unknown())});
  const std::chrono::nanoseconds deadline = sink->poll({}).deadline;
  EXPECT_EQ(table.writes, 0U);
  sink->poll(deadline);
  EXPECT_TRUE(table.text.ends_with("no_price\n"));
  EXPECT_EQ(counters.value("out", "rows_written"), 1U);
}

}  // namespace
}  // namespace tapeline::feeds
