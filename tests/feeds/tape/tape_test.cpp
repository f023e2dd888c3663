#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "feeds/feed_rig.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/tape/block_header.hpp"
#include "feeds/outputs/tape/record_decoder.hpp"
#include "feeds/outputs/tape/tape_reader.hpp"
#include "feeds/outputs/tape/tape_writer.hpp"
#include "support/market_data.hpp"

namespace tapeline::feeds {
namespace {

using tape::BlockHeader;
using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::FeedRig;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;
using Lines = FeedRig::Lines;
using namespace std::string_literals;

class StringSink final : public ByteSink {
 public:
  explicit StringSink(std::string& bytes) noexcept : bytes_(&bytes) {}

  void write(std::string_view more) override { *bytes_ += more; }
  void finish() override {}

 private:
  std::string* bytes_;
};

struct Recorder {
  Recorder() { writer->begin({.names = &rig.names, .is_recording = true}); }

  [[nodiscard]] Trade trade(std::int64_t ts_event, std::string_view symbol = "IBM",
                            std::string_view conditions = "", std::uint32_t input = 0) {
    return {.ts_event = ts_event,
            .ts_recv = ts_event + 1000,
            .instrument = *rig.names.add_instrument("XNYS", symbol, input),
            .conditions = *rig.names.add_conditions(conditions)};
  }
  void add(const Trade& one) {
    const Item item(one);
    writer->add(Trades(&item, 1));
    lines.push_back(rig.line_of(one));
  }
  void end_block() const { writer->poll(writer->poll({})); }
  [[nodiscard]] std::string finish() const {
    writer->end();
    writer->finish();
    return bytes;
  }

  FeedRig rig;
  std::string bytes;
  std::unique_ptr<RecordWriter> writer = make_tape_writer(std::make_unique<StringSink>(bytes));
  Lines lines;
};

struct Replay {
  explicit Replay(std::string bytes, const std::function<void(FeedRig&)>& set_up = {},
                  std::size_t step = std::string::npos) {
    if (set_up) {
      set_up(rig);
    }
    lines = rig.read_file(tape_file, std::move(bytes), step);
    losses = tapeline::texts_of(rig.input.losses());
  }

  FeedRig rig;
  Lines lines;
  Lines losses;
};

auto at_byte(std::size_t offset, const std::string& words = "") {
  return AllOf(StartsWith("byte " + std::to_string(offset) + ": "), HasSubstr(words));
}

/// Three blocks of two trades, at 10 and 11, 20 and 21, 30 and 31, and the end marker.
class SmallTape : public ::testing::Test {
 public:
  SmallTape() {
    for (const std::int64_t time : {10, 20, 30}) {
      recorder.add(recorder.trade(time, "S" + std::to_string(time)));
      recorder.add(recorder.trade(time + 1, "IBM", "F"));
      recorder.end_block();
      starts.push_back(recorder.bytes.size());
    }
    bytes = recorder.finish();
    starts.push_back(bytes.size());
  }

  [[nodiscard]] std::size_t block_at(std::size_t offset) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(starts, offset) - starts.begin() - 1);
  }
  [[nodiscard]] std::string block(std::size_t number) const {
    return bytes.substr(starts[number], starts[number + 1] - starts[number]);
  }
  [[nodiscard]] Lines lines_of(const std::vector<std::size_t>& blocks) const {
    Lines lines;
    for (const std::size_t number : blocks) {
      for (std::size_t line = 2 * number; line < 2 * number + 2 && line < 6; ++line) {
        lines.push_back(recorder.lines[line]);
      }
    }
    return lines;
  }
  [[nodiscard]] static std::vector<std::size_t> first(std::size_t count) {
    std::vector<std::size_t> blocks(count);
    std::iota(blocks.begin(), blocks.end(), 0);
    return blocks;
  }
  /// The tape with another payload in its second block, under sound checksums.
  [[nodiscard]] std::string with_second_payload(const std::string& payload) const {
    BlockHeader header = *BlockHeader::read(block(1));
    header.payload_size = static_cast<std::uint32_t>(payload.size());
    header.payload_checksum = tape::checksum(payload);
    std::string front(BlockHeader::size, '\0');
    header.put(front.data());
    return block(0) + front + payload + block(2) + block(3);
  }

  Recorder recorder;
  std::string bytes;
  std::vector<std::size_t> starts{0};
};

// Neither file may ever change: they stand for the tapes that users have kept.
TEST(Tape, OpensVersionOne) {
  const std::string bytes = testing::contents_of(TAPELINE_SAMPLES "/version-1.tape");
  const std::string expected = testing::contents_of(TAPELINE_SAMPLES "/version-1.csv");
  for (const std::size_t step : {std::string::npos, std::size_t{1}}) {
    const Replay replay(bytes, {}, step);
    std::string csv = expected.substr(0, expected.find('\n') + 1);
    for (const std::string& line : replay.lines) {
      csv += line + '\n';
    }
    EXPECT_EQ(csv, expected);
    EXPECT_THAT(replay.losses, IsEmpty());
  }
}

TEST(Tape, WritesTheExampleInTheManual) {
  Recorder recorder;
  const auto buy = [&](Trade trade, std::int64_t cents, std::int64_t shares, std::uint64_t seq) {
    trade.price = cents * Trade::price_scale / 100;
    trade.size = shares * Trade::size_scale;
    trade.seq = seq;
    trade.set_side(Side::buy);
    trade.set_known(TradeField::ts_recv, false);
    trade.set_known(TradeField::trade_id, false);
    recorder.add(trade);
  };
  buy(recorder.trade(1000), 25025, 100, 7);
  buy(recorder.trade(1005, "IBM", "I"), 25024, 3, 8);
  const std::string bytes = recorder.finish();
  EXPECT_EQ(bytes.substr(BlockHeader::size, bytes.size() - 2 * BlockHeader::size),
            "\x02\x09\x04XNYS\x03IBM"
            "\x01\x0d\x54\x00\x00\x02\x9b\x10\xd0\x07\x14\xa3\x07\xc8\x0e"
            "\x03\x02\x01I"
            "\x01\x0b\x54\x00\x10\x01\x99\x10\x02\x0a\x13\x06\x02"s);
}

Trade random_trade(Recorder& recorder, std::mt19937_64& random) {
  const auto number = [&] {
    const std::uint64_t bits = random();
    const std::uint64_t magnitude = (bits >> (random() % 64)) * (bits % 3 == 0 ? 1'000'000 : 1);
    return bits % 5 == 0 ? 0 - magnitude : magnitude;
  };
  const std::string symbol = "S " + std::to_string(random() % 300);
  Trade trade = recorder.trade(0, symbol, std::string(random() % 3, ' '));
  for (std::int64_t* const field : {&trade.ts_event, &trade.ts_recv, &trade.price, &trade.size}) {
    *field = static_cast<std::int64_t>(number());
  }
  trade.trade_id = number();
  trade.seq = number();
  trade.set_kind(static_cast<TradeKind>(random() % 4));
  trade.set_side(static_cast<Side>(random() % 3));
  trade.set(static_cast<TradeFlag>(random() % 6), random() % 2 == 0);
  trade.set_known(static_cast<TradeField>(trade.seq % 4), random() % 2 == 0);
  return trade;
}

TEST(Tape, GivesBackAnyTradesAcrossFullBlocks) {
  Recorder recorder;
  std::mt19937_64 random(1);
  while (recorder.lines.size() < 15'000) {
    recorder.add(random_trade(recorder, random));
  }
  EXPECT_GT(recorder.bytes.size(), 512U << 10U);
  const Replay replay(recorder.finish());
  EXPECT_TRUE(replay.lines == recorder.lines);
  EXPECT_THAT(replay.losses, IsEmpty());
  EXPECT_EQ(replay.rig.tally.taken, 15'000U);
}

TEST(Tape, HasTheSameBytesHoweverNamesWereNumbered) {
  Recorder plain;
  Recorder shuffled;
  static_cast<void>(shuffled.trade(0, "B", "Y"));
  for (std::uint32_t input = 0; input < 4; ++input) {
    const char* const symbol = input % 2 == 0 ? "A" : "B";
    const char* const conditions = input < 2 ? "X" : "Y";
    plain.add(plain.trade(5, symbol, conditions));
    shuffled.add(shuffled.trade(5, symbol, conditions, input));
  }
  EXPECT_EQ(plain.finish(), shuffled.finish());
}

TEST(Tape, WritesOnlyWhenFlushedOrFinished) {
  Recorder recorder;
  recorder.end_block();
  recorder.add(recorder.trade(1));
  EXPECT_THAT(recorder.bytes, IsEmpty());
  recorder.end_block();
  EXPECT_EQ(Replay(recorder.bytes).lines, recorder.lines);
  const std::size_t flushed = recorder.bytes.size();
  EXPECT_EQ(recorder.finish().size(), flushed + BlockHeader::size);
}

TEST(Tape, MayHaveNoTrades) {
  const Replay replay(Recorder().finish());
  EXPECT_THAT(replay.lines, IsEmpty());
  EXPECT_THAT(replay.losses, IsEmpty());
}

TEST(Tape, HoldsLongNamesAndRefusesLongerOnes) {
  Recorder recorder;
  for (const std::size_t size : {248U, 249U, 254U, 255U, 65'535U, 65'534U, 65'533U}) {
    recorder.add(recorder.trade(1, std::string(size, 's'), std::string(size, 'c')));
  }
  const std::string too_long(65'536, 'x');
  EXPECT_THAT([&] { recorder.add(recorder.trade(2, too_long, "new")); },
              ThrowsMessage<FeedError>(AllOf(HasSubstr("symbol"), HasSubstr("65536 bytes"))));
  EXPECT_THAT([&] { recorder.add(recorder.trade(2, "NEW", too_long)); },
              ThrowsMessage<FeedError>(HasSubstr("conditions")));
  recorder.add(recorder.trade(3, "NEW", "new"));
  EXPECT_TRUE(Replay(recorder.finish()).lines == recorder.lines);
}

TEST_F(SmallTape, IsRecognisedByItsFirstBytes) {
  EXPECT_EQ(tape_file.recognise(bytes, false), Likeness::yes);
  EXPECT_EQ(tape_file.recognise(bytes.substr(0, 3), false), Likeness::needs_more);
  EXPECT_EQ(tape_file.recognise(bytes.substr(0, 3), true), Likeness::yes);
  EXPECT_EQ(tape_file.recognise("T", false), Likeness::no);
  EXPECT_EQ(tape_file.recognise("", true), Likeness::no);
}

TEST_F(SmallTape, GivesItsWholeBlocksAfterACutAtAnyByte) {
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const std::size_t cut = block_at(size);
    const Replay replay(bytes.substr(0, size));
    ASSERT_EQ(replay.lines, lines_of(first(cut))) << size;
    ASSERT_THAT(replay.losses,
                ElementsAre(at_byte(starts[cut], size == starts[cut] ? "no end marker" : "block")));
  }
}

TEST_F(SmallTape, LosesOneBlockToDamageAtAnyByte) {
  for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
    std::string damaged = bytes;
    damaged[offset] = static_cast<char>(damaged[offset] ^ (1 << (offset % 7 + 1)));
    const std::size_t hit = block_at(offset);
    std::vector<std::size_t> others = first(3);
    std::erase(others, hit);
    const Replay replay(damaged, {}, 1 + offset % 150);
    ASSERT_EQ(replay.lines, lines_of(others)) << offset;
    ASSERT_THAT(replay.losses,
                ElementsAre(at_byte(starts[hit], hit < 3 ? "(2 trades)" : "no sound block")));
  }
}

TEST_F(SmallTape, JoinsAnotherEvenAfterACut) {
  for (std::size_t size = 1; size <= bytes.size(); ++size) {
    std::vector<std::size_t> blocks = first(block_at(size));
    blocks.insert(blocks.end(), {0, 1, 2});
    const Replay replay(bytes.substr(0, size) + bytes);
    ASSERT_EQ(replay.lines, lines_of(blocks)) << size;
    ASSERT_EQ(replay.losses.size(), size < bytes.size() ? 1U : 0U) << size;
  }
}

TEST_F(SmallTape, IsFoundInsideWhatACutBlockPromised) {
  Recorder large;
  large.add(large.trade(1, std::string(5000, 's')));
  const Replay replay(large.finish().substr(0, 200) + bytes);
  EXPECT_EQ(replay.lines, recorder.lines);
  EXPECT_THAT(replay.losses, ElementsAre(at_byte(0, "at byte 200")));
}

TEST_F(SmallTape, ShowsBlocksThatAreMissingOrRepeated) {
  EXPECT_THAT(Replay(bytes.substr(starts[2])).losses, ElementsAre(at_byte(0, "(4 trades)")));
  EXPECT_THAT(Replay(block(0) + block(1) + block(3)).losses,
              ElementsAre(at_byte(starts[2], "(2 trades)")));
  EXPECT_THAT(Replay(block(0) + block(1) + bytes.substr(starts[1])).losses,
              ElementsAre(at_byte(starts[2], "does not follow")));
  EXPECT_THAT(Replay(bytes + "\n").losses, ElementsAre(at_byte(bytes.size(), "damaged")));
}

TEST_F(SmallTape, RefusesALaterVersion) {
  EXPECT_THAT([&] { Replay(bytes + bytes.substr(0, 8) + "\x03\xfc"); },
              ThrowsMessage<FeedError>(HasSubstr("input: byte " + std::to_string(bytes.size()) +
                                                 ": the tape is of version 3")));
}

TEST_F(SmallTape, GivesNothingOfABlockWhoseRecordsAreMalformed) {
  const std::string payload = block(1).substr(BlockHeader::size);
  for (std::size_t size = 0; size < payload.size(); ++size) {
    const Replay replay(with_second_payload(payload.substr(0, size)));
    ASSERT_EQ(replay.lines, lines_of({0, 2})) << size;
    ASSERT_THAT(replay.losses, ElementsAre(at_byte(starts[1], "damaged")));
  }
}

TEST(TapeRecords, AreCheckedOneByOne) {
  tape::RecordDecoder decoder({[](std::string_view, std::string_view, FeedChannel) { return 0U; },
                               [](std::string_view) { return std::uint16_t{1}; }});
  const auto decode = [&](const std::string& records) {
    const std::string run = "\x02\x02\0\0"s + records;
    const std::vector<char> exact(run.begin(),
                                  run.end());  // So that a sanitizer sees past its end.
    return decoder.decode({exact.data(), exact.size()});
  };
  EXPECT_EQ(decode("\x01\x06\0\0\0\0\0\0"s), 2U);
  EXPECT_FALSE(decode("\x01\x05\0\0\0\0\0"s)) << "no room for its codes";
  EXPECT_FALSE(decode("\x01\x06\0\0\0\0\0\x80"s)) << "no room for its numbers";
  EXPECT_FALSE(decode("\x01\x06\x0c\0\0\0\0\0"s)) << "no such side";
  EXPECT_FALSE(decode("\x01\x07\0\0\x01\0\0\0\x02"s)) << "no such instrument";
  EXPECT_FALSE(decode("\x01\x07\0\0\x10\0\0\0\x02"s)) << "no such conditions";
  EXPECT_FALSE(decode("\x02\x01\0"s)) << "no symbol";
  EXPECT_FALSE(decode("\x03\x01\x05"s)) << "no room for its text";
  EXPECT_FALSE(decode("\x63\xff\0\0"s)) << "no room for its length";
}

TEST_F(SmallTape, DoesNotDecodeBlocksOutsideTheSelection) {
  const std::string undecodable = with_second_payload("\x01");
  const auto select = [&](std::int64_t from, std::int64_t to, std::int64_t Trade::* key,
                          std::int64_t clock_offset = 0) {
    const Replay replay(undecodable, [&](FeedRig& rig) {
      rig.schema.key = key;
      rig.schema.selection = {.from = from, .to = to};
      rig.input.options.clock_offset = clock_offset;
    });
    return std::tuple(replay.lines.size(), replay.rig.tally.filtered, replay.losses.size());
  };
  const auto skipped = std::tuple(1U, 5U, 0U);
  const auto decoded = std::tuple(1U, 3U, 1U);
  EXPECT_EQ(select(11, 20, &Trade::ts_event), skipped);
  EXPECT_EQ(select(11, 21, &Trade::ts_event), decoded);
  EXPECT_EQ(select(22, 31, &Trade::ts_event), skipped);
  EXPECT_EQ(select(21, 31, &Trade::ts_event), decoded);
  EXPECT_EQ(select(1022, 1031, &Trade::ts_recv), skipped);
  EXPECT_EQ(select(1021, 1031, &Trade::ts_recv), decoded);
  EXPECT_EQ(select(122, 131, &Trade::ts_event, 100), skipped);
  EXPECT_EQ(select(121, 131, &Trade::ts_event, 100), decoded);
}

TEST(Tape, DoesNotSkipATradeThatLacksTheKey) {
  Recorder recorder;
  Trade trade = recorder.trade(1);
  trade.set_known(TradeField::ts_recv, false);
  recorder.add(trade);
  const auto by_receive_time = [](FeedRig& rig) {
    rig.schema = {&rig.names, &Trade::ts_recv, true, {.to = 5000}};
  };
  EXPECT_THAT([&] { Replay(recorder.finish(), by_receive_time); },
              ThrowsMessage<FeedError>(HasSubstr("no receive time")));
}

TEST_F(SmallTape, TakesAVenueAndAChoiceOfSymbols) {
  const Replay replay(bytes, [](FeedRig& rig) {
    rig.input.options.venue = "HERE";
    rig.schema.selection.symbols = {"S20"};
  });
  EXPECT_THAT(replay.lines, ElementsAre("20,1020,HERE,S20,0,0,,trade,0,0,,"));
  EXPECT_EQ(replay.rig.tally.filtered, 5U);
}

}  // namespace
}  // namespace tapeline::feeds
