
#include <cstdint>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "memory_table.hpp"
#include "row_lender.hpp"

namespace tapeline::feeds {
namespace {

class RejectLogTest : public testing::Test {
 protected:
  const std::string header = "input,line,reason,record\n";
  CounterRegistry counters;
  RowLender rows;
  MemoryTable table;
  RejectLog log{table.output, {"a", "b", "c,d"}};
};

TEST_F(RejectLogTest, WithNoRejectsItIsAHeader) {
  log.finish();
  EXPECT_EQ(table.text, header);
  EXPECT_TRUE(table.finished);
  EXPECT_EQ(log.size(), 0U);
}

TEST_F(RejectLogTest, KeepsAnyBytesAndLeavesAnUnknownLineEmpty) {
  log.add(2, 17, "bad time, or none", "x,\"y\"\n\xff");
  log.add(0, 0, "late", "");
  EXPECT_EQ(table.writes, 0U);
  log.finish();
  EXPECT_EQ(table.text,
            header + "\"c,d\",17,\"bad time, or none\",\"x,\"\"y\"\"\n\\xff\"\na,,late,\n");
  EXPECT_EQ(log.size(), 2U);
}

TEST(RejectLog, InJsonOnlyTheLineIsANumber) {
  MemoryTable table({.format = TableFormat::jsonl});
  RejectLog log(table.output, {"1"});
  log.add(0, 2, "late", "3");
  log.finish();
  EXPECT_EQ(table.text, "{\"input\":\"1\",\"line\":2,\"reason\":\"late\",\"record\":\"3\"}\n");
}

TEST_F(RejectLogTest, EachThreadsEntriesStayWholeAndInOrder) {
  constexpr std::uint64_t each = 5000;
  {
    const auto add_all = [this](std::uint32_t input) {
      for (std::uint64_t line = 1; line <= each; ++line) {
        log.add(input, line, "late", "record");
        ASSERT_GE(log.size(), line);
      }
    };
    const std::jthread first(add_all, 0U);
    const std::jthread second(add_all, 1U);
  }
  EXPECT_GT(table.writes, 0U);
  log.finish();
  std::vector<std::uint64_t> seen(2);
  std::istringstream lines(table.text.substr(header.size()));
  for (std::string line; std::getline(lines, line);) {
    const std::uint64_t number = ++seen[line.starts_with('a') ? 0 : 1];
    ASSERT_EQ(line.substr(1), ',' + std::to_string(number) + ",late,record");
  }
  EXPECT_EQ(seen, std::vector({each, each}));
  EXPECT_EQ(log.size(), 2 * each);
}

TEST_F(RejectLogTest, ARejectedRowIsLoggedAndGivesBackItsBlock) {
  const auto sink = make_row_reject_sink(log);
  sink->open({.name = "rejects", .counters = &counters});
  const std::vector batch{Item(Rejected<Row>{rows.lend("5,x", 1, 9), "late"})};
  EXPECT_FALSE(rows.has_all_back());
  EXPECT_EQ(sink->push(batch), 1U);
  EXPECT_TRUE(sink->finish());
  EXPECT_FALSE(table.finished);
  log.finish();
  EXPECT_EQ(table.text, header + "b,9,late,\"5,x\"\n");
  EXPECT_EQ(counters.value("rejects", "rejects_written"), 1U);
  EXPECT_TRUE(rows.has_all_back());
}

TEST_F(RejectLogTest, AFailureGivesBackTheWholeBatch) {
  const auto sink = make_row_reject_sink(log);
  sink->open({.name = "rejects", .counters = &counters});
  table.full = true;
  const std::vector batch{Item(Rejected<Row>{rows.lend("before"), "late"}),
                          Item(Rejected<Row>{rows.lend(std::string(100'000, 'x')), "late"}),
                          Item(Rejected<Row>{rows.lend("after"), "late"})};
  EXPECT_THROW(sink->push(batch), DiskFull);
  EXPECT_TRUE(rows.has_all_back());
}

TEST_F(RejectLogTest, ARejectedTradeIsLoggedAsItsLineOfCsv) {
  NameTable names;
  Trade trade{.ts_event = 5, .price = 1'500'000'000};
  trade.instrument = *names.add_instrument("XNYS", "IBM", 1);
  trade.set(TradeFlag::bad_time);
  const auto sink = make_trade_reject_sink(log, names);
  sink->open({.name = "rejects", .counters = &counters});
  const std::vector batch(2, Item(Rejected<Trade>{trade, "bad_time"}));
  EXPECT_EQ(sink->push(batch), 2U);
  log.finish();
  const std::string line = "b,,bad_time,\"5,0,XNYS,IBM,1.5,0,,trade,0,0,,bad_time\"\n";
  EXPECT_EQ(table.text, header + line + line);
  EXPECT_EQ(counters.value("rejects", "rejects_written"), 2U);
}

}  // namespace
}  // namespace tapeline::feeds
