#include "feeds/wire/capture/packet_rows.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "feeds/bytes/programs.hpp"
#include "feeds/capture/read_capture.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::testing {
namespace {

using namespace std::chrono_literals;
using feeds::Row;
using Format = feeds::CaptureOutput::Format;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

constexpr PcapngWriter ng;

struct MemoryFile final : feeds::ByteSink {
  void write(std::string_view more) override {
    if (full) {
      throw feeds::FeedError("the disk is full");
    }
    bytes += more;
  }
  void finish() override { finished = true; }

  std::string bytes;
  bool full = false;
  bool finished = false;
};

/// Inputs that are read whole, sorted together, and written.
struct Merge {
  feeds::FeedInput& add(const std::string& file, const feeds::FeedOptions& options = {}) {
    const auto number = static_cast<std::uint32_t>(inputs.size());
    feeds::FeedInput& input =
        inputs.emplace_back(feeds::FeedInput{"in" + std::to_string(number), number, options});
    feeds::ByteWindow window(std::make_unique<MemoryStream>(file), pool);
    const auto reader = feeds::open_packets(input, window, interfaces, selection);
    std::array<Row, 5> batch;
    for (feeds::Read got; (got = reader->read(batch)).flow != feeds::Flow::end;) {
      for (const Row& row : std::span(batch).first(got.size)) {
        rows.emplace_back(row);
      }
    }
    tally = reader->tally();
    return input;
  }

  void open(const std::vector<Format>& formats) {
    std::vector<feeds::CaptureOutput> outputs;
    outputs.reserve(formats.size());
    for (const Format format : formats) {
      outputs.push_back({"out", format, format == Format::pcap ? &pcap : &pcapng});
    }
    sink = feeds::make_capture_sink(outputs, interfaces);
    sink->open({.name = "out", .counters = &counters});
  }

  void write(const std::vector<Format>& formats = {Format::pcap, Format::pcapng}) {
    open(formats);
    // By insertion, since stable_sort's buffer is not aligned for an Item.
    const auto key_of = [](const Item<Row>& item) { return item.value.key; };
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      std::rotate(std::ranges::upper_bound(rows.begin(), row, key_of(*row), {}, key_of), row,
                  row + 1);
    }
    EXPECT_EQ(sink->push(rows), rows.size());
    EXPECT_TRUE(sink->finish());
  }

  /// True if every block can be leased again, with no need for a new one.
  [[nodiscard]] bool has_all_back() {
    const std::size_t made = pool.size();
    std::vector<feeds::BlockLease> leases(made);
    std::ranges::generate(leases, [this] { return feeds::BlockLease(pool, 0); });
    return pool.size() == made;
  }

  feeds::BlockPool pool{1024};
  feeds::InterfaceTable interfaces;
  feeds::Selection<std::int64_t> selection;
  std::deque<feeds::FeedInput> inputs;
  std::vector<Item<Row>> rows;
  feeds::Tally tally;  ///< Of the last input.
  MemoryFile pcap;
  MemoryFile pcapng;
  CounterRegistry counters;
  std::unique_ptr<Sink<Row>> sink;
};

TEST(PacketMerge, InterleavesMicrosecondsWithNanosecondsInEitherByteOrder) {
  const Packets expected{{one_evening + 1900, "first", 1500},
                         {one_evening + 2000, "second", 70'000},
                         {one_evening + 2100, "third"}};
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    Merge merge;
    merge.add(PcapWriter{true, order}.file({expected[0], expected[2]}));
    merge.add(PcapWriter{false, order}.file({expected[1]}));
    merge.write();
    EXPECT_EQ(merge.pcap.bytes, PcapWriter{}.file(expected));
    EXPECT_EQ(read_capture(merge.pcapng.bytes).packets, expected);
    EXPECT_TRUE(merge.pcap.finished && merge.pcapng.finished);
    EXPECT_EQ(merge.counters.value("out", "rows_written"), 3U);
  }
}

TEST(PacketMerge, WritesPacketsOfEverySizeWithOneDigestForEitherFormat) {
  Packets packets;
  for (std::size_t number = 0; number < 2500; ++number) {
    const std::size_t size = number % 1000 == 999 ? feeds::largest_packet : number % 140;
    packets.push_back({one_evening, std::string(size, static_cast<char>('a' + number % 23))});
  }
  const std::string file = PcapngWriter{std::endian::big}.file(packets);
  Merge to_pcap;
  to_pcap.add(file);
  to_pcap.write({Format::pcap});
  EXPECT_TRUE(to_pcap.pcap.bytes == PcapWriter{}.file(packets));
  EXPECT_TRUE(to_pcap.has_all_back());

  Merge to_pcapng;
  to_pcapng.add(to_pcap.pcap.bytes);
  to_pcapng.write({Format::pcapng});
  EXPECT_TRUE(to_pcapng.pcapng.bytes.ends_with(ng.file(packets).substr(ng.file({}).size())));
  EXPECT_EQ(to_pcapng.counters.value("out", "digest"), to_pcap.counters.value("out", "digest"));

  Merge shifted;
  shifted.add(file, {.clock_offset = 1});
  shifted.write({Format::pcapng});
  EXPECT_NE(shifted.counters.value("out", "digest"), to_pcap.counters.value("out", "digest"));
}

TEST(PacketMerge, NumbersInterfacesByFirstUseAndTsharkReadsTheResult) {
  const std::string ip = ipv4(udp("hi", 7000));
  const std::string named = ng.section() + ng.interface(1, ng.option(2, "idle")) +
                            ng.interface(113, ng.option(2, "any")) +
                            ng.packet({1'700'000'000'000'002, cooked(ip)}, 1);
  const std::string plain = PcapWriter{}.file({{one_evening + 1, ethernet(ip), 64}});
  Merge merge;
  merge.add(named + named);
  merge.add(plain);
  merge.write({Format::pcapng});
  Merge reversed;
  reversed.add(plain);
  reversed.add(named + named);
  reversed.write({Format::pcapng});
  EXPECT_EQ(merge.pcapng.bytes, reversed.pcapng.bytes);
  EXPECT_EQ(output_of("tshark -n -r in -T fields -E separator=, -e frame.time_epoch -e frame.len "
                      "-e frame.interface_id -e frame.interface_name -e udp.dstport 2>errors",
                      merge.pcapng.bytes),
            "1700000000.000000001,64,0,unknown,7000\n"
            "1700000000.000002000,46,1,any,7000\n"
            "1700000000.000002000,46,1,any,7000\n");
}

TEST(PacketMerge, WritesThePcapThatMergecapDoes) {
  const Packets packets = some_packets(5);
  const std::string file = PcapWriter{false, std::endian::big}.file(packets);
  Merge merge;
  merge.add(file);
  merge.add(file);
  merge.write();
  EXPECT_EQ(merge.pcap.bytes, output_of("mergecap -F nsecpcap -w both in in && cat both", file));
}

TEST(PacketMerge, WritesNothingEarlyAndAValidCaptureForNoPackets) {
  Merge merge;
  merge.open({Format::pcap, Format::pcapng});
  merge.sink->poll(1s);
  merge.sink->poll(2s);
  EXPECT_EQ(merge.pcap.bytes + merge.pcapng.bytes, "");
  merge.sink->finish();
  EXPECT_EQ(merge.pcap.bytes, PcapWriter{}.header());
  EXPECT_EQ(output_of("editcap -F nsecpcap in copy && cat copy", merge.pcapng.bytes),
            PcapWriter{}.header());
}

TEST(PacketMerge, WritesAWaitingPacketWithinAMillisecond) {
  const std::string file = PcapWriter{}.file(some_packets(1));
  Merge merge;
  merge.add(file);
  merge.open({Format::pcap});
  merge.sink->push(merge.rows);
  EXPECT_EQ(merge.sink->poll(5ms).deadline, 6ms);
  EXPECT_EQ(merge.pcap.bytes, "");
  merge.sink->poll(6ms);
  EXPECT_EQ(merge.pcap.bytes, file);
}

void expect_refusal(Merge& merge, Format format, const ::testing::Matcher<std::string>& message) {
  EXPECT_THAT([&] { merge.write({format}); }, ThrowsMessage<feeds::FeedError>(message));
  EXPECT_TRUE(merge.has_all_back());
}

TEST(PacketMerge, RefusesWhatAnOutputCannotHoldAndGivesEveryBlockBack) {
  Merge mixed;
  mixed.add(PcapWriter{}.file(some_packets(40)));
  mixed.add(ng.file(some_packets(40), 276));
  expect_refusal(mixed, Format::pcap,
                 AllOf(HasSubstr("in0 has Ethernet packets and in1 has Linux cooked v2"),
                       HasSubstr(".pcapng")));

  const std::int64_t year_2106 = (std::int64_t{1} << 32U) * 1'000'000'000;
  const Packets far{{year_2106 - 1, "fits"}, {year_2106, "late"}};
  Merge late;
  late.add(ng.file(far));
  expect_refusal(late, Format::pcap, HasSubstr("in0: byte 92: this packet's time is after"));
  Merge roomy;
  roomy.add(ng.file(far));
  roomy.write({Format::pcapng});
  EXPECT_EQ(read_capture(roomy.pcapng.bytes).packets, far);

  Merge early;
  early.add(PcapWriter{}.file({{5, "early"}}), {.clock_offset = -6});
  expect_refusal(early, Format::pcapng, HasSubstr("in0: byte 24: this packet's time is before"));

  Merge full;
  full.add(PcapWriter{}.file(Packets(20, {1, std::string(9000, 'x')})));
  full.pcap.full = true;
  expect_refusal(full, Format::pcap, HasSubstr("the disk is full"));
}

TEST(PacketRows, AreSelectedByTheirCorrectedTimes) {
  Merge merge;
  merge.selection = {.from = one_evening + 10'000, .to = one_evening + 12'000};
  merge.add(PcapWriter{}.file(some_packets(30)), {.clock_offset = -1000});
  EXPECT_EQ(merge.tally.taken, 2U);
  EXPECT_EQ(merge.tally.filtered, 28U);
  merge.write();
  const Packets all = some_packets(30);
  EXPECT_EQ(read_capture(merge.pcap.bytes).packets,
            (Packets{{all[10].time, all[11].frame}, {all[11].time, all[12].frame}}));
  EXPECT_THAT([&] { merge.add(ng.file(all), {.clock_offset = 5 * one_evening}); },
              ThrowsMessage<feeds::FeedError>(HasSubstr("in1: byte 56: clock_offset=")));
  EXPECT_TRUE(merge.has_all_back());
}

TEST(PacketRows, AreSelectedByGroupAndPortWithAllTheirFragments) {
  const Destination line_b{.host = 0xe9360c70};
  const std::string split = udp("in two pieces");
  const Packets kept{{1, udp_frame("a")},
                     {2, udp_frame("b", line_b)},
                     {3, ethernet(ipv4(split.substr(16), {.offset = 16}))},
                     {4, ethernet(ipv4(split.substr(0, 16), {.more_fragments = true}))},
                     {5, udp_frame("snapped").substr(0, 44), 49}};
  const Packets others{{6, udp_frame("another group", {.host = 0xe9360c71})},
                       {7, udp_frame("another port", {.port = 1})},
                       {8, ethernet("ARP", {0x0806})}};
  Merge merge;
  const feeds::FeedInput& input =
      merge.add(PcapWriter{}.file(others) + PcapWriter{}.file(kept) + ng.file(kept, 253),
                {.stream = feeds::Address::parse("233.54.12.111:26477"),
                 .line_b = feeds::Address::parse("233.54.12.112:26477")});
  merge.write();
  EXPECT_EQ(read_capture(merge.pcap.bytes).packets, kept);
  EXPECT_EQ(merge.tally.filtered, 8U);
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()),
              ElementsAre(HasSubstr("link type 253 cannot be read")));
}

TEST(PacketRows, SayOnceWhatIsNotCarriedOver) {
  const std::string annotated = ng.packet({1, "x"}, 0, ng.option(1, "look") + ng.option(2, "flag"));
  Merge merge;
  EXPECT_THAT(texts_of(merge.add(ng.file(some_packets(2))).findings.notes()), IsEmpty());
  EXPECT_THAT(
      texts_of(merge.add(ng.file({}) + annotated + annotated + ng.block(4, "")).findings.notes()),
      ElementsAre(HasSubstr("its comments, packet options and host names are not")));
}

}  // namespace
}  // namespace tapeline::testing
