// Parallel regions over one day of real trades, of which a quarter share a timestamp.

#include <filesystem>

#include "cli/job_command.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

class RealJobs : public JobCommand {
 protected:
  void SetUp() override {
    REQUIRE_MARKET_DATA();
    std::filesystem::create_directory_symlink(market_data() / "venues-20131007", path("venues"));
  }

  void expect_one_output_in_every_arrangement(const std::string& dispatch) {
    job(R"(
      in = { kind = "source", from = "venues/*.csv.gz" }
      out = { kind = "sink", inputs = ["keep"], to = "out.csv" }
      keep = { kind = "filter", region = "r", where = "size > 100", inputs = [{ from = "in", )" +
        dispatch + R"( }] }
      [region.r]
      width = 1)");
    output_of("tapeline merge 'venues/*.csv.gz' --as trades | awk -F, 'NR == 1 || $6 > 100' >kept");
    ASSERT_GT(read("kept").size(), 1'000'000);
    std::size_t arrangement = 0;
    for (int width = 1; width <= 8; ++width) {
      for (const char* type : {"noChannelInfluence", "channelIsolation", "channelExlocation"}) {
        for (const char* scheme : {"automatic", "manual --elements 3", "legacy"}) {
          if (arrangement++ % stride == 0) {
            output_of("rm -f out.csv; tapeline run job.toml --width r=" + std::to_string(width) +
                      " --fusion-type " + type + " --fusion-scheme " + scheme +
                      " && cmp kept out.csv");
          }
        }
      }
    }
  }

 private:
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  static constexpr std::size_t stride = 17;  // A run takes seconds there.
#else
  static constexpr std::size_t stride = 1;
#endif
};

TEST_F(RealJobs, RoundRobinGivesTheSameBytesAtEveryWidthAndFusion) {
  expect_one_output_in_every_arrangement(R"(dispatch = "round_robin")");
}

TEST_F(RealJobs, HashGivesTheSameBytesAtEveryWidthAndFusion) {
  expect_one_output_in_every_arrangement(R"(dispatch = "hash", expression = "symbol")");
}

// SQLite reads the venues' own files, and works in whole ten-thousandths of a dollar.
TEST_F(RealJobs, MinuteBarsAreThoseOfSqlite) {
  write("bars.sql", R"(
CREATE TABLE raw(time TEXT, symbol TEXT, venue TEXT, price REAL, size INTEGER);
.import --csv all.csv raw
CREATE VIEW trades AS SELECT unixepoch(time) / 60 * 60000000000 AS minute, time,
  rowid AS place, symbol,
  CAST(round(price * 10000) AS INTEGER) AS price, size FROM raw;
CREATE VIEW bars AS SELECT minute, symbol, open, max(price) AS high, min(price) AS low, close,
    sum(size) AS volume, sum(price * size) AS value
  FROM (SELECT *, first_value(price) OVER bar AS open, last_value(price) OVER bar AS close
    FROM trades WINDOW bar AS (PARTITION BY minute, symbol ORDER BY time, place
      ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))
  GROUP BY minute, symbol;
.headers on
.mode list
.separator ,
SELECT minute AS time, symbol, open / 1e4 AS open, high / 1e4 AS high, low / 1e4 AS low,
  close / 1e4 AS close, volume, (2 * value * 100000 + volume) / (2 * volume) / 1e9 AS vwap
  FROM bars ORDER BY minute, symbol;
)");
  const std::string expected = output_of(
      R"(export LC_ALL=C; for venue in venues/*.csv.gz; do zcat $venue | tail -n +2; done >all.csv
         sqlite3 <bars.sql | sed -E 's/\.0(,|$)/\1/g')");
  ASSERT_GT(std::ranges::count(expected, '\n'), 3 * 390);
  job(R"(
    in = { kind = "source", from = "venues/*.csv.gz" }
    minutes = { kind = "bars", region = "r", interval = "1m", prices = "all", inputs = [
      { from = "in", dispatch = "hash", expression = "symbol" }] }
    out = { kind = "sink", inputs = ["minutes"], to = "-" }
    [region.r]
    width = 1)");
  for (const std::string width : {"1", "3", "8"}) {
    EXPECT_EQ(output_of("tapeline run job.toml --fusion-scheme legacy --width r=" + width),
              expected);
  }
}

}  // namespace
}  // namespace tapeline::testing
