// Small captures of the kinds that have broken other feed handlers.

#include "cli/command.hpp"
#include "feeds/capture/capture_builder.hpp"

namespace tapeline::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::int64_t open_bell = 1'773'063'000'000'000'000;  // 2026-03-09 in New York.
constexpr std::uint64_t open_since_midnight = 34'200'000'000'000;
constexpr Destination line_a{0xef010101, 5000};
constexpr Destination line_b{0xef010102, 5000};

/// An ITCH trade, `id` nanoseconds after the open unless `time` says otherwise.
std::string trade(std::uint64_t id, std::optional<std::uint64_t> time = {}) {
  return "P" + integer(1, 2) + integer(0, 2) + integer(open_since_midnight + time.value_or(id), 6) +
         integer(0, 8) + "B" + integer(100, 4) + "IBM     " + integer(1'500'000, 4) +
         integer(id, 8);
}

std::string mold(std::uint64_t sequence, const std::vector<std::string>& messages,
                 const std::string& session = "SESSION__X") {
  std::string packet = session + integer(sequence, 8) + integer(messages.size(), 2);
  for (const std::string& message : messages) {
    packet += integer(message.size(), 2) + message;
  }
  return packet;
}

/// Trades whose ids are their sequence numbers.
std::string numbered(std::uint64_t first, std::uint64_t last) {
  std::vector<std::string> messages;
  for (std::uint64_t id = first; id <= last; ++id) {
    messages.push_back(trade(id));
  }
  return mold(first, messages);
}

TestPacket at(std::int64_t microseconds, const std::string& payload, Destination to = line_a) {
  return {open_bell + (microseconds * 1000), udp_frame(payload, to)};
}

std::string pillar(std::uint32_t sequence, int flag, std::uint32_t second, int type,
                   const std::string& body) {
  const auto little = [](std::uint64_t value, std::size_t width) {
    return integer(value, width, std::endian::little);
  };
  return little(28 + body.size(), 2) + static_cast<char>(flag) + '\1' + little(sequence, 4) +
         little(second, 4) + little(sequence, 4) + little(12 + body.size(), 2) +
         little(static_cast<std::uint64_t>(type), 2) + little(second, 4) + little(sequence, 4) +
         body;
}

class Captures : public Command {
 protected:
  /// Each trade's id and flags in place of the output.
  Outcome merge(const std::string& arguments) {
    return run("tapeline merge " + arguments +
               " | tail -n +2 | cut -d, -f9,12 | sed 's/,$//' | paste -sd ' ' | tr -d '\\n'");
  }
  void expect(const std::string& arguments, const std::string& trades, int status,
              const std::vector<std::string>& said = {}) {
    const Outcome outcome = merge(arguments);
    EXPECT_EQ(outcome.out, trades) << arguments;
    EXPECT_EQ(outcome.status, status) << arguments << '\n' << outcome.err;
    for (const std::string& words : said) {
      EXPECT_THAT(outcome.err, HasSubstr(words)) << arguments;
    }
  }

  PcapWriter pcap;
};

TEST_F(Captures, ResolutionsAndByteOrdersInterleaveAndNamesDoNotMatter) {
  const std::vector<TestPacket> all{
      {open_bell + 1900, "a"}, {open_bell + 2000, "b"}, {open_bell + 2100, "c"}};
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    write("nano.pcapng", PcapWriter{.order = order}.file({all[0], all[2]}));
    write("nano.pcap", PcapngWriter{order}.file({all[0], all[2]}));
    write("micro.csv", PcapWriter{.nanoseconds = false, .order = order}.file({all[1]}));
    for (const std::string nano : {"nano.pcapng", "nano.pcap"}) {
      const std::string merged = output_of("tapeline merge micro.csv " + nano + " --as packets");
      EXPECT_EQ(merged.substr(0, 4), pcap.header().substr(0, 4));
      EXPECT_EQ(merged.substr(24), pcap.file(all).substr(24));
    }
  }
}

TEST_F(Captures, PacketsInAnyOrderAreSortedAndSelected) {
  std::vector<TestPacket> packets;
  packets.reserve(3000);
  for (std::int64_t number = 0; number < 3000; ++number) {
    packets.push_back(at(number, std::to_string(number)));
  }
  write("a.pcap", pcap.file({packets.rbegin(), packets.rend()}));
  write("empty.pcap", "");
  output_of("tapeline merge a.pcap empty.pcap --memory 1MiB --from 09:30:00.001 -o b.pcap");
  EXPECT_TRUE(read("b.pcap").substr(24) ==
              pcap.file({packets.begin() + 1000, packets.end()}).substr(24));
}

TEST_F(Captures, MixedLinkTypesNeedPcapng) {
  write("a.pcap", pcap.file({at(1, "a")}));
  write("b.pcap", PcapWriter{.link_type = 113}.file({{open_bell, cooked(ipv4(udp("b")))}}));
  const Outcome outcome = run("tapeline merge a.pcap b.pcap -o both.pcap");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("a.pcap"), HasSubstr("b.pcap"), HasSubstr(".pcapng")));
  EXPECT_EQ(files(), (std::set<std::string>{"a.pcap", "b.pcap"}));
  EXPECT_THAT(run("tapeline merge a.pcap b.pcap -o both.pcapng").err, HasSubstr("in 2 = out 2 "));
}

TEST_F(Captures, TagsAreSeenThroughAndOtherPacketsAreCounted) {
  for (const auto& [link_type, frame] :
       {std::pair{1U, &ethernet}, {113U, &cooked}, {276U, &cooked_v2}}) {
    const auto ip = [](std::uint64_t id) { return ipv4(udp(numbered(id, id))); };
    write("a.pcap", PcapWriter{.link_type = link_type}.file(
                        {{open_bell, frame(ip(1), {0x0800})},
                         {open_bell, frame(std::string(28, '\0'), {0x0806})},
                         {open_bell, frame(ip(2), {0x8100, 0x0800})},
                         {open_bell, frame(ip(3), {0x88a8, 0x8100, 0x0800})}}));
    expect("a.pcap", "1 2 3", 0, {"not UDP were skipped (1)"});
  }
}

TEST_F(Captures, JoinedGzipMembersAndZstdFramesAreAllRead) {
  write("a", pcap.file({at(1, numbered(1, 2))}));
  write("b", pcap.record(at(2, numbered(3, 3))));
  expect("<(gzip -c a b)", "1 2 3", 0);
  expect("<(zstd -qc a b)", "1 2 3", 0);
}

TEST_F(Captures, ACutGivesTheWholePacketsTheOffsetAndExitThree) {
  const std::vector<TestPacket> packets{at(1, numbered(1, 2)), at(2, numbered(3, 3))};
  for (const auto& file : std::vector<std::function<std::string(std::vector<TestPacket>)>>{
           [](const auto& some) { return PcapWriter{}.file(some); },
           [](const auto& some) { return PcapngWriter{}.file(some); }}) {
    const std::string whole = file(packets);
    write("cut", whole.substr(0, whole.size() - 5));
    const std::string place = "cut: byte " + std::to_string(file({packets[0]}).size()) + ": ";
    expect("cut", "1 2", 3, {place});
    expect("cut --allow-loss", "1 2", 0, {place});
    EXPECT_EQ(run("tapeline merge cut -o out.pcap").status, 3);
  }
}

TEST_F(Captures, LinesAreArbitratedByMessage) {
  const std::vector<TestPacket> a{at(1, numbered(1, 2)), at(4, numbered(5, 5))};
  const std::vector<TestPacket> b{at(2, numbered(1, 1), line_b), at(3, numbered(2, 3), line_b),
                                  at(5, numbered(5, 5), line_b)};
  write("both.pcap", pcap.file({a[0], b[0], b[1], a[1], b[2]}));
  write("a.pcap", pcap.file(a));
  write("b.pcap", pcap.file(b));
  for (const char* inputs : {"both.pcap", "a.pcap b.pcap", "b.pcap a.pcap --reorder 0"}) {
    expect(inputs, "1 2 3 5,gap", 3, {"duplicates 3, missing 1"});
  }
  expect("both.pcap,stream=239.1.1.1:5000", "1 2 5,gap", 3, {"missing 2"});
}

TEST_F(Captures, ALaggingLineIsWaitedForAndUnderAHoldOnlyAsItWouldBeLive) {
  write("a.pcap", pcap.file({at(1, numbered(1, 1)), at(2, numbered(1, 1), line_b),
                             at(3, numbered(3, 3)), at(20'000, numbered(2, 3), line_b)}));
  expect("a.pcap", "1 2 3", 0);
  expect("a.pcap --max-hold 1s", "1 3,gap", 3, {"--gap-wait"});
  expect("a.pcap --max-hold 1s --gap-wait 30ms", "1 2 3", 0);
}

TEST_F(Captures, ANewSessionIsNoGapAndAStaleOneIsADuplicate) {
  const std::string end = "SESSION__X" + integer(3, 8) + integer(0xffff, 2);
  write("a.pcap", pcap.file({at(1, numbered(1, 1)), at(2, numbered(2, 2)), at(3, end),
                             at(4, mold(1, {trade(3)}, "SESSION__Y")), at(5, numbered(2, 2))}));
  expect("a.pcap", "1 2 3", 0, {"duplicates 1, missing 0"});
}

TEST_F(Captures, ANyseFailoverIsAppliedOnceAndTheAfternoonSurvives) {
  constexpr std::uint32_t morning = 1'773'063'000;
  const auto print = [](std::uint32_t sequence, std::uint32_t second, std::uint64_t id) {
    const std::string one = integer(1, 4, std::endian::little);
    return pillar(sequence, 11, second, 220,
                  one + one + integer(id, 4, std::endian::little) + one + one + "@   ");
  };
  const std::vector<std::string> sent{print(500, morning, 1), print(501, morning, 2),
                                      pillar(1, 10, morning + 1, 1, "\4\1"),
                                      print(2, morning + 1, 3), print(3, morning + 1, 4)};
  // Line B is two packets behind.
  std::vector<TestPacket> packets;
  for (std::size_t step = 0; step < sent.size() + 2; ++step) {
    const auto time = static_cast<std::int64_t>(step);
    if (step < sent.size()) {
      packets.push_back(at(time, sent[step]));
    }
    if (step >= 2) {
      packets.push_back(at(time, sent[step - 2], line_b));
    }
  }
  write("a.pcap", pcap.file(packets));
  const Outcome outcome = run("tapeline merge a.pcap | cut -d, -f9 | paste -sd ' '");
  EXPECT_EQ(outcome.out, "trade_id 1 2 3 4\n");
  EXPECT_THAT(outcome.err, HasSubstr("duplicates 5, missing 0"));
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Captures, TwoGroupsOnOnePortAreTwoStreamsInTheOrderOfTheirAddresses) {
  write("a.pcap",
        pcap.file({at(1, mold(1, {trade(21, 7)}), line_b), at(2, mold(1, {trade(11, 7)})),
                   at(3, mold(2, {trade(22, 7)}), line_b), at(4, mold(2, {trade(12, 7)}))}));
  expect("a.pcap", "11 12 21 22", 0, {"duplicates 0"});
  expect("a.pcap --late fail", "11 12 21 22", 0);
  expect("a.pcap --key ts_recv", "21 11 22 12", 0);
  expect("a.pcap,stream=239.1.1.2:5000 a.pcap,stream=239.1.1.1:5000", "21 22 11 12", 0);
}

TEST_F(Captures, AMalformedPacketIsReportedAndHidesNothing) {
  const TestPacket first = at(1, numbered(1, 1));
  const std::string place = "a.pcap: byte " + std::to_string(pcap.file({first}).size()) + ": ";
  write("a.pcap", pcap.file({first, at(2, numbered(2, 2).substr(0, 30)), at(3, numbered(3, 3))}));
  expect("a.pcap", "1 3,gap", 3, {place, "missing 1"});

  write("a.pcap", pcap.file({first, at(2, mold(2, {"P\1\2", trade(3)}))}));
  expect("a.pcap", "1 3", 3, {place, "in 3 = out 2 + filtered 0 + rejected 1 "});
  expect("a.pcap --rejects bad.csv", "1 3", 0);
  expect("a.pcap --rejects bad.csv --reorder 1ms", "1 3", 0);
  EXPECT_THAT(read("bad.csv"), HasSubstr(",500102\n"));
}

TEST_F(Captures, APacketDatedFarAheadStopsNoClock) {
  write("a.pcap", pcap.file({at(1, numbered(1, 1)),
                             {open_bell * 2, udp_frame("noise", line_b)},
                             at(2, numbered(3, 3)),
                             at(3, numbered(2, 2))}));
  expect("a.pcap", "1 2 3", 0);
}

TEST_F(Captures, AQuietStreamIsOvertakenOnlyWhenTheBufferIsFull) {
  std::vector<TestPacket> packets{at(0, mold(1, {trade(9001, 0)}, "QUIET_____"), line_b)};
  for (std::int64_t id = 1; id < 5000; id += 10) {
    packets.push_back(
        at(id, numbered(static_cast<std::uint64_t>(id), static_cast<std::uint64_t>(id) + 9)));
  }
  packets.push_back(at(6000, mold(2, {trade(9002, 1)}, "QUIET_____"), line_b));
  write("a.pcap", pcap.file(packets));
  EXPECT_THAT(merge("a.pcap --late pass").err,
              HasSubstr("out 5002 + filtered 0 + rejected 0 + dropped 0; late 0, forced 0,"));
  const Outcome forced = merge("a.pcap --late pass --buffer 100");
  EXPECT_THAT(forced.out, HasSubstr(" 9002,late"));
  EXPECT_THAT(forced.err, AllOf(HasSubstr("out 5002 "), HasSubstr("Raise --buffer")));
  EXPECT_THAT(merge("a.pcap --late fail --buffer 100").err,
              HasSubstr("a.pcap: trade 2, with seq 2: "));
}

TEST_F(Captures, WhatCannotBeDecodedIsSaidSo) {
  write("dns.pcap", pcap.file({at(1, "who is there?")}));
  write("a.pcap", pcap.file({at(1, numbered(1, 1), line_b)}));
  write("other.pcap", pcap.file({at(1, mold(1, {"zzz"}))}));
  expect("dns.pcap", "", 1, {"dns.pcap: none of its 1 packets", ".pcap or .pcapng output"});
  expect("dns.pcap a.pcap", "1", 3, {"dns.pcap: none of its packets"});
  expect("other.pcap", "", 3, {"messages of no known feed"});
  expect("a.pcap,feed=dbn", "", 1, {"packet capture, so feed=dbn"});
  expect("a.pcap --as rows", "", 2, {"--as trades"});
  expect("a.pcap,line_b=239.1.1.2:5000", "", 2, {"Name the first with stream="});
  expect("a.pcap,time=x", "", 2, {"time= is for text tables"});
  expect("a.pcap -o b.pcap --symbols IBM", "", 2, {"are not decoded"});
}

}  // namespace
}  // namespace tapeline::testing
