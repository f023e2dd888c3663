#include <limits>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "feeds/bytes/programs.hpp"
#include "feeds/capture/read_capture.hpp"
#include "feeds/trickle.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

using feeds::Likeness;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr PcapngWriter ng;
constexpr PcapngWriter big_ng{std::endian::big};

std::string epoch_text(std::int64_t time) {
  return std::to_string(time / 1'000'000'000) + '.' +
         std::to_string(time % 1'000'000'000 + 1'000'000'000).substr(1);
}

TEST(CaptureReader, AgreesWithTsharkOnEveryContainerVariant) {
  REQUIRE_MARKET_DATA();
  const std::filesystem::path folder = market_data() / "pcap";
  std::map<std::string, std::vector<std::string>> expected;
  for (const NamedFields& row : named_rows(contents_of(folder / "packets.expected.csv"))) {
    // For the blocks of other kinds that it lists, tshark finds no link layer.
    if (row.at("protocols") != "data") {
      expected[row.at("file")].push_back(row.at("time_epoch") + ' ' + row.at("cap_len") + ' ' +
                                         row.at("len"));
    }
  }
  ASSERT_GE(expected.size(), 23U);
  for (const auto& [file, lines] : expected) {
    const Capture capture = read_capture(contents_of(folder / file));
    std::vector<std::string> read;
    for (const TestPacket& packet : capture.packets) {
      read.push_back((capture.timed[read.size()] ? epoch_text(packet.time) : "") + ' ' +
                     std::to_string(packet.frame.size()) + ' ' + std::to_string(*packet.wire_size));
    }
    EXPECT_EQ(read, lines) << file;
    EXPECT_THAT(capture.losses, IsEmpty()) << file;
  }
}

TEST(CaptureReader, RecognisesACaptureByItsFirstFourBytes) {
  for (const std::string& file :
       {PcapWriter{}.header(), big_ng.section(), PcapWriter{false, std::endian::big}.header()}) {
    EXPECT_EQ(feeds::recognise_capture(file.substr(0, 3)), Likeness::needs_more);
    EXPECT_EQ(feeds::recognise_capture(file.substr(0, 4)), Likeness::yes);
  }
  for (const char* const text : {"t", "\n\n", "\n\r\r,", "MSFT,1", "4,"}) {
    EXPECT_EQ(feeds::recognise_capture(text), Likeness::no) << text;
  }
}

TEST(CaptureReader, ReadsFilesOfEveryKindJoinedByCatHoweverTheBytesCome) {
  const Packets packets = some_packets(4);
  std::string joined;
  Packets expected;
  for (const std::string& file :
       {PcapWriter{}.file(packets), PcapWriter{false, std::endian::big}.file(packets),
        ng.file(packets), big_ng.file(packets), PcapWriter{false}.file(packets),
        PcapWriter{}.header() + PcapWriter{true, std::endian::big, 113}.file(packets)}) {
    joined += file;
    expected.insert(expected.end(), packets.begin(), packets.end());
  }
  for (const Capture& capture : {read_capture(joined), read_capture(joined, 1),
                                 read_capture(std::make_unique<feeds::Trickle>(joined, 1))}) {
    EXPECT_EQ(capture.packets, expected);
    EXPECT_EQ(capture.interfaces.back().link_type, 113);
    EXPECT_EQ(capture.description,
              "pcap and pcapng, microseconds and nanoseconds, Ethernet and Linux cooked v1");
    EXPECT_THAT(capture.losses, IsEmpty());
    EXPECT_THAT(capture.notes, IsEmpty());
  }
}

TEST(CaptureReader, GivesAPipesPacketWithoutWaitingForTheNext) {
  const TestPacket packet = some_packets(1).front();
  for (const std::string& file : {PcapWriter{}.file({packet}), ng.file({packet})}) {
    feeds::FeedInput input{"pipe"};
    feeds::BlockPool pool;
    feeds::ByteWindow window(std::make_unique<feeds::Trickle>(file, file.size()), pool);
    const auto reader = feeds::open_capture(input, window);
    std::array<feeds::CapturedPacket, 2> batch;
    EXPECT_EQ(reader->read(batch).flow, feeds::Flow::wait);
    ASSERT_EQ(reader->read(batch).size, 1U);
    EXPECT_EQ(batch[0].bytes, packet.frame);
    EXPECT_FALSE(window.ended());
  }
}

TEST(CaptureReader, ReadsEveryPacketOfJoinedGzipMembersAndZstdFrames) {
  const Packets packets = some_packets(6);
  for (const std::string tool : {"gzip", "zstd"}) {
    const std::string joined =
        output_of("tool=" + tool + "; head -c 100 in | $tool; tail -c +101 in | $tool",
                  PcapWriter{}.file(packets));
    const auto read = [](const std::string& bytes) {
      return read_capture(feeds::decompressed(std::make_unique<MemoryStream>(bytes), "in", 4096));
    };
    EXPECT_EQ(read(joined).packets, packets);
    EXPECT_THAT(read(joined).losses, IsEmpty());
    EXPECT_THAT(read(joined.substr(0, joined.size() - 2)).losses,
                ::testing::Contains(HasSubstr("the compressed data is cut off")));
  }
}

TEST(Pcap, ReadsKuznetzovsLongerRecordsAndALinkTypeWithFcsBits) {
  const PcapWriter writer{.nanoseconds = false, .link_type = 0x2400'0001};
  std::string file = writer.header().replace(0, 2, "\x34\xcd");
  for (const TestPacket& packet : some_packets(3)) {
    file += writer.record(packet).insert(16, "ifindex.");
  }
  const Capture capture = read_capture(file);
  EXPECT_EQ(capture.packets, some_packets(3));
  EXPECT_EQ(capture.description, "pcap, microseconds, Ethernet");
  EXPECT_EQ(capture.passed_over, "FCS lengths");
}

TEST(Pcap, KeepsRecordsThatAreOddButWhole) {
  const std::string frame = udp_frame("odd");
  const std::int64_t year = 365LL * 86'400 * 1'000'000'000;
  const std::vector<Packets> files{
      {{one_evening, frame, 900}, {one_evening, frame, 901}, {one_evening, frame, 2'000'000}},
      {{one_evening, frame, 0}, {one_evening, frame, 5}, {one_evening, frame, 0}},
      {{one_evening, frame}, {one_evening, ""}, {one_evening, ""}, {one_evening, frame}},
      {{0, frame}, {90 * year, frame, 99}, {year, frame, 99}, {135 * year, frame}, {0, frame}},
      {{0xa1b23c4dLL * 1'000'000'000 + 0x40002, frame}, {0, frame}},  // It begins like a header.
      {{one_evening, frame}, {one_evening, PcapWriter{}.file(some_packets(5))}},
      {{one_evening, std::string(feeds::largest_packet, 'x')}, {one_evening, frame}}};
  for (const Packets& packets : files) {
    const Capture capture = read_capture(PcapWriter{.snap_length = 20}.file(packets));
    EXPECT_EQ(capture.packets, packets);
    EXPECT_THAT(capture.losses, IsEmpty());
  }
}

TEST(Pcap, CarriesAMillionMicrosecondsIntoTheSecondsAndSaysSo) {
  Packets packets = some_packets(3);
  std::string file = PcapWriter{false}.file(packets);
  file.replace(28, 4, integer(1'000'000, 4, std::endian::little));
  packets[0].time += 1'000'000'000;
  const Capture capture = read_capture(file);
  EXPECT_EQ(capture.packets, packets);
  EXPECT_THAT(capture.notes, ElementsAre(HasSubstr("byte 24: this packet's fraction")));
}

Capture read_one_time(std::uint8_t resolution, std::uint64_t ticks, std::int64_t offset = 0) {
  const std::string options = big_ng.resolution(resolution) +
                              big_ng.option(14, integer(static_cast<std::uint64_t>(offset), 8));
  return read_capture(big_ng.section() + big_ng.interface(1, options) +
                      big_ng.packet({static_cast<std::int64_t>(ticks), "x"}));
}

TEST(Pcapng, ReadsEveryResolutionAndOffset) {
  std::uint64_t per_second = 1;
  for (std::uint8_t exponent = 0; exponent < 19; ++exponent, per_second *= 10) {
    EXPECT_EQ(read_one_time(exponent, 7 * per_second).packets.at(0).time, 7'000'000'000);
  }
  for (std::uint8_t exponent = 1; exponent < 64; ++exponent) {
    const Capture capture = read_one_time(0x80 | exponent, 3ULL << (exponent - 1U), -10);
    EXPECT_EQ(capture.packets.at(0).time, -8'500'000'000);
    EXPECT_THAT(capture.notes, IsEmpty());
  }
  EXPECT_EQ(read_one_time(127, ~0ULL, 1).packets.at(0).time, 1'000'000'000);
  EXPECT_EQ(read_one_time(255, ~0ULL, 1).packets.at(0).time, 1'000'000'000);
  EXPECT_EQ(read_one_time(9, ~0ULL, -10'000'000'000).packets.at(0).time, 8'446'744'073'709'551'615);

  const Capture fine = read_one_time(12, 1999, 1'700'000'000);
  EXPECT_EQ(fine.packets.at(0).time, one_evening + 1);
  EXPECT_THAT(fine.notes, ElementsAre(HasSubstr("finer than a nanosecond")));
}

TEST(Pcapng, KeepsAPacketWhoseTimeIsOutOfRangeAndReportsTheTimeAsLost) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  EXPECT_EQ(read_one_time(9, most).packets.at(0).time, most);
  for (const Capture& capture : {read_one_time(9, 1ULL << 63U), read_one_time(0, ~0ULL, most),
                                 read_one_time(6, 0, -most), read_one_time(6, most / 1000 + 1)}) {
    EXPECT_EQ(capture.packets, (Packets{{0, "x"}}));
    EXPECT_THAT(capture.timed, ElementsAre(false));
    EXPECT_THAT(capture.losses, ElementsAre(HasSubstr("outside the years 1677 to 2262")));
  }
}

TEST(Pcapng, ReadsEveryKindOfPacketBlockAndPassesOverTheRest) {
  const std::string simple = ng.block(3, ng.field(9) + "snappe");
  const std::string obsolete = ng.block(2, ng.field(1, 2) + ng.field(7, 2) + ng.field(0) +
                                               ng.field(5) + ng.field(3) + ng.field(4) + "old");
  const Capture capture = read_capture(
      ng.section() + ng.interface(1, ng.option(2, "eth0"), 6) + simple +
      ng.interface(101, ng.resolution(3)) + ng.block(0xbad, "vendor") + obsolete +
      ng.packet({2, "new"}, 0, ng.option(1, "a comment")) + ng.block(5, std::string(12, '\0')) +
      big_ng.section() + big_ng.interface() + big_ng.block(3, big_ng.field(5) + "whole"));
  EXPECT_EQ(capture.packets,
            (Packets{{0, "snappe", 9}, {5'000'000, "old", 4}, {2000, "new"}, {2000, "whole"}}));
  EXPECT_THAT(capture.timed, ElementsAre(false, true, true, false));
  EXPECT_EQ(capture.interfaces.at(1).link_type, 101);
  EXPECT_EQ(capture.interfaces.at(2).name, "eth0");
  EXPECT_EQ(capture.interfaces.at(3).name, "");
  EXPECT_EQ(capture.passed_over, "comments, interface statistics and blocks of other kinds");
  EXPECT_THAT(capture.notes, ElementsAre(HasSubstr("byte 56: this packet has no time")));
  EXPECT_THAT(capture.losses, IsEmpty());
}

}  // namespace
}  // namespace tapeline::testing
