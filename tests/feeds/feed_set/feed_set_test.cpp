#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/feeds/feed_set.hpp>
#include <tapeline/perf/market.hpp>
#include <tapeline/pinning/graph.hpp>

#include "feeds/capture/capture_builder.hpp"
#include "feeds/scratch_directory.hpp"
#include "feeds/wire/live/udp_socket.hpp"
#include "market/read_back.hpp"

namespace tapeline::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

class Keeper final : public Sink<Trade> {
 public:
  explicit Keeper(std::vector<Trade>& trades) : trades_(&trades) {}

  std::size_t push(std::span<const Item<Trade>> batch) override {
    for (const Item<Trade>& item : batch) {
      trades_->push_back(item.value);
    }
    return batch.size();
  }

 private:
  std::vector<Trade>* trades_;
};

// 'X', an 8-byte time and a symbol. 'Q' and a time is a quote, and 'N' is not to be printed.
class ToyDecoder final : public FeedDecoder {
 public:
  void decode(const FeedMessage& message) override {
    const std::string_view bytes = message.bytes();
    if (bytes == "N") {
      message.filter();
    } else if (bytes.size() < 9) {
      message.reject("It has no time.");
    } else if (const auto time = feeds::wire::big<std::int64_t>(bytes, 1); bytes[0] == 'Q') {
      message.advance(time);
    } else {
      message.emit({.ts_event = time,
                    .instrument = message.instrument("TOY", bytes.substr(9)),
                    .conditions = message.conditions(has_missed_ ? "missed" : "")});
    }
  }
  void on_gap() override { has_missed_ = true; }

 private:
  bool has_missed_ = false;
};

std::string toy_trade(std::uint64_t time, const std::string& symbol) {
  return "X" + integer(time, 8) + symbol;
}

std::string mold(std::uint64_t sequence, const std::vector<std::string>& messages) {
  std::string bytes = "TOYSESSION" + integer(sequence, 8) + integer(messages.size(), 2);
  for (const std::string& message : messages) {
    bytes += integer(message.size(), 2) + message;
  }
  return bytes;
}

// '#', a 4-byte sequence number and one message, or '~' for an aside.
std::string_view split_toy(std::string_view datagram, Frame& frame) {
  if (datagram == "~") {
    frame.kind = Frame::Kind::aside;
    return {};
  }
  if (datagram.size() < 6 || datagram[0] != '#') {
    return "it does not begin with #";
  }
  frame.sequence = feeds::wire::big<std::uint32_t>(datagram, 1);
  frame.messages.push_back(datagram.substr(5));
  return {};
}

DecodeOptions toy(decltype(FeedProtocol::split) split = split_mold_udp64) {
  return {.protocol =
              FeedProtocol{"Toy", [] { return std::make_unique<ToyDecoder>(); }, std::move(split)}};
}

class FeedSets : public ::testing::Test {
 protected:
  void add(std::unique_ptr<Source<Trade>> source) {
    ports.push_back(graph.source("in_" + std::to_string(ports.size()), std::move(source)));
  }
  Ledger run(const RunOptions& options = {}) {
    graph.sink("out", std::make_unique<Keeper>(trades),
               graph.merge<&Trade::ts_event>("tape", {}, ports));
    return graph.run(options).ledger;
  }
  /// What was sent before is drained, since the run is asked to stop from the start.
  Ledger run_live() {
    const std::atomic<bool> stop = true;
    return run({.stop = &stop, .clock = utc_now});
  }
  void send(std::size_t line, const std::string& datagram) const {
    feeds::UdpSocket socket({feeds::resolve_address("line", set.addresses().at(line))});
    socket.prepare_to_send(0);
    socket.send(datagram);
  }
  [[nodiscard]] std::vector<std::string> tape() const {
    std::vector<std::string> lines;
    lines.reserve(trades.size());
    for (const Trade& trade : trades) {
      lines.push_back(std::string(set.names().instrument(trade.instrument).symbol) + " at " +
                      std::to_string(trade.ts_event) + " seq " + std::to_string(trade.seq) +
                      (trade.has(TradeFlag::gap) ? " gap " : "") +
                      std::string(set.names().conditions(trade.conditions)));
    }
    return lines;
  }

  [[nodiscard]] std::vector<std::string> losses() const {
    std::vector<std::string> texts;
    for (const Finding& loss : set.losses()) {
      texts.push_back(loss.input + ": " + loss.text);
    }
    return texts;
  }
  /// Each datagram is '#', its number and a trade of A at that time.
  void write_numbered(const char* name, const std::vector<std::uint64_t>& numbers) const {
    std::vector<TestPacket> packets;
    for (const std::uint64_t number : numbers) {
      packets.push_back({100, udp_frame("#" + integer(number, 4) + toy_trade(number, "A"))});
      packets.push_back({100, udp_frame("~")});
    }
    scratch.write(name, PcapWriter{}.file(packets));
  }

  ScratchDirectory scratch;
  std::vector<Trade> trades;
  FeedSet set;
  Graph graph;
  std::vector<Stream<Trade>> ports;
};

TEST_F(FeedSets, TheBuiltInFeedsGiveTheMarketsOwnTapeThoughEachLineLosesPackets) {
  market::generate({.events = 20'000, .loss = 0.02, .recoverable_loss = true}, scratch.path());
  add(set.read({scratch.path("nyse.pcap")}, {}, {.memory = 64 << 10}));
  add(set.read({scratch.path("psx.pcap")}, {.feed = "itch", .venue = "XPSX"}));
  add(set.read({scratch.path("phlx.pcap")}));
  EXPECT_TRUE(run().balanced());

  EXPECT_THAT(losses(), IsEmpty());
  const std::vector<TapeRow> truth = rows_of(scratch.read("truth.csv"));
  ASSERT_GT(truth.size(), 500U);
  ASSERT_EQ(trades.size(), truth.size());
  for (std::size_t row = 0; row < truth.size(); ++row) {
    const Instrument& instrument = set.names().instrument(trades[row].instrument);
    ASSERT_EQ(std::to_string(trades[row].ts_event), truth[row].ts_event) << row;
    ASSERT_EQ(std::to_string(trades[row].seq), truth[row].seq) << row;
    ASSERT_EQ(instrument.venue, truth[row].venue) << row;
    ASSERT_EQ(instrument.symbol, truth[row].symbol) << row;
    ASSERT_FALSE(trades[row].has(TradeFlag::late)) << row;
  }
}

/// Two feeds of one venue, in sessions of their own, with the same two trades.
std::string two_toy_feeds() {
  const std::string ours = mold(1, {toy_trade(10, "A"), toy_trade(20, "B")});
  const std::string theirs = "2" + ours.substr(1);
  return PcapWriter{}.file({{100, udp_frame(ours)}, {101, udp_frame(theirs, {.port = 26478})}});
}

TEST_F(FeedSets, ASourceGivesEachTradeOnceUnlessDuplicatesAreKept) {
  scratch.write("both.pcap", two_toy_feeds());
  add(set.read({scratch.path("both.pcap")}, toy()));
  add(set.read({scratch.path("both.pcap")}, toy(), {.keep_duplicates = true}));
  EXPECT_EQ(run(), (Ledger{.in = 2 + 4, .out = 2 + 4}));
  EXPECT_EQ(set.duplicates(), 2U);
}

TEST_F(FeedSets, DeduplicateGivesEachTradeOfAMergeOnce) {
  scratch.write("both.pcap", two_toy_feeds());
  scratch.write(
      "later.pcap",
      PcapWriter{}.file({{100, udp_frame(mold(2, {toy_trade(20, "B"), toy_trade(30, "C")}))}}));
  add(set.read({scratch.path("both.pcap")}, toy()));
  add(set.read({scratch.path("later.pcap")}, toy()));
  graph.sink(
      "out", std::make_unique<Keeper>(trades),
      graph.add("once", set.deduplicate(), graph.merge<&Trade::ts_event>("tape", {}, ports)));
  EXPECT_EQ(graph.run().ledger, (Ledger{.in = 4, .out = 3, .filtered = 1}));
  EXPECT_THAT(tape(), ElementsAre("A at 10 seq 1", "B at 20 seq 2", "C at 30 seq 3"));
  EXPECT_EQ(graph.counters().value("once", "duplicates"), 1U);
}

TEST_F(FeedSets, ADayFileThatIsCutOffIsALoss) {
  market::generate({.events = 5000, .venues = {market::Venue::psx}}, scratch.path());
  const std::string day = scratch.read("03092026.PSX_ITCH_50");
  scratch.write("cut", day.substr(0, day.size() - 3));
  add(set.read({scratch.path("cut")}, {.venue = "XPSX", .date = 2026y / 3 / 9}));
  run();
  const std::vector<TapeRow> truth = rows_of(scratch.read("truth.csv"));
  ASSERT_EQ(trades.size(), truth.size());
  EXPECT_EQ(std::to_string(trades.back().ts_event), truth.back().ts_event);
  EXPECT_THAT(losses(), ElementsAre(HasSubstr("cut: byte")));
}

TEST_F(FeedSets, AnOwnProtocolHasItsLinesJoinedAndItsGapsAndRefusalsAccountedFor) {
  const Destination line_b{.port = 26478};
  const std::string first = mold(1, {toy_trade(20, "B"), toy_trade(10, "A")});
  const std::string last = mold(8, {"N", "?", toy_trade(50, "E")});
  scratch.write("a.pcap", PcapWriter{}.file({{100, udp_frame(first)}, {300, udp_frame(last)}}));
  scratch.write("b.pcap",
                PcapWriter{}.file({{101, udp_frame(first, line_b)},
                                   {200, udp_frame(mold(3, {toy_trade(30, "C")}), line_b)},
                                   {301, udp_frame(last, line_b)}}));
  add(set.read({scratch.path("a.pcap"), scratch.path("b.pcap")}, toy()));

  EXPECT_EQ(run(), (Ledger{.in = 6, .out = 4, .filtered = 1, .rejected = 1}));
  EXPECT_THAT(tape(), ElementsAre("A at 10 seq 2", "B at 20 seq 1", "C at 30 seq 3",
                                  "E at 50 seq 10 gap missed"));
  EXPECT_EQ(trades.at(2).ts_recv, 200);
  EXPECT_THAT(losses(),
              ::testing::UnorderedElementsAre(HasSubstr("It has no time."), HasSubstr("4 to 7")));
  const Report report = set.report();
  EXPECT_EQ(std::tuple(report.missing, report.duplicates, report.ports.size()),
            std::tuple(4U, 5U, 2U));
}

class CallLogger final : public FeedDecoder {
 public:
  explicit CallLogger(std::string& calls) : calls_(&calls) {}

  void decode(const FeedMessage& message) override { *calls_ += message.bytes(); }
  void on_session_start() override { *calls_ += '('; }
  void on_session_end() override { *calls_ += ')'; }

 private:
  std::string* calls_;
};

TEST_F(FeedSets, AnOwnDecoderIsToldWhenEachSessionStartsAndEnds) {
  const std::string end = "TOYSESSION" + integer(3, 8) + integer(0xffff, 2);
  const auto next = [](const std::string& packet) { return "NEW" + packet.substr(3); };
  scratch.write("a.pcap", PcapWriter{}.file({{100, udp_frame(mold(1, {"a", "b"}))},
                                             {200, udp_frame(end)},
                                             {300, udp_frame(next(mold(1, {"c"})))},
                                             {400, udp_frame(next(mold(2, {"d"})))},
                                             {500, udp_frame(next(end))}}));
  std::string calls;
  add(set.read(
      {scratch.path("a.pcap")},
      {.protocol = FeedProtocol{"Log", [&] { return std::make_unique<CallLogger>(calls); }}}));
  run();
  EXPECT_THAT(calls, ::testing::MatchesRegex(R"(\(ab\)+\(cd\)+)"));
}

TEST_F(FeedSets, AnOwnTransportIsGivenAFreshFrameEachTimeAndAnEmptyFileIsOnlyNoted) {
  write_numbered("a.pcap", {1, 1, 2, 3});
  scratch.write("empty.pcap", "");
  add(set.read({scratch.path("a.pcap"), scratch.path("empty.pcap")}, toy(split_toy)));
  add(set.read({scratch.path("empty.pcap")}));
  run();
  EXPECT_THAT(tape(), ElementsAre("A at 1 seq 1", "A at 2 seq 2", "A at 3 seq 3"));
  EXPECT_THAT(losses(), IsEmpty());
  EXPECT_THAT(set.notes(),
              ::testing::Contains(::testing::Field(&Finding::text, HasSubstr("empty"))));
}

TEST_F(FeedSets, AMessageNumberedZeroIsALossUnlessTheProtocolHasNoNumbers) {
  write_numbered("a.pcap", {0, 3, 4});
  DecodeOptions unnumbered = toy(split_toy);
  unnumbered.protocol->numbered = false;
  add(set.read({scratch.path("a.pcap")}, unnumbered));
  write_numbered("b.pcap", {0, 1});
  add(set.read({scratch.path("b.pcap")}, toy(split_toy)));
  run();
  EXPECT_THAT(tape(), ElementsAre("A at 0 seq 0", HasSubstr("A at 1 seq 1"), "A at 3 seq 0",
                                  "A at 4 seq 0"));
  EXPECT_THAT(losses(), ElementsAre(HasSubstr("b.pcap")));
}

TEST_F(FeedSets, AnAddressThatCannotBeSplitIsALossUnlessItIsLeftOut) {
  const std::string capture = PcapWriter{}.file(
      {{100, udp_frame(mold(1, {toy_trade(10, "A")}))}, {101, udp_frame("other", {.port = 9})}});
  scratch.write("all.pcap", capture);
  scratch.write("one.pcap", capture);
  add(set.read({scratch.path("all.pcap")}, toy()));
  add(set.read({scratch.path("one.pcap")}, toy(), {.stream = "233.54.12.111:26477"}));
  EXPECT_EQ(run().out, 2U);
  EXPECT_THAT(losses(), ElementsAre(HasSubstr("all.pcap")));
}

TEST_F(FeedSets, AFileThatIsNotReadToItsEndIsALoss) {
  write_numbered("a.pcap", {1, 2});
  add(set.read({scratch.path("a.pcap")}, toy(split_toy)));
  EXPECT_EQ(run_live().out, 0U);
  EXPECT_THAT(losses(), ElementsAre(HasSubstr("the run ended before")));
}

TEST_F(FeedSets, ATradeWithNoInstrumentStopsTheRun) {
  struct Forgetful final : FeedDecoder {
    void decode(const FeedMessage& message) override { message.emit({}); }
  };
  write_numbered("a.pcap", {1, 2});
  add(set.read(
      {scratch.path("a.pcap")},
      {.protocol = FeedProtocol{"Toy", [] { return std::make_unique<Forgetful>(); }, split_toy}}));
  EXPECT_THAT([&] { run(); }, ThrowsMessage<std::invalid_argument>(HasSubstr("instrument()")));
}

TEST_F(FeedSets, OwnProtocolsAreMergedLiveFromTwoLines) {
  add(set.listen("127.0.0.1:0", toy(), {.line_b = "127.0.0.2:0"}));
  add(set.listen("127.0.0.1:0", toy(split_toy)));
  const std::chrono::nanoseconds before = utc_now();
  send(0, mold(1, {toy_trade(10, "A")}));
  send(1, mold(1, {toy_trade(10, "A"), toy_trade(30, "C")}));
  send(0, mold(3, {"Q" + integer(35, 8), toy_trade(40, "D")}));
  send(2, "#" + integer(1, 4) + toy_trade(20, "B"));
  EXPECT_EQ(run_live(), (Ledger{.in = 4, .out = 4}));
  EXPECT_THAT(tape(),
              ElementsAre("A at 10 seq 1", "B at 20 seq 1", "C at 30 seq 2", "D at 40 seq 4"));
  EXPECT_GE(trades.at(0).ts_recv, before.count());
  EXPECT_THAT(losses(), IsEmpty());
}

TEST_F(FeedSets, AGapThatStaysOpenLiveIsALoss) {
  add(set.listen("127.0.0.1:0", toy()));
  send(0, mold(1, {toy_trade(10, "A")}));
  send(0, mold(4, {toy_trade(40, "D")}));
  run_live();
  EXPECT_THAT(tape(), ElementsAre("A at 10 seq 1", "D at 40 seq 4 gap missed"));
  EXPECT_THAT(losses(), ElementsAre(HasSubstr("2 to 3")));
}

TEST_F(FeedSets, ListeningOnTheSteadyClockIsRefused) {
  add(set.listen("127.0.0.1:0"));
  EXPECT_THAT([&] { run(); }, ThrowsMessage<std::invalid_argument>(HasSubstr("RunOptions::clock")));
}

TEST_F(FeedSets, WhatCannotBeReadIsRefusedWithItsCause) {
  scratch.write("a.csv", "time,symbol,price\n1,A,2\n");
  const auto reading = [this](const char* name, const DecodeOptions& decoding = {}) {
    return [this, name, decoding] { add(set.read({scratch.path(name)}, decoding)); };
  };
  EXPECT_THAT(reading("none"), ThrowsMessage<std::runtime_error>(HasSubstr("none: cannot open")));
  EXPECT_THAT(reading("a.csv"), ThrowsMessage<std::runtime_error>(HasSubstr("not a capture")));
  EXPECT_THAT(reading("a.csv", {.feed = "ITCH5"}),
              ThrowsMessage<std::invalid_argument>(HasSubstr("pillar, itch")));
  EXPECT_THAT(reading("a.csv", {.protocol = FeedProtocol{"Toy", {}}}),
              ThrowsMessage<std::invalid_argument>(HasSubstr("make_decoder")));
  EXPECT_THAT(
      [&] { add(set.listen("127.0.0.1:0", {.feed = "pillar"}, {.recover = "127.0.0.1:9"})); },
      ThrowsMessage<std::invalid_argument>(HasSubstr("needs retransmit=")));
}

}  // namespace
}  // namespace tapeline::testing
