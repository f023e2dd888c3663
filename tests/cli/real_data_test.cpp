// One day of real trades in AIG, BAC and IBM, a file for each venue. The digests are those of
// GNU `sort -s` over the same rows.

#include <filesystem>

#include "cli/command.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class RealTrades : public Command {
 protected:
  void SetUp() override {
    REQUIRE_MARKET_DATA();
    std::filesystem::create_directory_symlink(market_data() / "venues-20131007", path("venues"));
  }
};

TEST_F(RealTrades, NyseAndPsx) {
  const Outcome outcome = run("tapeline merge venues/XNYS.csv.gz venues/XPSX.csv.gz | sha256sum");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              StartsWith("fa01c7aac2e6b9cb45bc9f691bbb2302bda0f67c89caaada3af576fd33bca550"));
  EXPECT_THAT(outcome.err, HasSubstr("in 13294 = out 13294 "));
}

TEST_F(RealTrades, AllThirteenVenues) {
  const Outcome outcome = run("LC_ALL=C; tapeline merge venues/*.csv.gz | sha256sum");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              StartsWith("2e8e8dea068220ee32aca972bbc9f30ede28d2650fc4569df092311cfafa344f"));
  EXPECT_THAT(outcome.err, HasSubstr("in 137816 = out 137816 "));
}

TEST_F(RealTrades, EachSymbolHasTheSameOrderGroupedOrNot) {
  const std::string by_symbol = " | LC_ALL=C sort -s -t, -k2,2 | sha256sum";
  EXPECT_EQ(output_of("tapeline merge venues/*.csv.gz --group-by symbol --late fail" + by_symbol),
            output_of("tapeline merge venues/*.csv.gz" + by_symbol));
}

TEST_F(RealTrades, ShuffledAndAsTradesTheyKeepEveryValue) {
  const std::string values = " | tail -n +2 | LC_ALL=C sort | sha256sum";
  output_of(
      "tapeline merge venues/*.csv.gz -o all.csv; (head -n 1 all.csv; tail -n +2 all.csv | "
      "LC_ALL=C sort -t, -k4,5) >by_price.csv");
  EXPECT_EQ(output_of("tapeline merge by_price.csv --memory 1MiB | cut -d, -f1"),
            output_of("cut -d, -f1 all.csv"));
  EXPECT_EQ(output_of("tapeline merge by_price.csv --as trades | awk -F, '{print $4, $3, $5, $6}'" +
                      values),
            output_of("awk -F, '{print $2, $3, $4, $5}' all.csv" + values));
}

}  // namespace
}  // namespace tapeline::testing
