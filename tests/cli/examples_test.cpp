// The job files in examples/, on the synthetic market, against its true tape.

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

class Examples : public Command {
 protected:
  void SetUp() override {
    output_of("cp '" TAPELINE_EXAMPLES "'/*.toml . && tapeline generate -o market --events 10000");
  }

  /// The true tape's trades that meet an awk condition, less the columns that a feed's lines set.
  std::string truth(const std::string& condition) {
    const std::string rows =
        output_of("awk -F, 'NR > 1 && (" + condition + ")' market/truth.csv" + core);
    EXPECT_NE(rows, "");
    return rows;
  }

  static inline const std::string core = " | cut -d, -f1,3-9";
};

TEST_F(Examples, EveryJobFileIsRunHere) {
  EXPECT_EQ(output_of("LC_ALL=C; echo *.toml"), "bars.toml by_venue.toml round_lots.toml\n");
}

TEST_F(Examples, RoundLots) {
  output_of("tapeline run round_lots.toml");
  write("expected", truth("$3 != \"XPHL\" && $6 >= 100"));
  EXPECT_EQ(output_of("tail -qn +2 market/round_lots-[0-3].csv" + core + " | sort -s -t, -k3,3"),
            output_of("sort -s -t, -k3,3 expected"));
}

TEST_F(Examples, Bars) {
  output_of("tapeline run bars.toml");
  // A correction has its cross's whole new size.
  const std::string from_trades = output_of(
      "sqlite3 market/trades.sqlite \"select symbol, sum(iif(kind = 'cancel', -size, size)) from "
      "trades t where kind != 'cross' or not exists (select * from trades where kind = "
      "'correction' and (venue, symbol, trade_id) = (t.venue, t.symbol, t.trade_id)) group by 1 "
      "having sum(iif(kind = 'cancel', -size, size)) > 0\"");
  EXPECT_NE(from_trades, "");
  EXPECT_EQ(
      output_of("sqlite3 market/bars.sqlite 'select symbol, sum(volume) from bars group by 1'"),
      from_trades);
}

TEST_F(Examples, ByVenue) {
  output_of("tapeline run by_venue.toml");
  EXPECT_EQ(output_of("tail -n +2 market/by_venue.csv" + core),
            truth(R"($3 == "XNYS" ? $5 * $6 >= 50000 : $3 == "XPSX" && $8 ~ /trade|cross/)"));
  EXPECT_EQ(output_of("grep -c XPHL market/other_venues.jsonl"),
            output_of("grep -c XPHL market/truth.csv"));
}

}  // namespace
}  // namespace tapeline::testing
