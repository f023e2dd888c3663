#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "feeds/capture/read_capture.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

constexpr PcapngWriter ng;

/// A sound capture, and where its packets are.
struct Sample {
  explicit Sample(std::string file) : bytes(std::move(file)) {
    const Capture capture = read_capture(bytes);
    packets = capture.packets;
    starts = capture.offsets;
    starts.push_back(bytes.size());
  }

  [[nodiscard]] bool is_pcapng() const { return bytes.front() == '\n'; }
  [[nodiscard]] Packets without(std::ptrdiff_t first, std::ptrdiff_t count = 1) const {
    Packets rest = packets;
    rest.erase(rest.begin() + first, rest.begin() + first + count);
    return rest;
  }
  /// The packets that end within `size` bytes.
  [[nodiscard]] Packets whole_in(std::size_t size) const {
    return {packets.begin(),
            packets.begin() + (std::ranges::upper_bound(starts, size) - starts.begin() - 1)};
  }

  std::string bytes;
  Packets packets;
  std::vector<std::uint64_t> starts;
};

std::vector<Sample> samples(int count) {
  const Packets packets = some_packets(count);
  return {Sample(PcapWriter{}.file(packets)),
          Sample(PcapWriter{false, std::endian::big}.file(packets)), Sample(ng.file(packets))};
}

auto skipped(std::uint64_t from, std::uint64_t to) {
  return AllOf(StartsWith("byte " + std::to_string(from) + ": "),
               HasSubstr("up to byte " + std::to_string(to) + " was skipped"));
}

auto refused(const std::string& words) { return ThrowsMessage<feeds::FeedError>(HasSubstr(words)); }

TEST(DamagedCapture, SaysWhatIsWrongWithItsFirstHeader) {
  for (const std::string& header : {PcapWriter{}.header(), ng.section()}) {
    for (std::size_t size = 1; size < header.size(); ++size) {
      EXPECT_THAT([&] { read_capture(header.substr(0, size)); },
                  refused("input: byte " + std::to_string(size) + ": the input ends inside"));
    }
    EXPECT_THAT(read_capture(header).losses, IsEmpty());
  }
  const auto reading = [](std::string header, std::size_t at) {
    header[at] = '\x77';
    return [header] { read_capture(header); };
  };
  EXPECT_THAT(reading(PcapWriter{}.header(), 4), refused("input: byte 0: the pcap header gives a"));
  EXPECT_THAT(reading(ng.section(), 7), refused("an impossible length"));
  EXPECT_THAT(reading(ng.section(), 9), refused("no byte-order mark"));
  EXPECT_THAT(reading(ng.section(), 12), refused("a version other than 1"));
  EXPECT_THAT(reading(ng.section(), 24), refused("two lengths"));
}

TEST(DamagedCapture, CutAtAnyByteGivesEveryWholePacketAndTheOffset) {
  for (const Sample& sample : samples(4)) {
    for (std::size_t size = sample.starts[0]; size <= sample.bytes.size(); ++size) {
      const Capture capture = read_capture(sample.bytes.substr(0, size));
      ASSERT_EQ(capture.packets, sample.whole_in(size)) << size;
      const std::uint64_t start = sample.starts[capture.packets.size()];
      if (size == start) {
        ASSERT_THAT(capture.losses, IsEmpty());
      } else {
        ASSERT_THAT(capture.losses, ElementsAre(StartsWith("byte " + std::to_string(start) +
                                                           ": the input is cut off")));
      }
    }
  }
}

TEST(DamagedCapture, CutAndThenJoinedToAnotherGivesNoPacketMadeOfBoth) {
  for (const Sample& sample : samples(3)) {
    for (std::size_t size = sample.starts[1] + 1; size < sample.starts[2]; ++size) {
      // The one cut that leaves the record ending just where the second file's first one begins.
      if (!sample.is_pcapng() && size + 24 == sample.starts[2]) {
        continue;
      }
      const Capture capture = read_capture(sample.bytes.substr(0, size) + sample.bytes);
      Packets expected = sample.packets;
      expected.insert(expected.begin(), sample.packets[0]);
      ASSERT_EQ(capture.packets, expected) << size;
      ASSERT_THAT(capture.losses, ElementsAre(skipped(sample.starts[1], size))) << size;
    }
  }
}

TEST(DamagedCapture, ALengthInAJoinedFileDoesNotCloseTheBlockThatWasCut) {
  const Packets packets{{1, std::string(100, 'a')}, {2, std::string(100, 'b')}};
  const Sample sample(ng.file(packets));
  // The cut block's second length falls on the first length of the other file's first packet.
  const std::size_t size = sample.starts[2] - sample.starts[0] - 8;
  for (const std::size_t step : {1U, 4096U}) {
    const Capture capture = read_capture(sample.bytes.substr(0, size) + sample.bytes, step);
    EXPECT_EQ(capture.packets, (Packets{packets[0], packets[0], packets[1]}));
    EXPECT_THAT(capture.losses, ElementsAre(skipped(sample.starts[1], size)));
    const Packets carriers{{1, sample.bytes}, {2, sample.bytes}};
    EXPECT_EQ(read_capture(ng.file(carriers), step).packets, carriers);
  }
}

TEST(DamagedCapture, AnyFlippedBitOfALengthCostsOnlyItsOwnPacket) {
  for (const Sample& sample : samples(9)) {
    for (const unsigned victim : {0U, 4U, 7U, 8U}) {
      for (unsigned bit = sample.is_pcapng() ? 2 : 0; bit < 32; ++bit) {
        std::string bytes = sample.bytes;
        char& byte = bytes[sample.starts[victim] + (sample.is_pcapng() ? 4 : 8) + bit / 8];
        byte = static_cast<char>(byte ^ (1 << (bit % 8)));
        const Capture capture = read_capture(bytes, bit % 8 == 3 ? 1 : 4096);
        ASSERT_EQ(capture.packets, sample.without(victim)) << victim << ", bit " << bit;
        ASSERT_THAT(capture.losses,
                    ElementsAre(StartsWith("byte " + std::to_string(sample.starts[victim]))));
      }
    }
  }
}

TEST(DamagedCapture, ALengthThatSwallowsWholeRecordsHidesNoneOfThem) {
  Sample sample(PcapWriter{}.file(some_packets(9)));
  sample.bytes.replace(sample.starts[2] + 8, 4,
                       integer(sample.starts[5] - sample.starts[2] - 16, 4, std::endian::little));
  const Capture capture = read_capture(sample.bytes);
  EXPECT_EQ(capture.packets, sample.without(2));
  EXPECT_THAT(capture.losses, ElementsAre(skipped(sample.starts[2], sample.starts[3])));
}

TEST(DamagedCapture, ZerosInTheMiddleOrAtTheEndAreOneLossAndNoPackets) {
  for (const Sample& sample : samples(12)) {
    std::string bytes = sample.bytes + std::string(1024, '\0');
    std::fill_n(&bytes[sample.starts[3]], sample.starts[6] - sample.starts[3], '\0');
    const Capture capture = read_capture(bytes);
    EXPECT_EQ(capture.packets, sample.without(3, 3));
    EXPECT_THAT(capture.losses, ElementsAre(skipped(sample.starts[3], sample.starts[6]),
                                            skipped(sample.starts[12], bytes.size())));
  }
}

// Its record is all zeros, and the empty one before it may be a header that the zeros began in.
TEST(DamagedCapture, AnEmptyPacketAtTimeZeroIsReportedAsZerosAre) {
  const Packets whole = some_packets(2);
  const PcapWriter pcap;
  const std::size_t from = pcap.file({whole[0]}).size();
  const Capture capture = read_capture(pcap.file({whole[0], {one_evening, ""}, {0, ""}, whole[1]}));
  EXPECT_EQ(capture.packets, whole);
  EXPECT_THAT(capture.losses, ElementsAre(skipped(from, from + 32)));
}

TEST(DamagedCapture, APacketThatItsWriterCutShortIsNotTakenForDamage) {
  // Some of these lengths on the wire reach just to a later record, or to the end of the file.
  for (std::uint32_t missing = 1; missing < 200; ++missing) {
    Packets packets = some_packets(8);
    for (TestPacket& packet : packets) {
      packet.wire_size = static_cast<std::uint32_t>(packet.frame.size()) + missing;
    }
    const Capture capture = read_capture(PcapWriter{}.file(packets), missing % 2 == 0 ? 7 : 4096);
    ASSERT_EQ(capture.packets, packets) << missing;
    ASSERT_THAT(capture.losses, IsEmpty()) << missing;
  }
}

TEST(DamagedCapture, ALengthLoweredOntoBytesThatLookLikeARecordInventsNoPacket) {
  Packets packets = some_packets(7);
  const std::size_t lowered = packets[2].frame.size();
  packets[2].frame += PcapWriter{}.record({one_evening, "inner", 900}) + "tail";
  Sample sample(PcapWriter{}.file(packets));
  sample.bytes.replace(sample.starts[2] + 8, 4, integer(lowered, 4, std::endian::little));
  const Capture capture = read_capture(sample.bytes);
  EXPECT_EQ(capture.packets, sample.without(2));
  EXPECT_THAT(capture.losses, ElementsAre(skipped(sample.starts[2], sample.starts[3])));
}

TEST(DamagedCapture, NoPacketIsReadByTheClockOfAnotherInterface) {
  const std::string second = ng.interface(1, ng.resolution(3));
  const std::string packets = ng.packet({1, "a"}, 0) + ng.packet({1, "b"}, 0) +
                              ng.packet({2, "c"}, 1) + ng.packet({3, "d"}, 2);
  for (const std::size_t at : {4U, 18U}) {  // The block's length, and its option's.
    std::string first = ng.interface(1, ng.resolution(9));
    first[at] = '\x30';
    const Capture capture = read_capture(ng.section() + first.append(second).append(packets));
    EXPECT_EQ(capture.packets, (Packets{{2'000'000, "c"}}));
    EXPECT_THAT(capture.losses, ElementsAre(skipped(28, 56), skipped(84, 156), skipped(192, 228)));
  }
  std::string later = ng.section() + second + ng.packet({1, "later"});
  later[9] = '\0';
  EXPECT_EQ(read_capture(ng.file({{1, "a"}}) + later).packets,
            (Packets{{1, "a"}, {1'000'000, "later"}}));
}

TEST(DamagedCapture, APacketAboveTheLimitIsSkipped) {
  Packets packets = some_packets(5);
  packets[2].frame.assign(feeds::largest_packet + 1, 'x');
  const Packets expected{packets[0], packets[1], packets[3], packets[4]};
  for (const std::string& file : {PcapWriter{}.file(packets), ng.file(packets)}) {
    const Capture capture = read_capture(file);
    EXPECT_EQ(capture.packets, expected);
    EXPECT_THAT(capture.losses, ElementsAre(HasSubstr("262144 bytes")));
  }
}

TEST(DamagedCapture, RandomDamageLosesOnlyItsNeighboursHoweverTheBytesCome) {
  for (const Sample& sample : samples(24)) {
    for (unsigned seed = 1; seed <= 120; ++seed) {
      std::minstd_rand random(seed * 7919);
      std::string bytes = sample.bytes;
      const std::size_t at = sample.starts[0] + random() % (sample.starts[23] - sample.starts[0]);
      const std::size_t size = 1 + random() % 20;
      std::string noise(seed % 3 == 0 ? random() % 20 : size, '\0');
      std::ranges::generate(noise, [&] { return static_cast<char>(random() >> 8U); });
      bytes.replace(at, size, noise);

      const Capture capture = read_capture(bytes);
      const auto is_kept = [&](const TestPacket& packet) {
        return std::ranges::find(capture.packets, packet) != capture.packets.end();
      };
      ASSERT_GE(std::ranges::count_if(sample.packets, is_kept), 22) << "seed " << seed;
      ASSERT_LE(capture.packets.size(), 24U) << "seed " << seed;
      // A pcapng block whose type alone is damaged is one of an unknown kind.
      ASSERT_TRUE(capture.packets.size() == 24 || !capture.losses.empty() ||
                  !capture.passed_over.empty())
          << "seed " << seed;
      const Capture in_pieces = read_capture(bytes, 13);
      ASSERT_EQ(in_pieces.packets, capture.packets) << "seed " << seed;
      ASSERT_EQ(in_pieces.losses, capture.losses) << "seed " << seed;
    }
  }
}

// Its payloads are full of small little-endian numbers, which look most like record headers.
TEST(DamagedCapture, FindsItsFootingAmongRealPillarPackets) {
  REQUIRE_MARKET_DATA();
  const Sample sample(contents_of(market_data() / "pillar/imbalances-2.1f.pcap"));
  std::string bytes = sample.bytes;
  Packets expected;
  for (std::size_t number = 0; number < sample.packets.size(); ++number) {
    if (number % 7 == 3) {
      const std::size_t shorter = number % sample.packets[number].frame.size();
      bytes.replace(sample.starts[number] + 8, 4,
                    integer(number % 2 == 0 ? shorter : ~0U, 4, std::endian::little));
    } else {
      expected.push_back(sample.packets[number]);
    }
  }
  const Capture capture = read_capture(bytes);
  const auto wrong = std::ranges::mismatch(capture.packets, expected).in1;
  ASSERT_TRUE(wrong == capture.packets.end())
      << "byte " << capture.offsets[static_cast<std::size_t>(wrong - capture.packets.begin())];
  EXPECT_EQ(capture.packets.size(), expected.size());
  EXPECT_THAT(capture.losses, Contains(StartsWith("byte " + std::to_string(sample.starts[3]))));
}

}  // namespace
}  // namespace tapeline::testing
