#include "feeds/wire/capture/datagrams.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "feeds/capture/read_capture.hpp"
#include "feeds/wire/capture/plain_udp.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

using Kind = feeds::Datagram::Kind;
using ::testing::HasSubstr;

const std::string hello = ipv4(udp("hello"));
const std::string hello_v6 = ipv6(udp("hello"));
const std::string found = "233.54.12.111:26477 hello";
const std::string found_v6 = "[ff02::1]:26477 hello";

class Datagrams : public ::testing::Test {
 protected:
  /// The destination and payload, or else what it is.
  std::string find(const TestPacket& packet, std::uint16_t link_type = 1) {
    const feeds::Interface interface{.link_type = link_type};
    // No spare capacity, so that a sanitizer sees a read past the end.
    const std::vector<char> bytes(packet.frame.begin(), packet.frame.end());
    last = finder.find({.time = packet.time,
                        .wire_size = packet.wire_size.value_or(bytes.size()),
                        .bytes = {bytes.data(), bytes.size()},
                        .interface = &interface});
    const std::array<std::string, 5> words{"", "other", "fragment", "unknown",
                                           std::string(last.fault)};
    return last.kind == Kind::udp ? last.destination.text() + ' ' + std::string(last.payload)
                                  : words[static_cast<std::size_t>(last.kind)];
  }
  std::string find(const std::string& frame, std::uint16_t link_type = 1) {
    return find({0, frame}, link_type);
  }

  /// One of the 16-byte pieces of a datagram.
  static std::string piece(const std::string& payload, std::size_t number, std::uint16_t id = 1) {
    const std::string whole = udp(payload);
    return ethernet(ipv4(whole.substr(16 * number, 16),
                         {.id = id,
                          .offset = 16 * number,
                          .more_fragments = 16 * (number + 1) < whole.size()})) +
           "padding";
  }

  const std::string three_pieces = "the quick brown fox jumps over";
  const std::string reassembled = "233.54.12.111:26477 " + three_pieces;
  feeds::DatagramFinder finder;
  feeds::Datagram last;
};

TEST_F(Datagrams, AreFoundUnderAnyVlanTagsOnEthernetAndCookedLinks) {
  using Wrap = std::string (*)(std::string_view, EtherTypes);
  const std::map<std::uint16_t, Wrap> links{{1, ethernet}, {113, cooked}, {276, cooked_v2}};
  for (const auto& [link, wrap] : links) {
    EXPECT_EQ(find(wrap(hello, {0x0800}), link), found);
    EXPECT_EQ(find(wrap(std::string(28, '\1'), {0x0806}), link), "other");
    EXPECT_EQ(find(wrap(hello, {0x8100, 0x0800}), link), found);
    EXPECT_EQ(find(wrap(hello, {0x88a8, 0x8100, 0x0800}), link), found);
    EXPECT_EQ(find(wrap(hello_v6, {0x9100, 0x8100, 0x86dd}), link), found_v6);
  }
}

TEST_F(Datagrams, AreFoundOnRawAndLoopbackLinks) {
  for (const std::uint16_t link : std::array<std::uint16_t, 4>{12, 14, 101, 228}) {
    EXPECT_EQ(find(hello, link), found);
  }
  EXPECT_EQ(find(hello_v6, 101), found_v6);
  EXPECT_EQ(find(hello_v6, 229), found_v6);
  EXPECT_EQ(find(integer(2, 4, std::endian::little) + hello, 0), found);
  EXPECT_EQ(find(integer(30, 4) + hello_v6, 0), found_v6);
  EXPECT_EQ(find(integer(2, 4) + hello, 108), found);
  EXPECT_EQ(find(integer(7, 4) + hello, 0), "other");
  EXPECT_EQ(find(hello, 253), "unknown");
}

TEST_F(Datagrams, AreFoundPastOptionsAndExtensionHeaders) {
  EXPECT_EQ(find(ethernet(ipv4(udp("hello"), {.options = std::string(8, '\1')}))), found);
  EXPECT_EQ(find(ethernet(ipv4(udp("hello"), {.protocol = 6}))), "other");
  const std::string hop_by_hop = integer(51, 1) + integer(1, 1) + std::string(14, '\0');
  const std::string authentication = integer(44, 1) + integer(1, 1) + std::string(10, '\0');
  const std::string lone_fragment = integer(17, 1) + std::string(7, '\0');
  EXPECT_EQ(find(ipv6(hop_by_hop + authentication + lone_fragment + udp("hello"), 0), 101),
            found_v6);
  EXPECT_EQ(find(ipv6(udp("hello"), 6), 101), "other");
}

TEST_F(Datagrams, EndWhereTheUdpLengthSays) {
  EXPECT_EQ(find(ethernet(hello) + "padding, FCS and a switch's timestamp"), found);
  EXPECT_EQ(find({0, ethernet(hello), 64}), found);
  EXPECT_EQ(find(ethernet(ipv4(udp("hello") + "surplus"))), found);
  const auto with_length = [&](std::size_t at, unsigned length) {
    return find(std::string(hello).replace(at, 2, integer(length, 2)) + "padding", 101);
  };
  EXPECT_EQ(with_length(2, 0), found);
  EXPECT_EQ(with_length(24, 0), found);
  EXPECT_THAT(with_length(24, 14), HasSubstr("does not fit the IP length"));
  EXPECT_THAT(with_length(24, 7), HasSubstr("does not fit the IP length"));
  EXPECT_THAT(with_length(2, 27), HasSubstr("no room for a UDP header"));
  EXPECT_THAT(with_length(2, 19), HasSubstr("impossible version or length"));
}

TEST_F(Datagrams, CutAnywhereAreMalformedAndSayWhy) {
  for (const std::string& frame : {ethernet(hello, {0x8100, 0x0800}), ethernet(hello_v6, {0x86dd}),
                                   ethernet(ipv4(udp("8 bytes."), {.more_fragments = true}))}) {
    for (std::size_t size = 0; size < frame.size(); ++size) {
      EXPECT_THAT(find(frame.substr(0, size)), HasSubstr("shorter than its headers say"));
      EXPECT_THAT(find({0, frame.substr(0, size), frame.size()}), HasSubstr("snap length"));
    }
    EXPECT_EQ(last.destination.port, 26477);
  }
}

TEST_F(Datagrams, ArePutTogetherFromFragmentsInAnyOrder) {
  std::array<std::size_t, 3> order{0, 1, 2};
  do {
    EXPECT_EQ(find(piece(three_pieces, order[0])), "fragment");
    EXPECT_EQ(last.destination.port, order[0] == 0 ? 26477 : 0);
    EXPECT_EQ(find(piece(three_pieces, order[1])), "fragment");
    EXPECT_EQ(find(piece(three_pieces, order[1])), "fragment");
    EXPECT_EQ(find(piece(three_pieces, order[2])), reassembled);
  } while (std::ranges::next_permutation(order).found);
  // A mirrored port repeats the last piece too, and that is not the start of a loss.
  EXPECT_EQ(find(piece(three_pieces, 2)), "fragment");
  EXPECT_EQ(finder.incomplete(), 0U);

  const auto piece_v6 = [](unsigned place, const std::string& bytes) {
    return ipv6(integer(0x1100, 2) + integer(place, 2) + integer(9, 4) + bytes, 44);
  };
  EXPECT_EQ(find(piece_v6(8, "hello"), 101), "fragment");
  EXPECT_EQ(finder.incomplete(), 1U);
  EXPECT_EQ(find(piece_v6(1, udp("hello").substr(0, 8)), 101), found_v6);
  EXPECT_THAT(find(piece_v6(1, "not 8"), 101), HasSubstr("impossible size"));
  EXPECT_THAT(find(piece_v6(65528, "too far."), 101), HasSubstr("impossible size"));
}

TEST_F(Datagrams, NeverTakeAPieceOfAnOlderOneWithTheSameId) {
  const std::string older = "THE QUICK BROWN FOX JUMPS OVER";
  std::int64_t now = 0;
  const auto send_whole = [&] {
    EXPECT_EQ(find({now, piece(three_pieces, 0)}), "fragment");
    EXPECT_EQ(find({now, piece(three_pieces, 1)}), "fragment");
    EXPECT_EQ(find({now, piece(three_pieces, 2)}), reassembled);
  };
  find(piece(older, 0));
  find(piece(older, 2));
  send_whole();

  find(piece(older, 2));
  now = 2'000'000'000;
  send_whole();

  find({now, piece(older, 2)});
  const feeds::Interface interface{.link_type = 1};
  for (int count = 0; count < 65'535; ++count) {
    static_cast<void>(finder.find({.interface = &interface}));
  }
  send_whole();
  EXPECT_EQ(finder.incomplete(), 3U);
}

TEST_F(Datagrams, BeyondSixtyFourInPiecesTheOldestIsGivenUp) {
  for (std::uint16_t id = 0; id <= 64; ++id) {
    find(piece(three_pieces, 0, id));
    find(piece(three_pieces, 1, id));
  }
  EXPECT_EQ(find(piece(three_pieces, 2, 1)), reassembled);
  EXPECT_EQ(finder.incomplete(), 64U);
  EXPECT_EQ(find(piece(three_pieces, 2, 0)), "fragment");
  EXPECT_EQ(find(piece(three_pieces, 2, 2)), reassembled);
}

TEST_F(Datagrams, NeverReachOutsideADamagedPacket) {
  const std::array frames{ethernet(hello, {0x8100, 0x0800}), piece(three_pieces, 0),
                          piece(three_pieces, 1), piece(three_pieces, 2),
                          ethernet(ipv6(integer(17, 1) + integer(0, 7) + udp("x"), 44), {0x86dd})};
  std::minstd_rand random(1);
  for (int round = 0; round < 10'000; ++round) {
    std::string frame = frames[random() % frames.size()];
    frame[random() % frame.size()] = static_cast<char>(random() >> 8U);
    frame.resize(frame.size() - (round % 4 == 0 ? random() % frame.size() : 0));
    find(frame);
    ASSERT_LE(last.payload.size(), 3 * frame.size()) << "round " << round;
    ASSERT_EQ(last.fault.empty(), last.kind != Kind::malformed) << "round " << round;
  }
}

TEST_F(Datagrams, AreThoseThatTsharkFindsInEveryContainerVariant) {
  REQUIRE_MARKET_DATA();
  std::map<std::string, std::vector<bool>> expected;
  for (const NamedFields& row :
       named_rows(contents_of(market_data() / "pcap/packets.expected.csv"))) {
    if (row.at("protocols") != "data") {
      expected[row.at("file")].push_back(row.at("protocols").find(":udp") != std::string::npos &&
                                         row.at("cap_len") == row.at("len"));
    }
  }
  for (const auto& [file, are_udp] : expected) {
    const Capture capture = read_capture(contents_of(market_data() / "pcap" / file));
    std::vector<bool> were_udp;
    for (const TestPacket& packet : capture.packets) {
      find(packet, capture.interfaces[were_udp.size()].link_type);
      were_udp.push_back(last.kind == Kind::udp);
    }
    EXPECT_EQ(were_udp, are_udp) << file;
  }
  EXPECT_EQ(finder.incomplete(), 0U);
}

TEST(PlainUdp, IsOnlyEverWhatAFullDissectionFinds) {
  std::mt19937 random(1);
  const feeds::Interface interface{.link_type = 1};
  std::array<int, 2> outcomes{};
  for (int round = 0; round < 50'000; ++round) {
    const std::string payload = std::string("\x08\0\0\0", 4) + std::string(random() % 40, 'x');
    const std::string ip = ipv4(udp(payload, random() % 8 == 0 ? 4789 : 26477));
    std::string frame = random() % 2 == 0 ? ethernet(ip) : ethernet(ip, {0x8100, 0x0800});
    frame.resize(frame.size() + (random() % 8) - 2, '\1');
    for (auto flips = random() % 3; flips > 0; --flips) {
      char& byte = frame[random() % frame.size()];
      byte = static_cast<char>(byte ^ (1 << (random() % 8)));
    }
    const std::vector<char> bytes(frame.begin(), frame.end());
    const feeds::CapturedPacket packet{.wire_size = static_cast<std::uint32_t>(bytes.size()),
                                       .bytes = {bytes.data(), bytes.size()},
                                       .interface = &interface};
    feeds::PlainUdp plain;
    const bool is_plain = plain.read(packet);
    ++outcomes.at(is_plain ? 1 : 0);
    if (is_plain) {
      const auto fields = [](const feeds::Datagram& one) {
        return std::tuple(one.kind, one.destination, one.payload, one.source, one.udp_checksum,
                          one.fcs);
      };
      ASSERT_EQ(fields(plain.datagram()), fields(feeds::DatagramFinder().find(packet))) << round;
    }
  }
  EXPECT_THAT(outcomes, ::testing::Each(::testing::Gt(10'000)));
}

TEST_F(Datagrams, ComeOutOfEveryPacketOfTheExchangesCaptures) {
  REQUIRE_MARKET_DATA();
  std::size_t datagrams = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(market_data())) {
    const std::filesystem::path& path = entry.path();
    const bool is_iex = path.parent_path().filename() == "iex" && path.extension() != ".csv";
    if (!is_iex && (path.extension() != ".pcap" || path.parent_path().filename() == "pcap")) {
      continue;
    }
    feeds::FeedInput input{path};
    feeds::BlockPool pool;
    feeds::ByteWindow window(
        feeds::decompressed(feeds::open_file(path, feeds::Hold::open), path, 65'536), pool);
    const auto reader = feeds::open_capture(input, window);
    std::array<feeds::CapturedPacket, 64> batch;
    for (feeds::Read got; (got = reader->read(batch)).flow != feeds::Flow::end;) {
      for (const feeds::CapturedPacket& packet : std::span(batch).first(got.size)) {
        ASSERT_FALSE(finder.find(packet).payload.empty()) << path << ", byte " << packet.offset;
      }
      datagrams += got.size;
    }
    EXPECT_THAT(tapeline::texts_of(input.findings.losses()), ::testing::IsEmpty()) << path;
  }
  EXPECT_GT(datagrams, 162'000U);
}

}  // namespace
}  // namespace tapeline::testing
