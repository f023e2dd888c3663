#include "feeds/text/rows/row_reader.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>

#include "feeds/gzip.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/trickle.hpp"

namespace tapeline::feeds {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using KeyLineText = std::tuple<std::int64_t, std::uint64_t, std::string>;

struct Reading {
  std::size_t block_size = 4096;
  std::size_t piece = 4096;
  /// Keeps every row's block to the end, as a wide window would.
  bool hold = false;
};

/// Reads a table whose output columns are `time` and `note`.
std::vector<KeyLineText> read_all(const std::string& bytes, Reading how = {}) {
  BlockPool pool(how.block_size);
  const RowSchema schema{{"first", 1, {"time", "note"}}, {KeyType::integer, "time"}};
  TextTable table("a.csv", decompressed(std::make_unique<Trickle>(bytes, how.piece), "a", 64), pool,
                  {});
  RowReader reader(table, 0, schema);
  std::vector<Row> held;
  std::vector<KeyLineText> result;
  std::array<Row, 5> rows;
  for (Read got; got.flow != Flow::end;) {
    got = reader.read(rows);
    held.insert(held.end(), rows.begin(), rows.begin() + got.size);
    if (!how.hold || got.flow == Flow::end) {
      for (const Row& row : std::exchange(held, {})) {
        result.emplace_back(row.key, row.line, row.text());
        RecordTraits<Row>::discard(row);
      }
    }
  }
  return result;
}

TEST(RowReader, WritesValuesAsTypedWithQuotesOnlyWhereNeeded) {
  EXPECT_THAT(read_all("\xef\xbb\xbf\"time\",note\r\n"
                       "1, 0.290 \r\n"
                       "\r\n"
                       "\"2\",\"plain\"\n"
                       " , \n"
                       "3,\"a,\"\"b\"\"\r\nc\"\n"
                       " 04 ,5\" pipe\n"
                       "5,\"\""),
              ElementsAre(KeyLineText{1, 2, "1, 0.290 "}, KeyLineText{2, 4, "2,plain"},
                          KeyLineText{3, 6, "3,\"a,\"\"b\"\"\r\nc\""},
                          KeyLineText{4, 8, " 04 ,\"5\"\" pipe\""}, KeyLineText{5, 9, "5,"}));
}

struct Table {
  std::string bytes;
  std::vector<KeyLineText> rows;
};

std::pair<std::string, std::string> random_note_as_saved_and_as_output(std::mt19937& random) {
  const std::string_view letters = random() % 3 == 0 ? "ab,;\"\n\r " : "abc .";
  const std::size_t longest = random() % 8 == 0 ? 200 : 12;
  std::string note(random() % longest, ' ');
  std::ranges::generate(note, [&] { return letters[random() % letters.size()]; });
  note += random() % 9 == 0 ? "é" : "";
  std::string quoted = "\"";
  for (const char letter : note) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  quoted += '"';
  if (note.find_first_of(",\"\r\n") != std::string::npos) {
    return {quoted, quoted};
  }
  return {random() % 5 == 0 || note.find(';') != std::string::npos ? quoted : note, note};
}

std::size_t line_ends_in(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    count += text[at] == '\n' || (text[at] == '\r' && text.substr(at, 2) != "\r\n") ? 1U : 0U;
  }
  return count;
}

Table random_table(unsigned seed, int rows) {
  std::mt19937 random(seed);
  const bool swapped = seed % 3 == 0;
  const std::string separator = seed % 4 == 1 ? ";" : ",";
  const auto line_end = [&] {
    if (seed % 7 == 6) {
      return "\r";
    }
    return random() % 3 == 0 ? "\r\n" : "\n";
  };
  Table table{seed % 2 == 0 ? "\xef\xbb\xbf" : "", {}};
  table.bytes += swapped ? "Note" + separator + "TIME" : "time" + separator + "note";
  for (int row = 0; row < rows; ++row) {
    for (std::size_t ends = random() % 10 == 0 ? 2 : 1; ends > 0; --ends) {
      table.bytes += line_end();
    }
    const auto [saved, output] = random_note_as_saved_and_as_output(random);
    const auto shift = random() % 32;
    const auto key = static_cast<std::int64_t>(random() >> shift) - 1000;
    const std::string typed = std::to_string(key);
    table.rows.emplace_back(key, 1 + line_ends_in(table.bytes),
                            std::string(typed).append(",").append(output));
    table.bytes.append(swapped ? saved : typed).append(separator).append(swapped ? typed : saved);
  }
  table.bytes += seed % 5 < 3 ? line_end() : "";
  return table;
}

TEST(RowReader, RowsMayStraddleBlocksAndReadsAtEveryOffset) {
  for (unsigned seed = 0; seed < 14; ++seed) {
    const Table table = random_table(seed, seed % 4 == 2 ? 200 : 40);
    for (std::size_t size = 1; size <= 140; size += 2 + (seed * 3)) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", size " + std::to_string(size));
      ASSERT_EQ(read_all(table.bytes, {.block_size = size, .hold = size % 2 == 0}), table.rows);
      ASSERT_EQ(read_all(table.bytes, {.block_size = 256, .piece = size}), table.rows);
    }
  }
}

TEST(RowReader, ACutOffInputYieldsOnlyWholeRows) {
  const Table table = random_table(1, 40);
  const std::string whole = testing::gzip(table.bytes, 0);
  std::vector<KeyLineText> rows;
  for (std::size_t size = 1; size < whole.size(); ++size) {
    rows = read_all(whole.substr(0, size));
    ASSERT_LE(rows.size(), table.rows.size());
    ASSERT_TRUE(std::equal(rows.begin(), rows.end(), table.rows.begin())) << "cut at " << size;
  }
  EXPECT_EQ(rows, table.rows);
}

TEST(RowReader, ALineOfACutOffQuoteIsNoHeader) {
  const std::string whole = testing::gzip("time;note\n1;\"a\nb c d\ne f g\nh\"\n", 0);
  EXPECT_THAT(read_all(whole.substr(0, whole.find("h\""))), ElementsAre());
}

TEST(RowReader, TheLimitOnARowIsExact) {
  const std::string longest = "2," + std::string(CsvCursor::longest_record - 2, 'x');
  for (const std::size_t block_size : {std::size_t{4096}, 4 * CsvCursor::longest_record}) {
    const Reading how{.block_size = block_size, .piece = std::string::npos};
    EXPECT_EQ(read_all("time,note\n1,a\n" + longest + "\r\n3,c\n", how).size(), 3U);
    EXPECT_THAT([&] { read_all("time,note\n1,a\n" + longest + "x\n", how); },
                ThrowsMessage<FeedError>(HasSubstr("line 3: the row is longer")));
  }
}

}  // namespace
}  // namespace tapeline::feeds
