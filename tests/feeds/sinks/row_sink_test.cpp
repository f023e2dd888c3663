#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/outputs/sink/output_sink.hpp"
#include "memory_table.hpp"
#include "row_lender.hpp"

namespace tapeline::feeds {
namespace {

using namespace std::chrono_literals;

class RowSinkTest : public testing::Test {
 protected:
  void open(const std::vector<std::string>& columns, std::optional<std::string> source = {}) {
    sink = make_row_sink({.writers = {&csv.writer(), &json.writer()},
                          .schema = {.columns = columns_as_typed(columns),
                                     .inputs = {"a.csv", "b,\"2\".csv", "c\xff"},
                                     .source_column = std::move(source)},
                          .digest = &csv.digest});
    sink->open({.name = "out", .counters = &counters});
  }

  /// The rows come from each input in turn.
  void push(const std::vector<std::string>& texts) {
    std::vector<Item<Row>> batch;
    batch.reserve(texts.size());
    for (const std::string& text : texts) {
      batch.emplace_back(rows.lend(text, static_cast<std::uint32_t>(batch.size() % 3)));
    }
    EXPECT_EQ(sink->push(batch), batch.size());
  }

  /// Every size that is copied in its own way, in several buffers, and rows larger than a buffer.
  static std::vector<std::string> rows_of_every_size() {
    std::vector<std::string> texts(6000);
    for (std::size_t row = 0; row < texts.size(); ++row) {
      texts[row].resize(row % 2500 == 2499 ? 60 * row : 1 + row % 140);
      for (std::size_t at = 0; at < texts[row].size(); ++at) {
        texts[row][at] = static_cast<char>('a' + (row + at) % 23);
      }
    }
    return texts;
  }

  CounterRegistry counters;
  RowLender rows;
  MemoryTable csv;
  MemoryTable json{{.format = TableFormat::jsonl}};
  std::unique_ptr<Sink<Row>> sink;
};

TEST_F(RowSinkTest, WritesEveryOutputAndHashesTheLinesOfCsv) {
  open({"t", "note"});
  push({"1,x", "2,\"a,b\""});
  EXPECT_TRUE(sink->finish());
  EXPECT_EQ(csv.text, "t,note\n1,x\n2,\"a,b\"\n");
  EXPECT_EQ(json.text, "{\"t\":\"1\",\"note\":\"x\"}\n{\"t\":\"2\",\"note\":\"a,b\"}\n");
  EXPECT_FALSE(csv.finished || json.finished) << "that is for whoever commits the run";
  Digest digest;
  digest.add("1,x\n2,\"a,b\"\n");
  EXPECT_EQ(counters.value("out", "digest"), digest.value());
  EXPECT_EQ(counters.value("out", "rows_written"), 2U);
}

TEST_F(RowSinkTest, AnEmptyRowIsQuoted) {
  open({"a"});
  push({"", "x", ""});
  sink->finish();
  EXPECT_EQ(csv.text, "a\n\"\"\nx\n\"\"\n");
}

TEST_F(RowSinkTest, TheSourceComesLast) {
  open({"a"}, "from");
  push({"", "x", "y"});
  sink->finish();
  EXPECT_EQ(csv.text, "a,from\n,a.csv\nx,\"b,\"\"2\"\".csv\"\ny,c\\xff\n");
}

TEST_F(RowSinkTest, NoColumnsGiveNothingEvenWithASourceColumn) {
  open({}, "from");
  sink->finish();
  csv.writer().finish();
  EXPECT_EQ(csv.text, "");
  EXPECT_TRUE(csv.finished);
}

TEST_F(RowSinkTest, RowsOfEverySizeArriveWholeAndGiveBackTheirBlocks) {
  open({"a"});
  const std::vector<std::string> texts = rows_of_every_size();
  push(texts);
  sink->finish();
  std::string lines;
  std::string objects;
  for (const std::string& text : texts) {
    lines += text + '\n';
    objects += R"({"a":")" + text + "\"}\n";
  }
  EXPECT_TRUE(csv.text == "a\n" + lines);
  EXPECT_TRUE(json.text == objects);
  EXPECT_GT(csv.writes, 4U);
  Digest digest;
  digest.add(lines);
  EXPECT_EQ(counters.value("out", "digest"), digest.value());
  EXPECT_EQ(counters.value("out", "rows_written"), texts.size());
  EXPECT_TRUE(rows.has_all_back());
}

TEST_F(RowSinkTest, TheSourceFitsAtTheEndOfEveryBuffer) {
  open({"a"}, "from");
  const std::vector<std::string> texts = rows_of_every_size();
  push(texts);
  sink->finish();
  const std::vector<std::string> endings{",a.csv\n", ",\"b,\"\"2\"\".csv\"\n", ",c\\xff\n"};
  std::string expected = "a,from\n";
  for (std::size_t row = 0; row < texts.size(); ++row) {
    expected += texts[row] + endings[row % 3];
  }
  EXPECT_TRUE(csv.text == expected);
}

TEST_F(RowSinkTest, ARowWaitsOneMillisecondForOthers) {
  open({"a"});
  EXPECT_EQ(sink->poll(1s).deadline, std::chrono::nanoseconds::max());
  push({"1"});
  EXPECT_EQ(sink->poll(2s).deadline, 2s + 1ms);
  push({"2"});
  EXPECT_EQ(sink->poll(2s + 999us).deadline, 2s + 1ms);
  EXPECT_EQ(csv.writes, 0U);
  EXPECT_EQ(sink->poll(2s + 1ms).deadline, std::chrono::nanoseconds::max());
  EXPECT_EQ(csv.text, "a\n1\n2\n");
}

TEST_F(RowSinkTest, AFailureInABatchGivesBackAllOfIt) {
  open({"a"});
  json.full = true;
  EXPECT_THROW(push(rows_of_every_size()), DiskFull);
  EXPECT_TRUE(rows.has_all_back());
  EXPECT_EQ(counters.value("out", "rows_written"), 0U);
}

TEST_F(RowSinkTest, AFailureWhenIdleGivesBackEveryBlock) {
  open({"a"});
  csv.full = true;
  push({"1", "2"});
  EXPECT_THROW(sink->poll(sink->poll(0s).deadline), DiskFull);
  EXPECT_TRUE(rows.has_all_back());
}

TEST_F(RowSinkTest, AFailureAtTheEndGivesBackEveryBlock) {
  open({"a"});
  csv.full = true;
  push({"1", "2"});
  EXPECT_THROW(sink->finish(), DiskFull);
  EXPECT_TRUE(rows.has_all_back());
  EXPECT_FALSE(csv.finished);
}

}  // namespace
}  // namespace tapeline::feeds
