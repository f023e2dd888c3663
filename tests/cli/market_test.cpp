// The generated market, whose truth comes from the market itself and never from a decoder.

#include <algorithm>

#include "cli/command.hpp"
#include "cli/stats.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const std::string captures = " nyse.pcap psx.pcap,venue=XPSX phlx.pcap ";

class Market : public Command {
 protected:
  void generate(const std::string& flags = "", const std::string& events = "20k") {
    output_of("tapeline generate -o . --events " + events + " " + flags);
  }
  /// Says where they differ, and does not print both.
  void expect_output(const std::string& command, const std::string& file) {
    const Outcome outcome = run(command + " | diff - " + file + " | head -n 6");
    EXPECT_EQ(outcome.out, "") << command;
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
  }
};

/// The values under "/streams/N/NAME/", in order.
std::vector<std::string> ranges_in(const Stats& json, int stream, const std::string& name) {
  std::vector<std::string> ranges;
  const std::string prefix = "/streams/" + std::to_string(stream) + "/" + name + "/";
  for (std::size_t range = 0; json.contains(prefix + std::to_string(range) + "/0"); ++range) {
    const std::string at = prefix + std::to_string(range);
    ranges.push_back(json.at(at + "/0") + "-" + json.at(at + "/1"));
  }
  return ranges;
}

TEST_F(Market, EveryFormOfItMergesToTheTruth) {
  generate();
  expect_output("tapeline merge" + captures, "truth.csv");
  expect_output("tapeline merge nyse.pcap,venue=XNYS psx.pcap,venue=XPSX phlx.pcap,venue=XPHL",
                "truth.csv");
  expect_output("tapeline merge nyse.csv psx.csv phlx.csv", "truth.csv");
  expect_output("tapeline merge <(gzip <nyse.pcap) psx.csv phlx.pcap,venue=XPHL --sort | sort",
                "<(sort truth.csv)");
  expect_output("tapeline merge *.PSX_ITCH_50 | cut -d, -f1,4-", "<(cut -d, -f1,4- psx.csv)");
}

TEST_F(Market, EitherLineMakesUpForTheOther) {
  generate("--loss 30% --recoverable");
  expect_output("tapeline merge" + captures, "truth.csv");
}

class LossyMarket : public Market, public ::testing::WithParamInterface<int> {};

TEST_P(LossyMarket, LacksExactlyWhatBothLinesLostAndSaysSo) {
  generate("--loss 5% --seed " + std::to_string(GetParam()));
  const Outcome outcome = run("tapeline merge" + captures + "-o tape.csv --stats stats.json");
  EXPECT_EQ(outcome.status, 3) << outcome.err;
  expect_output("cat tape.csv", "received.csv");
  EXPECT_NE(read("received.csv"), read("truth.csv"));

  const Stats stats = parse_stats(read("stats.json"));
  const Stats manifest = parse_stats(read("manifest.json"));
  EXPECT_EQ(stats.at("/missing"), manifest.at("/counts/lost_messages"));
  EXPECT_THAT(ranges_in(manifest, 0, "lost"), Not(IsEmpty()));
  for (int stream = 0; stream < 6; ++stream) {
    EXPECT_EQ(ranges_in(stats, stream, "gaps"), ranges_in(manifest, stream, "lost")) << stream;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, LossyMarket, ::testing::Values(1, 2, 3));

// Rare losses, such as of an order's add and not of its replace, need heavy loss to be met.
TEST_F(Market, WhatIsKnownAfterHeavyLossIsPrinted) {
  generate("--loss 40%", "100k");
  expect_output("tapeline merge" + captures + "--allow-loss", "received.csv");
}

TEST_F(Market, RotatedFilesAndAFileForEachLineGiveEachTradeOnce) {
  generate("--loss 10% --recoverable");
  output_of(
      "tapeline merge nyse.pcap psx.pcap phlx.pcap -o all.pcap && editcap -c 9000 all.pcap "
      "part.pcap"
      " && tapeline inspect psx.pcap --json >psx.json");
  const std::string without_venues = " | cut -d, -f1,2,4- | sort";
  expect_output("tapeline merge $(ls -r part_*)" + without_venues,
                "<(cat truth.csv" + without_venues + ")");
  const Stats psx = parse_stats(read("psx.json"));
  const auto extract = [&](const std::string& line) {
    output_of("tapeline merge psx.pcap,stream=" +
              psx.at("/inputs/0/streams/0/lines/" + line + "/address") + " -o line" + line +
              ".pcapng.zst");
  };
  extract("0");
  extract("1");
  EXPECT_EQ(run("tapeline merge line0.pcapng.zst").status, 3);
  expect_output("tapeline merge 'line?.pcapng.zst,venue=XPSX'", "psx.csv");
  expect_output("tapeline merge psx.pcap,venue=XPSX psx.pcap", "psx.csv");
}

TEST_F(Market, PacketsAreMergedAsMergecapDoesAndTsharkReadsThem) {
  output_of("tapeline generate -o . --events 2k");
  output_of(
      "tapeline merge nyse.pcap psx.pcap phlx.pcap -o ours.pcap -o ours.pcapng && "
      "mergecap -F nsecpcap -w theirs.pcap nyse.pcap psx.pcap phlx.pcap");
  const auto packets_of = [&](const std::string& file) {
    return output_of(
        "tshark -n -r " + file +
        " -o frame.generate_md5_hash:TRUE -T fields -e frame.time_epoch -e frame.len "
        "-e frame.md5_hash -e udp.length >packets && cut -f1 packets | sort -c && sort packets");
  };
  const std::string theirs = packets_of("theirs.pcap");
  EXPECT_EQ(std::to_string(std::ranges::count(theirs, '\n')),
            parse_stats(read("manifest.json")).at("/counts/packets"));
  EXPECT_TRUE(packets_of("ours.pcap") == theirs);
  EXPECT_TRUE(packets_of("ours.pcapng") == theirs);
}

TEST_F(Market, UnderTheStreamingRulesEachStreamIsAPort) {
  generate("--loss 5% --recoverable");
  // One window over all the streams would need the lines' delay, and not 0.
  expect_output("tapeline merge" + captures + "--late fail", "truth.csv");
  expect_output("tapeline merge" + captures + "--max-hold 20ms --late fail", "truth.csv");
  expect_output("tapeline merge nyse.pcap psx.csv phlx.pcap --reorder 1ms --late fail",
                "truth.csv");
  expect_output("tapeline merge nyse.pcap psx.csv phlx.pcap --max-hold 20ms --late fail",
                "truth.csv");
  expect_output("tapeline merge - --reorder 20ms --late fail < <(cat nyse.pcap) | sort",
                "<(sort nyse.csv)");
  expect_output("tapeline merge" + captures + "--group-by symbol --late fail | sort -s -t, -k4,4",
                "<(sort -s -t, -k4,4 truth.csv)");
}

TEST_F(Market, AHoldRunsOnTheCapturesClockAndSoIsRepeatable) {
  generate();
  const auto late_at = [&](const std::string& flags) {
    output_of("tapeline merge" + captures + "-o tape.csv --stats stats.json " + flags);
    expect_output("sed -E 's/,late\\|?/,/' tape.csv | sort", "<(sort truth.csv)");
    const Stats stats = parse_stats(read("stats.json"));
    EXPECT_EQ(output_of("grep -c ,late tape.csv || true"), stats.at("/late") + "\n");
    return std::pair(std::stoi(stats.at("/late")), stats.at("/digest"));
  };
  const auto hasty = late_at("--max-hold 1us");
  EXPECT_GT(hasty.first, late_at("--max-hold 30us").first);
  EXPECT_EQ(late_at("--max-hold 1us --cpus " + std::to_string(allowed_cpus().front())), hasty);
}

TEST_F(Market, ATapeKeepsItsRecordedOrderAndFlagsUnlessItIsSorted) {
  generate();
  output_of("tapeline merge" + captures + "--max-hold 1us -o a.tape -o a.csv --stats a.json");
  expect_output("tapeline merge a.tape --stats b.json", "a.csv");
  EXPECT_EQ(parse_stats(read("a.json")).at("/digest"), parse_stats(read("b.json")).at("/digest"));
  EXPECT_NE(run("tail -n +2 a.csv | cut -d, -f1 | sort -c").status, 0);
  expect_output("tapeline merge a.tape --sort | cut -d, -f1", "<(cut -d, -f1 truth.csv)");

  const Outcome cut = run("head -c -3 a.tape | tapeline merge -");
  EXPECT_EQ(cut.status, 3);
  EXPECT_THAT(cut.err, HasSubstr("standard input: byte "));
}

TEST_F(Market, TimesWithNoZoneOrDateAreNewYorksOnTheFirstTradesDay) {
  generate();
  const std::string within =
      "<(awk -F, 'NR == 1 || ($1 \"\" >= \"1773063000500000000\" && $1 \"\" < "
      "\"1773063001000000000\" && $4 == \"BAC-D\")' truth.csv)";
  EXPECT_NE(output_of("wc -l < " + within), "1\n");
  expect_output("tapeline merge" + captures + "--from 09:30:00.5 --to 09:30:01 --symbols 'BAC PRD'",
                within);
}

TEST_F(Market, AnySpellingSelectsASymbolWhicheverIsPrinted) {
  generate();
  for (const std::string spelling : {"BAC-D", "BACpD", "'BAC PRD'"}) {
    EXPECT_EQ(output_of("tapeline merge nyse.pcap psx.pcap --native-symbols --symbols " + spelling +
                        " | cut -d, -f4 | LC_ALL=C sort -u"),
              "BAC PRD\nBAC-D\nsymbol\n");
  }
}

TEST_F(Market, TwoFeedsOfOneVenueGiveEachTradeOnceAndADayWithNoEndIsNoted) {
  generate();
  expect_output("tapeline merge psx.pcap *_ITCH_50", "<(tapeline merge psx.pcap)");
  EXPECT_EQ(output_of("tapeline merge psx.pcap,venue=XNAS *_ITCH_50 | wc -l"),
            output_of("tapeline stack psx.pcap *_ITCH_50 | wc -l"));
  EXPECT_THAT(run("tapeline merge psx.pcap,venue=XNAS *_ITCH_50 nyse.pcap phlx.pcap").err,
              Not(HasSubstr("cut off")));
  EXPECT_THAT(run("head -c -14 *_ITCH_50 | tapeline merge -,date=2026-03-09").err,
              HasSubstr("may be cut off"));
}

TEST_F(Market, InspectSaysWhatEachFileHolds) {
  generate("--loss 5%");
  const Stats manifest = parse_stats(read("manifest.json"));
  const Stats json = parse_stats(output_of("tapeline inspect --json psx.pcap psx.csv *_ITCH_50"));
  const std::string trades = output_of("tail -n +2 psx.csv | wc -l | tr -d '\\n'");
  EXPECT_EQ(json.at("/inputs/0/streams/0/feed"), "itch");
  EXPECT_EQ(json.at("/inputs/0/streams/0/gap_count"),
            std::to_string(ranges_in(manifest, 2, "lost").size()));
  EXPECT_EQ(std::stoi(json.at("/inputs/0/streams/0/lines/0/won")) +
                std::stoi(json.at("/inputs/0/streams/0/lines/1/won")),
            std::stoi(json.at("/inputs/0/streams/0/messages")));
  EXPECT_EQ(json.at("/inputs/1/trades"), trades);
  EXPECT_EQ(json.at("/inputs/2/trades"), trades);
  EXPECT_EQ(json.at("/inputs/2/first_ts_event"),
            named_rows(read("psx.csv")).front().at("ts_event"));

  write("steps.csv", "time,price\n2026-03-09T13:30:00.052Z,1\n2026-03-09T13:30:00Z,1\n");
  write("words.csv", "a,b\nx,y\n");
  const std::string text = output_of("tapeline inspect nyse.pcap steps.csv words.csv");
  for (const char* part :
       {" pillar\n", " won ", "1 step back, by up to 52.000 ms", "rows      1\n"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Market, TheDemoChecksItselfAndLeavesNothingBehind) {
  const std::string text = output_of("TMPDIR=$PWD tapeline demo --events 20k");
  for (const char* part : {"2026-03-09T13:29:59", "Ledger ", "Cores ", "packets/s", " ask",
                           "NBBO match", "byte for byte"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Market, BadFlagsExitWithTwo) {
  for (const char* flags : {"", "-o x --loss 100%", "-o x --loss nan", "-o x --events 1.5",
                            "-o x --symbols 1", "-o x --venues lse", "-o x --date soon"}) {
    EXPECT_EQ(run(std::string("tapeline generate ") + flags).status, 2) << flags;
  }
  EXPECT_THAT(files(), IsEmpty());
}

}  // namespace
}  // namespace tapeline::testing
