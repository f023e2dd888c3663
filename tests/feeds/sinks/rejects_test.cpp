#include <cstdint>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/testing.hpp>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/tables/as_rows.hpp"
#include "feeds/outputs/tables/bad_records.hpp"
#include "feeds/scratch_directory.hpp"
#include "memory_table.hpp"
#include "row_lender.hpp"

namespace tapeline::feeds {
namespace {

class Rejects : public ::testing::Test {
 protected:
  static std::string table_of(const std::vector<Row>& rows, TableStyle style = {}) {
    MemoryTable table(style);
    table.writer().begin({.columns = reject_columns()});
    for (const Row& row : rows) {
      const Item item(row);
      table.writer().add(Rows(&item, 1));
      RecordTraits<Row>::discard(row);
    }
    table.writer().end();
    table.writer().finish();
    return table.text;
  }

  std::string table_of_bad_records(TableStyle style = {}) {
    records.close();
    const auto source = records.source();
    detail::Ring<Row> ring(64);
    detail::RingReader<Row> reader(ring);
    Output<Row> output(ring);
    std::vector<Row> rows;
    for (bool done = false; !done;) {
      done = source->poll({}, output).done;
      for (const Item<Row>* item = nullptr; (item = reader.peek()) != nullptr; reader.pop()) {
        rows.push_back(item->value);
      }
    }
    return table_of(rows, style);
  }

  const std::string header = "input,line,reason,record\n";
  const std::vector<std::string> inputs{"a", "b", "c,d", "1"};
  testing::ScratchDirectory scratch;
  BadRecords records{inputs, scratch.path("")};
};

TEST_F(Rejects, WithNoneThereIsAHeader) { EXPECT_EQ(table_of_bad_records(), header); }

TEST_F(Rejects, KeepAnyBytesAndLeaveAnUnknownLineEmpty) {
  records.add(2, 17, "bad time, or none", "x,\"y\"\n\xff");
  records.add(0, 0, "late", "");
  EXPECT_EQ(table_of_bad_records(),
            header + "\"c,d\",17,\"bad time, or none\",\"x,\"\"y\"\"\n\\xff\"\na,,late,\n");
}

TEST_F(Rejects, InJsonOnlyTheLineIsANumber) {
  records.add(3, 2, "late", "3");
  EXPECT_EQ(table_of_bad_records({TableFormat::jsonl}),
            "{\"input\":\"1\",\"line\":2,\"reason\":\"late\",\"record\":\"3\"}\n");
}

TEST_F(Rejects, EachThreadsEntriesStayWholeAndInOrder) {
  constexpr std::uint64_t each = 5000;
  const std::string record(300, 'x');  // So that some go by way of the disk.
  {
    const auto add_all = [&](std::uint32_t input) {
      for (std::uint64_t line = 1; line <= each; ++line) {
        records.add(input, line, "late", record);
      }
    };
    const std::jthread first(add_all, 0U);
    const std::jthread second(add_all, 1U);
  }
  std::vector<std::uint64_t> seen(2);
  std::istringstream lines(table_of_bad_records().substr(header.size()));
  for (std::string line; std::getline(lines, line);) {
    const std::uint64_t number = ++seen[line.starts_with('a') ? 0 : 1];
    ASSERT_EQ(line.substr(1), ',' + std::to_string(number) + ",late," + record);
  }
  EXPECT_EQ(seen, std::vector({each, each}));
}

TEST_F(Rejects, ADiskThatFailsEndsTheRunAndIsNoFaultOfTheFeed) {
  BadRecords homeless({"feed"}, scratch.path("missing"));
  for (std::uint64_t line = 0; line < 300; ++line) {
    ASSERT_NO_THROW(homeless.add(0, line, "it is bad", std::string(10'000, 'x')));
  }
  detail::Ring<Row> ring(4);
  Output<Row> output(ring);
  EXPECT_THAT([&] { homeless.source()->poll({}, output); },
              ::testing::ThrowsMessage<FeedError>(::testing::HasSubstr("--temp-dir")));
}

TEST_F(Rejects, ARowIsLoggedAndGivesBackItsBlock) {
  RowLender rows;
  const auto logging = make_rejected_rows({.columns = {{"t"}, {"u"}}, .inputs = inputs});
  EXPECT_EQ(table_of(testing::OperatorDriver(*logging).push({{rows.lend("5,x", 1, 9), "late"}})),
            header + "b,9,late,\"5,x\"\n");
  EXPECT_TRUE(rows.has_all_back());
}

TEST_F(Rejects, ATradeIsLoggedAsItsLineOfCsv) {
  NameTable names;
  Trade trade{.ts_event = 5, .price = 1'500'000'000};
  trade.instrument = *names.add_instrument("XNYS", "IBM", 1);
  trade.set(TradeFlag::bad_time);
  const auto logging = make_rejected_trades({.names = &names, .inputs = inputs});
  const std::string line = "b,,bad_time,\"5,0,XNYS,IBM,1.5,0,,trade,0,0,,bad_time\"\n";
  EXPECT_EQ(table_of(testing::OperatorDriver(*logging, 1)
                         .push(std::vector(2, Rejected<Trade>{trade, "bad_time"}))),
            header + line + line);
}

}  // namespace
}  // namespace tapeline::feeds
