#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "feeds/feed_rig.hpp"
#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/venues/iex/venue.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct Report {
  char type = 'T';
  std::uint8_t flags = 0;
  std::int64_t time = 1000;
  std::string symbol = "BRK.B";
  std::uint32_t size = 100;
  std::int64_t price = 990'500;

  [[nodiscard]] std::string bytes() const {
    std::string message(38, ' ');
    message[0] = type;
    feeds::wire::put_little(&message[1], flags);
    feeds::wire::put_little(&message[2], time);
    symbol.copy(&message[10], 8);
    feeds::wire::put_little(&message[18], size);
    feeds::wire::put_little(&message[22], price);
    feeds::wire::put_little<std::int64_t>(&message[30], 429'974);
    return message;
  }
};

struct Iex : ::testing::Test, FeedRig {
  Lines send(const std::vector<std::string>& messages) {
    const std::vector<std::string_view> views(messages.begin(), messages.end());
    delivery.messages = views;
    decoder->decode_packet({delivery, outlet});
    return take_lines();
  }

  std::unique_ptr<FeedDecoder> decoder = feeds::iex_protocol.make_decoder(outlet);
  feeds::Delivery delivery{.sequence = 7, .arrival = {2000, true, &input, 64}};
};

TEST_F(Iex, ReportsAndBreaksAreNumberedAmongTheOtherMessages) {
  EXPECT_THAT(send({Report{}.bytes(), Report{.type = 'Q'}.bytes(), "",
                    Report{.type = 'B', .time = 1500}.bytes(),
                    Report{.symbol = "ABCDEFGH", .size = 4'294'967'295}.bytes() + "more"}),
              ElementsAre("1000,2000,IEXG,BRK.B,99.05,100,,trade,429974,7,,",
                          "1500,2000,IEXG,BRK.B,99.05,100,,cancel,429974,10,,",
                          "1000,2000,IEXG,ABCDEFGH,99.05,4294967295,,trade,429974,11,,"));
  EXPECT_EQ(outlet.progress(), feeds::TradeOutlet::no_progress);
}

TEST_F(Iex, FlagsAreSpelledInOrderAndOneMakesACross) {
  const auto with = [&](std::uint8_t flags, char type = 'T') {
    return send({Report{type, flags}.bytes()}).at(0);
  };
  EXPECT_THAT(with(0x80), EndsWith("trade,429974,7,F,"));
  EXPECT_THAT(with(0x60), EndsWith("trade,429974,7,TI,"));
  EXPECT_THAT(with(0x17), EndsWith("trade,429974,7,8,"));
  EXPECT_THAT(with(0xF8), EndsWith("cross,429974,7,FTI8X,"));
  EXPECT_THAT(with(0x08, 'B'), EndsWith("cancel,429974,7,X,"));
  EXPECT_THAT(send({Report{.flags = 0x08, .size = 0}.bytes()}), IsEmpty());
  EXPECT_EQ(outlet.tally().filtered, 1U);
}

TEST_F(Iex, WhatThePacketDoesNotSayIsLeftEmpty) {
  delivery.sequence = 0;
  delivery.arrival.timed = false;
  EXPECT_THAT(send({"S", Report{}.bytes()}),
              ElementsAre("1000,,IEXG,BRK.B,99.05,100,,trade,429974,,,"));
}

TEST_F(Iex, ImpossibleTradesAreRejected) {
  constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max() / 100'000;
  EXPECT_THAT(send({Report{}.bytes().substr(0, 37), Report{.type = 'B', .time = -1}.bytes(),
                    Report{.price = highest + 1}.bytes(), Report{.price = -1}.bytes(),
                    Report{.price = highest}.bytes()}),
              ElementsAre(HasSubstr(",9223372036.8547,")));
  EXPECT_EQ(outlet.tally().rejected, 4U);
  EXPECT_THAT(tapeline::texts_of(input.findings.losses()),
              ElementsAre(HasSubstr("byte 64: an IEX trade report has 37 of its 38 bytes."),
                          HasSubstr("break has a time before 1970"), HasSubstr("too large")));
}

TEST_F(Iex, ABadExecutionOfDeepPlusIsNotLostInSilence) {
  EXPECT_THAT(send({std::string(46, 'L')}), IsEmpty());
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.losses()),
              ElementsAre(HasSubstr("a price that is")));
}

TEST_F(Iex, EveryTradeAmongGarbageIsAccountedFor) {
  std::mt19937 random(1);
  for (std::uint64_t count = 1; count <= 2000; ++count) {
    std::string message(1, random() % 2 == 0 ? 'T' : 'B');
    for (auto left = random() % 60; left > 0; --left) {
      message += static_cast<char>(random() % 4 == 0 ? random() : 0);
    }
    send({message});
    ASSERT_EQ(outlet.tally().all(), count);
  }
  EXPECT_GT(outlet.tally().taken, 100U);
}

}  // namespace
}  // namespace tapeline::testing
