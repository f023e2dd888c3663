#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <tapeline/perf/market.hpp>

#include "feeds/scratch_directory.hpp"
#include "market/read_back.hpp"

namespace tapeline::market {
namespace {

using std::chrono::year;
using testing::FirstCopy;
using testing::Packet;
using testing::TapeRow;
namespace wire = feeds::wire;

constexpr std::string_view day_file = "03092026.PSX_ITCH_50";

/// One of the manifest's streams, and what its capture holds.
struct ReadStream {
  std::string feed;
  std::uint64_t messages = 0;
  std::vector<std::vector<std::uint64_t>> lost;
  std::map<std::uint64_t, FirstCopy> copies;
};

class Market : public testing::ScratchDirectory {
 public:
  explicit Market(const MarketOptions& options) : generated(generate(options, path())) {}

  [[nodiscard]] std::vector<TapeRow> rows(std::string_view name) const {
    return testing::rows_of(read(name));
  }
  [[nodiscard]] std::vector<Packet> packets(std::string_view name) const {
    return testing::packets_of(read(name), name == "nyse.pcap");
  }
  [[nodiscard]] std::vector<ReadStream> streams() const {
    const auto manifest = nlohmann::json::parse(read("manifest.json"));
    std::vector<ReadStream> all;
    for (const auto& stream : manifest.at("streams")) {
      all.push_back({stream.at("feed"), stream.at("messages"), stream.at("lost"),
                     testing::first_copies(packets(stream.at("file").get<std::string>()),
                                           stream.at("addresses"))});
    }
    return all;
  }

  Generated generated;
};

std::vector<TapeRow> without_receive_times(std::vector<TapeRow> rows) {
  for (TapeRow& row : rows) {
    row.ts_recv.clear();
  }
  return rows;
}

TEST(Market, ASeedDecidesEveryByte) {
  const Market first({.events = 3'000, .loss = 0.1});
  const Market again({.events = 3'000, .loss = 0.1});
  const Market other({.seed = 2, .events = 3'000, .loss = 0.1});
  ASSERT_EQ(first.generated.files.size(), 11U);
  ASSERT_EQ(first.files().size(), 11U);
  for (const auto& [name, bytes] : first.generated.files) {
    EXPECT_EQ(first.read(name).size(), bytes) << name;
    EXPECT_TRUE(first.read(name) == again.read(name)) << name;
    EXPECT_TRUE(first.read(name) != other.read(name)) << name;
  }
}

// If the market is changed on purpose, so is this number. Otherwise some host or compiler differs.
TEST(Market, EveryHostWritesTheSameBytes) {
  const Market market({.events = 3'000, .loss = 0.1});
  std::uint64_t fnv = 0xcbf2'9ce4'8422'2325;
  for (const GeneratedFile& file : market.generated.files) {
    for (const char byte : market.read(file.name)) {
      fnv = (fnv ^ static_cast<unsigned char>(byte)) * 0x100'0000'01b3;
    }
  }
  EXPECT_EQ(fnv, 10'499'656'327'392'542'023U);
}

TEST(Market, EveryKindOfMessageOccursAtItsLength) {
  std::map<std::string, std::set<std::string>> seen;
  for (const ReadStream& stream : Market({.events = 30'000}).streams()) {
    for (const auto& [sequence, copy] : stream.copies) {
      const std::string type = stream.feed == "pillar"
                                   ? std::to_string(wire::little<std::uint16_t>(copy.message, 2))
                                   : copy.message.substr(0, 1);
      seen[stream.feed].insert(type + ':' + std::to_string(copy.message.size()));
    }
  }
  using Kinds = std::set<std::string>;
  EXPECT_EQ(seen["pillar"], (Kinds{"1:14", "2:16", "3:44", "100:39", "101:35", "102:25", "103:42",
                                   "104:42", "110:33", "111:29", "112:20", "113:24"}));
  EXPECT_EQ(seen["itch"], (Kinds{"S:12", "R:39", "A:36", "F:40", "E:31", "C:36", "X:23", "D:19",
                                 "U:35", "P:44", "Q:40", "B:19"}));
  EXPECT_EQ(seen["phlx-trade"], (Kinds{"S:12", "m:63", "R:44", "X:27"}));
  EXPECT_EQ(seen["phlx-topo"], (Kinds{"T:5", "S:8", "D:40", "R:22", "X:21", "q:18", "Q:26", "b:14",
                                      "B:18", "a:14", "A:18"}));
}

TEST(Market, TheBookFillsAndThenHoversWithRealisticShares) {
  const Market market({.events = 40'000,
                       .live_orders = 1'000,
                       .venues = {Venue::psx},
                       .formats = {Format::day_file}});
  EXPECT_EQ(market.files(), (std::set<std::string>{std::string(day_file), "manifest.json"}));
  std::map<std::uint64_t, std::uint32_t> book;
  std::map<char, double> percent;
  std::size_t largest = 0;
  int empty_crosses = 0;
  for (const std::string& message : testing::prefixed_messages(market.read(day_file))) {
    const char type = message[0] == 'F' ? 'A' : message[0];
    percent[type] += 100.0 / 40'000;
    const auto u64 = [&](std::size_t at) { return wire::big<std::uint64_t>(message, at); };
    const auto u32 = [&](std::size_t at) { return wire::big<std::uint32_t>(message, at); };
    if (type == 'A') {
      ASSERT_TRUE(book.emplace(u64(11), u32(20)).second);
    } else if (type == 'D' || type == 'U') {
      ASSERT_EQ(book.erase(u64(11)), 1U);
      ASSERT_TRUE(type == 'D' || book.emplace(u64(19), u32(27)).second);
    } else if (type == 'E' || type == 'C' || type == 'X') {
      ASSERT_GE(book.at(u64(11)), u32(19));
      book[u64(11)] -= u32(19);
      if (book[u64(11)] == 0) {
        book.erase(u64(11));
      }
    } else if (type == 'Q' && u64(11) == 0) {
      ++empty_crosses;
    }
    largest = std::max(largest, book.size());
  }
  EXPECT_NEAR(static_cast<double>(largest), 1'050, 50);
  EXPECT_GT(book.size(), 700U);  // The closing auction has taken up to 200.
  EXPECT_EQ(empty_crosses, 1);
  EXPECT_NEAR(percent['A'], 45, 3);
  EXPECT_NEAR(percent['D'], 40, 3);
  EXPECT_NEAR(percent['U'], 10, 2);
  EXPECT_NEAR(percent['E'], 4, 2);
}

TEST(Market, TruthIsEveryStreamsTradesInTheTapesOrder) {
  const Market market({.events = 20'000, .loss = 0.2, .recoverable_loss = true});
  const std::vector<ReadStream> streams = market.streams();
  const std::map<std::string, std::vector<std::size_t>> streams_of{
      {"XNYS", {0, 1}}, {"XPSX", {2}}, {"XPHL", {3, 4}}};
  std::tuple<std::int64_t, std::size_t, std::uint64_t> last;
  std::set<std::pair<std::size_t, std::size_t>> tied;
  std::set<std::string> winners;
  std::map<std::string, std::vector<TapeRow>> by_venue;
  const std::vector<TapeRow> truth = market.rows("truth.csv");
  for (const TapeRow& row : truth) {
    // A row's stream is the one whose first copy of that number came at its receive time.
    const std::uint64_t sequence = std::stoull(row.seq);
    const auto& candidates = streams_of.at(row.venue);
    const auto stream = std::ranges::find_if(candidates, [&](std::size_t index) {
      const auto copy = streams[index].copies.find(sequence);
      return copy != streams[index].copies.end() && copy->second.time == std::stoll(row.ts_recv);
    });
    ASSERT_NE(stream, candidates.end()) << row.venue << ' ' << row.seq;
    const std::tuple key{std::int64_t{std::stoll(row.ts_event)}, *stream, sequence};
    ASSERT_LT(last, key);
    EXPECT_NEAR(static_cast<double>(std::stoll(row.ts_recv) - get<0>(key)), 85'000, 45'000);
    if (get<0>(last) == get<0>(key) && row.kind == "trade") {
      tied.emplace(get<1>(last), *stream);
    }
    last = key;
    winners.insert(streams[*stream].copies.at(sequence).address);
    by_venue[row.venue].push_back(row);
  }
  EXPECT_EQ(truth.size(), market.generated.trades);
  EXPECT_EQ(winners.size(), 10U);
  for (const auto& pair : {std::pair<std::size_t, std::size_t>{0, 0}, {0, 1}, {1, 2}}) {
    EXPECT_TRUE(tied.contains(pair)) << pair.first << ' ' << pair.second;
  }
  EXPECT_TRUE(by_venue["XNYS"] == market.rows("nyse.csv"));
  EXPECT_TRUE(by_venue["XPSX"] == market.rows("psx.csv"));
  EXPECT_TRUE(by_venue["XPHL"] == market.rows("phlx.csv"));
  EXPECT_GT(market.generated.lost_packets, 0U);
  EXPECT_EQ(market.generated.lost_messages, 0U);
}

TEST(Market, OpensAtHalfPastNineInNewYorkWithOneSpellingOfEachSymbol) {
  const auto crosses = [](const Market& market) {
    std::set<std::string> found;
    for (const TapeRow& row : market.rows("truth.csv")) {
      if (row.kind == "cross" && row.conditions == "O") {
        found.insert(row.ts_event + ' ' + row.symbol + ' ' + row.price);
      }
    }
    return found;
  };
  const Market summer({.events = 0, .symbols = 4});
  EXPECT_EQ(crosses(summer),
            (std::set<std::string>{"1773063000000000000 IBM 245", "1773063000000000000 BRK.B 510",
                                   "1773063000000000000 BAC-D 25"}));
  EXPECT_THAT(summer.read("nyse.pcap"), ::testing::HasSubstr("BRK B"));
  EXPECT_THAT(summer.read("nyse_symbols.txt"),
              ::testing::HasSubstr("\nBAC PRD|BACpD|1006|N|N|A|100|6|7|P|\n"));
  const Market winter({.events = 0, .symbols = 2, .date = year{2026} / 3 / 6});
  EXPECT_EQ(crosses(winter), (std::set<std::string>{"1772807400000000000 IBM 245"}));
}

TEST(Market, TheManifestNamesExactlyWhatTheCapturesLack) {
  const Market market({.events = 30'000, .loss = 0.4});
  std::uint64_t missing = 0;
  std::size_t most_ranges = 0;
  for (const ReadStream& stream : market.streams()) {
    std::vector<std::vector<std::uint64_t>> gaps;
    std::uint64_t next = 1;
    const auto reach = [&](std::uint64_t sequence) {
      if (sequence != next) {
        gaps.push_back({next, sequence - 1});
        missing += sequence - next;
      }
      next = sequence + 1;
    };
    for (const auto& [sequence, copy] : stream.copies) {
      reach(sequence);
    }
    reach(stream.messages + 1);
    EXPECT_EQ(stream.lost, gaps) << stream.feed;
    most_ranges = std::max(most_ranges, gaps.size());
  }
  EXPECT_GT(most_ranges, 256U) << "none went through the temporary file";
  EXPECT_EQ(market.generated.lost_messages, missing);

  std::size_t captured = 0;
  for (const char* const name : {"nyse.pcap", "psx.pcap", "phlx.pcap"}) {
    const std::vector<Packet> packets = market.packets(name);
    EXPECT_TRUE(std::ranges::is_sorted(packets, {}, &Packet::time)) << name;
    captured += packets.size();
  }
  EXPECT_EQ(market.generated.packets, captured);
  const auto sent = static_cast<double>(Market({.events = 30'000}).generated.packets);
  EXPECT_NEAR(static_cast<double>(captured) / sent, 0.6, 0.02);
}

TEST(Market, HeartbeatsBoundEvenAStreamThatLosesNearlyAll) {
  const Market market({.events = 500, .loss = 0.999, .venues = {Venue::nyse}});
  std::map<std::string, std::vector<std::uint64_t>> heartbeats;
  for (const Packet& packet : market.packets("nyse.pcap")) {
    if (packet.messages.empty()) {
      heartbeats[packet.address].push_back(packet.sequence);
    }
  }
  const std::vector<ReadStream> streams = market.streams();
  ASSERT_EQ(heartbeats.size(), 4U);
  std::size_t line = 0;
  for (const auto& [address, numbers] : heartbeats) {
    EXPECT_EQ(numbers, (std::vector<std::uint64_t>{1, streams[line++ / 2].messages + 1}));
  }
}

TEST(Market, LossChangesWhatIsReceivedButNotWhatHappened) {
  const Market whole({.events = 10'000, .symbols = 300});
  const Market lossy({.events = 10'000, .symbols = 300, .loss = 0.5});
  EXPECT_TRUE(whole.read(day_file) == lossy.read(day_file));
  std::vector<TapeRow> truth = lossy.rows("truth.csv");
  EXPECT_TRUE(without_receive_times(truth) == without_receive_times(whole.rows("truth.csv")));

  ASSERT_GT(std::erase_if(truth, [](const TapeRow& row) { return row.ts_recv.empty(); }), 0U);
  const std::vector<TapeRow> received = lossy.rows("received.csv");
  ASSERT_EQ(received.size(), truth.size());
  std::set<std::string> flagged;
  for (std::size_t index = 0; index < truth.size(); ++index) {
    const TapeRow& row = received[index];
    const auto has = [&](const std::string& flag) {
      const bool is_set = row.flags.find(flag) != std::string::npos;
      if (is_set && row.kind == "trade") {
        flagged.insert(truth[index].venue + ' ' + flag);
      }
      return is_set;
    };
    EXPECT_EQ(row.ts_event + row.ts_recv, truth[index].ts_event + truth[index].ts_recv);
    EXPECT_EQ(row.price, has("no_price") ? "" : truth[index].price);
    EXPECT_EQ(row.symbol[0], has("no_symbol") ? '#' : truth[index].symbol[0]);
    has("gap");
    has("time_inferred");
  }
  EXPECT_THAT(flagged,
              ::testing::IsSupersetOf({"XNYS gap", "XNYS no_price", "XNYS no_symbol",
                                       "XNYS time_inferred", "XPSX gap", "XPSX no_price",
                                       "XPHL gap", "XPHL no_symbol", "XPHL time_inferred"}));
  EXPECT_FALSE(flagged.contains("XPSX time_inferred") || flagged.contains("XPHL no_price"));
}

TEST(Market, WritesOnlyWhatIsAskedAndCountsItsEvents) {
  const testing::ScratchDirectory scratch;
  std::atomic<std::uint64_t> done = 0;
  const Generated generated = generate(
      {.events = 1'500, .venues = {Venue::phlx, Venue::psx}, .formats = {Format::captures}},
      scratch.path("new/folder"), &done);
  EXPECT_EQ(done, 1'500U);
  EXPECT_EQ(generated.merge_inputs, (std::vector<std::string>{"psx.pcap,venue=XPSX", "phlx.pcap"}));
  const Market all({.events = 1'500, .venues = {Venue::phlx, Venue::psx}});
  ASSERT_EQ(generated.files.size(), 3U);
  EXPECT_TRUE(scratch.read("new/folder/psx.pcap") == all.read("psx.pcap"));
  EXPECT_TRUE(scratch.read("new/folder/phlx.pcap") == all.read("phlx.pcap"));
}

TEST(Market, AFailedRunLeavesEarlierFilesAlone) {
  const testing::ScratchDirectory scratch;
  scratch.write("nyse.pcap", "earlier");
  std::filesystem::create_directory(scratch.path("manifest.json"));
  EXPECT_THROW(generate({.events = 100}, scratch.path()), std::runtime_error);
  EXPECT_EQ(scratch.read("nyse.pcap"), "earlier");
  EXPECT_EQ(scratch.files().size(), 2U);
}

TEST(Market, RefusesBadOptionsBeforeItWrites) {
  const testing::ScratchDirectory scratch;
  for (const MarketOptions& options : std::vector<MarketOptions>{
           {.events = MarketOptions::most_events + 1},
           {.symbols = 1},
           {.symbols = MarketOptions::most_symbols + 1},
           {.live_orders = 0},
           {.loss = -0.1},
           {.loss = 1},
           {.loss = std::numeric_limits<double>::quiet_NaN()},
           {.date = year{1999} / 12 / 31},
           {.date = year{2026} / 3 / 8},
           {.venues = {}},
           {.formats = {}},
           {.venues = {Venue::nyse}, .formats = {Format::day_file}},
       }) {
    EXPECT_THROW(generate(options, scratch.path("out")), std::invalid_argument);
  }
  EXPECT_TRUE(scratch.files().empty());
}

TEST(Market, WiresharkFindsNoFault) {
  const Market market({.events = 1'000});
  const auto shell = [&market](const std::string& command) {
    // NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe): a fixed command, and one thread.
    return std::system(("cd '" + market.path() + "' && " + command + " >out 2>errors").c_str());
  };
  if (shell("command -v tshark") != 0) {
    GTEST_SKIP() << "tshark is not installed";
  }
  // It is slow to start, so it reads the three captures as one.
  market.write("all.pcap", market.read("nyse.pcap") + market.read("psx.pcap").substr(24) +
                               market.read("phlx.pcap").substr(24));
  ASSERT_EQ(shell("tshark -n -r all.pcap -o ip.check_checksum:TRUE "
                  "-d udp.port==31200-31399,moldudp64 -T fields -e frame.number -Y '"
                  "ip.checksum.status == 1 && !_ws.malformed && !(_ws.expert.severity >= warning) "
                  "&& eth.dst[0:3] == 01:00:5e && eth.dst[4:2] == ip[18:2] && frame.len >= 60 "
                  "&& (udp.port < 31200 || moldudp64)'"),
            0)
      << market.read("errors");
  EXPECT_EQ(std::ranges::count(market.read("out"), '\n'), market.generated.packets);
}

}  // namespace
}  // namespace tapeline::market
