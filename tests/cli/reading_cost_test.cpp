// How much of its inputs a run reads, by the kernel's count.

#include <string>

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class ReadingCost : public Command {
 protected:
  /// How many times the size of `file` the command read, beyond what it takes to start.
  double share_read(const std::string& command, const std::string& file) {
    const double to_start = bytes_read("tapeline --version");
    return (bytes_read(command) - to_start) / std::stod(output_of("stat -c %s " + file));
  }

 private:
  // A process is charged with what its children read, once it has waited for them.
  double bytes_read(const std::string& command) {
    return std::stod(output_of(command + " >out; sed -n 's/^rchar: //p' /proc/$$/io; true"));
  }
};

TEST_F(ReadingCost, ACaptureIsReadOnceForStandardOutput) {
  output_of("tapeline generate -o . --events 200k --venues psx");
  EXPECT_LT(share_read("tapeline merge psx.pcap,venue=XPSX", "psx.pcap"), 1.1);
  EXPECT_EQ(run("cmp out psx.csv").status, 0);
}

TEST_F(ReadingCost, TradesThatOutgrowMemoryAreSpooledOrReadAgain) {
  output_of("tapeline generate -o . --events 200k --venues psx");
  for (const std::string flags : {"", "--temp-dir /proc"}) {
    const Outcome outcome =
        run("tapeline merge psx.pcap,venue=XPSX --memory 1MiB " + flags + " | cmp - psx.csv");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST_F(ReadingCost, AnInputThatProvesUnsortedAtItsEndIsStillSortedForStandardOutput) {
  output_of(
      "(echo ts_event,symbol,price; seq -f '%.0f,A,1' 1773063000000000001 1024 "
      "1773063000300000000; "
      "echo 1773062000000000000,FIRST,1) >late.csv");
  EXPECT_EQ(output_of("tapeline merge late.csv --as trades --memory 1MiB >out; wc -l <out"),
            output_of("wc -l <late.csv"));
  EXPECT_THAT(output_of("sed -n 2p out"), HasSubstr("FIRST"));
}

TEST_F(ReadingCost, DayFilesThatWereJoinedAreRefusedWhateverTheSelection) {
  output_of("tapeline generate -o . --events 400k --venues psx --formats day-file,tables");
  const std::string to = " --to $(sed -n 3000p psx.csv | cut -d, -f1)";
  output_of("tapeline merge psx.csv --as trades" + to + " | cut -d, -f1,4- >expected");
  output_of("tapeline merge *ITCH_50" + to + " >out");
  EXPECT_EQ(run("test -s expected && cut -d, -f1,4- out | cmp - expected").status, 0);

  output_of("mkdir joined; cat *ITCH_50 *ITCH_50 >joined/03092026.PSX_ITCH_50");
  const Outcome joined = run("tapeline merge joined/* -o null:" + to);
  EXPECT_EQ(joined.status, 1);
  EXPECT_THAT(joined.err, HasSubstr("another session begins here"));
}

TEST_F(ReadingCost, ACompressedDayFileIsReadToItsChecksumWhateverTheSelection) {
  output_of(
      "tapeline generate -o . --events 400k --venues psx --formats day-file && gzip -1 *ITCH_50 && "
      "printf crc! | dd of=03092026.PSX_ITCH_50.gz conv=notrunc bs=1 "
      "seek=$(($(stat -c %s *.gz) - 8))");
  const Outcome outcome = run("tapeline merge *.gz --to 09:30:01 -o null:");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
}

class TapeSeeks : public ReadingCost {
 protected:
  void SetUp() override {
    output_of(
        "tapeline generate -o . --events 3M --symbols 8000 --venues phlx --formats tables && "
        "tapeline merge truth.csv --as trades -o day.tape");
  }
  std::string time_of_row(const std::string& row) {
    return output_of("sed -n " + row + "p truth.csv | cut -d, -f1 | tr -d '\\n'");
  }
};

TEST_F(TapeSeeks, OnlyTheBlocksOfTheSelectionAreRead) {
  const std::string late = time_of_row("$(($(wc -l <truth.csv) * 99 / 100))");
  for (const std::string& bound : {"--from " + late, "--to " + time_of_row("20000")}) {
    EXPECT_LT(share_read("tapeline merge day.tape " + bound + " 2>ledger", "day.tape"), 0.03);
    const Outcome piped = run("cat day.tape | tapeline merge - " + bound + " | cmp - out");
    EXPECT_EQ(piped.status, 0) << bound;
    EXPECT_EQ(piped.err, read("ledger"));
  }
}

TEST_F(TapeSeeks, ACutOrAJoinOutsideTheSelectionIsStillFound) {
  const std::string to = " --to " + time_of_row("20000");
  output_of("head -c 3000000 day.tape >cut.tape; cat cut.tape day.tape >joined.tape");
  const Outcome cut = run("tapeline merge cut.tape -o null:" + to);
  EXPECT_EQ(cut.status, 3);
  EXPECT_THAT(cut.err, HasSubstr("cut off"));
  const Outcome joined = run("tapeline merge joined.tape --keep-duplicates -o null:" + to);
  EXPECT_EQ(joined.status, 3);
  EXPECT_THAT(joined.err, HasSubstr("damaged"));
  EXPECT_THAT(joined.err, HasSubstr("out 3999"));
}

TEST_F(ReadingCost, ALossInABlockOutsideTheSelectionStillCounts) {
  output_of(
      "tapeline generate -o . --events 600k --venues psx --loss 2% && "
      "tapeline merge psx.pcap -o day.tape --allow-loss");
  const Outcome whole = run("tapeline merge day.tape -o null:");
  const Outcome none = run("tapeline merge day.tape -o null: --from 2026-03-10T00:00:00Z");
  EXPECT_EQ(none.status, 3);
  EXPECT_THAT(none.err, HasSubstr("out 0"));
  EXPECT_EQ(none.err.substr(none.err.rfind("missing")),
            whole.err.substr(whole.err.rfind("missing")));
}

}  // namespace
}  // namespace tapeline::testing
