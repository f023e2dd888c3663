#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/core/loss.hpp>
#include <tapeline/core/operators/drop_when_full.hpp>
#include <tapeline/testing.hpp>

#include "engine/toy_protocol.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(DecoderDriver, GivesWhatEachMessageCameTo) {
  DecoderDriver driver(toy_protocol());
  EXPECT_EQ(driver.progress(), std::nullopt);
  const std::vector<Trade> trades = driver.send({"N", "T5", "T", "Q7"}, 100);
  ASSERT_EQ(trades.size(), 1U);
  EXPECT_EQ(std::tuple(trades[0].ts_event, trades[0].ts_recv, trades[0].seq),
            std::tuple(5, 100, 2U));
  EXPECT_EQ(driver.names().instrument(trades[0].instrument).symbol, "ABC");
  EXPECT_EQ(driver.filtered(), 1U);
  EXPECT_THAT(driver.rejections(), ElementsAre("it has no time."));
  EXPECT_EQ(driver.progress(), 7);

  driver.lose(10);
  const Trade next = driver.send({"T8"}).at(0);
  EXPECT_EQ(next.seq, 15U);
  EXPECT_TRUE(next.has(TradeFlag::gap));
}

TEST(DecoderDriver, SplitsDatagrams) {
  DecoderDriver driver(toy_protocol());
  EXPECT_EQ(driver.send_datagram(toy_datagram(9, "T1")).at(0).seq, 9U);
  EXPECT_THROW(driver.send_datagram("short"), std::invalid_argument);
}

TEST(DecoderDriver, DrivesABuiltInProtocolToo) {
  DecoderDriver driver("iex");
  std::string report = "T" + std::string(37, '\0');
  report.replace(10, 9, "IBM     d");
  EXPECT_EQ(driver.send({report}).at(0).size, 100 * Trade::size_scale);
  EXPECT_THROW(DecoderDriver("dbn"), std::invalid_argument);
}

/// Each message is the symbol of a share that has traded.
class ShareDecoder final : public FeedDecoder {
 public:
  void on_open(FeedStream stream) override { venue_ = stream.venue().value_or("XMPL"); }
  void decode(const FeedMessage& message) override {
    message.emit({.instrument = message.stream().share(venue_, message.bytes())});
  }

 private:
  std::string venue_;
};

TEST(DecoderDriver, AnOwnDecoderHasItsStreamAsABuiltInOneDoes) {
  DecoderDriver driver(FeedProtocol{"Shares", [] { return std::make_unique<ShareDecoder>(); }});
  const Instrument& named = driver.names().instrument(driver.send({"BRK B"}).at(0).instrument);
  EXPECT_EQ(std::pair(std::string(named.venue), std::string(named.symbol)),
            (std::pair<std::string, std::string>("XMPL", "BRK.B")));
}

/// Takes one record for each two slots of room, and gives it twice.
class Doubling final : public Operator<Trade, Trade> {
 public:
  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    batch = batch.first(std::min(batch.size(), output.room(2) / 2));
    for (const Item<Trade>& item : batch) {
      output.emit(item);
      output.emit(item);
    }
    return batch.size();
  }
};

TEST(OperatorDriver, OffersAgainWhatDidNotFitAndKeepsLossesInPlace) {
  Doubling doubling;
  OperatorDriver driver(doubling, 3);
  const Trade first{.ts_event = 1};
  const Trade second{.ts_event = 2};
  const Trade loss = status_record({.first = 7, .last = 8, .kind = StatusKind::gap}, first);
  EXPECT_THAT(driver.push({first, loss, second, second}),
              ElementsAre(first, first, loss, second, second, second, second));
  EXPECT_THAT(driver.progress({9}), IsEmpty());
  EXPECT_THAT(driver.marks(), ElementsAre(9));
  EXPECT_THAT(driver.finish(), IsEmpty());
  EXPECT_EQ(driver.ledger().out, 6U);
}

TEST(OperatorDriver, DropWhenFullDropsTradesAndNeverALoss) {
  DropWhenFull<Trade> dropping;
  OperatorDriver driver(dropping, 1);
  const Trade first{.ts_event = 1};
  const Trade loss = status_record({.first = 7, .last = 8}, first);
  EXPECT_THAT(driver.push({first, {.ts_event = 2}, loss}), ElementsAre(first, loss));
  EXPECT_EQ(driver.ledger().dropped, 1U);
}

TEST(OperatorDriver, AnOperatorThatIsStuckIsAnErrorAndNoHang) {
  Doubling doubling;
  EXPECT_THROW(OperatorDriver(doubling, 1).push({Trade{}}), std::logic_error);
}

}  // namespace
}  // namespace tapeline::testing
