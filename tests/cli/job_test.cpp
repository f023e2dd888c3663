// What each kind of operator and each dispatch style does in a job.

#include "cli/job_command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class Jobs : public JobCommand {
 protected:
  /// The times that each of four channels was sent, as in "1 5|2 6|3|4".
  std::string dispatched(const std::string& style) {
    job(R"(
      in = { kind = "source", from = ["a.csv", "b.csv"] }
      out = { kind = "sink", region = "r", to = "{channel}.csv", inputs = [{ from = "in")" +
        style + R"( }] }
      [region.r]
      width = 4)");
    output_of("tapeline run job.toml");
    return times_in("0.csv") + '|' + times_in("1.csv") + '|' + times_in("2.csv") + '|' +
           times_in("3.csv");
  }
};

TEST_F(Jobs, AMergeJobWritesWhatMergeDoes) {
  job(R"(
    a = { kind = "source", from = "a.csv" }
    b = { kind = "source", from = "b.csv" }
    tape = { kind = "merge", inputs = ["a", "b"] }
    out = { kind = "sink", inputs = ["tape"], to = ["tape.csv", "tape.tape"] })");
  const Stats stats = stats_of_run();
  EXPECT_EQ(read("tape.csv"), output_of("tapeline merge a.csv b.csv --as trades --stats m.json"));
  EXPECT_EQ(read("tape.csv"), output_of("tapeline merge tape.tape"));
  EXPECT_EQ(stats.at("/digest"), parse_stats(read("m.json")).at("/digest"));
}

TEST_F(Jobs, PathsAreRelativeToTheJobFile) {
  job(R"(
    in = { kind = "source", from = "[ab].csv" }
    out = { kind = "sink", inputs = ["in"], to = "out.csv" })");
  output_of("mkdir elsewhere; cd elsewhere; tapeline run ../job.toml");
  EXPECT_EQ(times_in("out.csv"), "1 2 3 4 5 6");
}

TEST_F(Jobs, AJobInSharedMemoryHasAFolderAndOneOnADescriptorHasNone) {
  job(R"(
    in = { kind = "source", from = "a.csv" }
    out = { kind = "sink", inputs = ["in"], to = "out.csv" })");
  EXPECT_EQ(output_of("d=$(mktemp -d -p /dev/shm); trap 'rm -r $d' EXIT; cp job.toml a.csv $d; "
                      "tapeline run $d/job.toml && ls $d && test ! -e out.csv"),
            "a.csv\njob.toml\nout.csv\n");
  output_of(
      "tapeline run /dev/stdin <job.toml && rm out.csv && "
      "tapeline run /proc/self/fd/3 3<job.toml && rm out.csv");
}

TEST_F(Jobs, EachStyleSendsRecordsWhereItShould) {
  EXPECT_EQ(dispatched(""), "1 2 3 4 5 6|1 2 3 4 5 6|1 2 3 4 5 6|1 2 3 4 5 6");
  EXPECT_EQ(dispatched(R"(, dispatch = "round_robin")"), "1 5|2 6|3|4");
  EXPECT_EQ(dispatched(R"(, dispatch = "numeric", expression = "-ts_event")"), "4|3|2 6|1 5");
  const std::string by_hash = dispatched(R"(, dispatch = "hash", expression = "symbol")");
  EXPECT_THAT(by_hash, HasSubstr("4 5"));
  EXPECT_EQ(dispatched(R"-(, dispatch = "numeric", expression = "hash(symbol)")-"), by_hash);
}

TEST_F(Jobs, BroadcastCopiesComeBackTogether) {
  job(R"(
    in = { kind = "source", from = "a.csv" }
    keep = { kind = "filter", region = "r", inputs = ["in"], where = "size >= 100" }
    out = { kind = "sink", inputs = ["keep"], to = "out.csv" }
    [region.r]
    width = 3)");
  const Stats stats = stats_of_run();
  EXPECT_EQ(times_in("out.csv"), "1 1 1 5 5 5");
  EXPECT_EQ(stats.at("/copies"), "6");
  EXPECT_EQ(stats.at("/filtered"), "3");
}

TEST_F(Jobs, EachInputOfARegionHasItsOwnStyle) {
  job(R"(
    a = { kind = "source", from = "a.csv" }
    b = { kind = "source", from = "b.csv" }
    both = { kind = "union", region = "r", inputs = [{ from = "a", dispatch = "round_robin" }, "b"] }
    out = { kind = "sink", region = "r", inputs = ["both"], to = "{channel}.csv" }
    [region.r]
    width = 2)");
  output_of("tapeline run job.toml; sort -n -o 0.csv 0.csv; sort -n -o 1.csv 1.csv");
  EXPECT_EQ(times_in("0.csv"), "1 2 4 5 6");
  EXPECT_EQ(times_in("1.csv"), "2 3 4 6");
}

TEST_F(Jobs, BranchesOfARegionComeBackInTheirOneOrder) {
  write("keys.csv", keys_from(0, 50'000));
  job(R"(
    in = { kind = "source", from = "keys.csv", as = "rows" }
    few = { kind = "filter", region = "r", where = "time % 7 = 0", inputs = [
      { from = "in", dispatch = "round_robin" }] }
    rest = { kind = "filter", region = "r", where = "time % 7 != 0", inputs = [
      { from = "in", dispatch = "round_robin" }] }
    out = { kind = "sink", inputs = ["few", "rest"], to = "-" }
    [region.r]
    width = 3)");
  for (const std::string flags : {"--width r=1", "--fusion-scheme legacy"}) {
    EXPECT_TRUE(output_of("tapeline run job.toml " + flags) == keys_from(0, 50'000)) << flags;
  }
}

TEST_F(Jobs, AUnionOrABroadcastThatWasNotAskedForByNameIsNoted) {
  job(R"(
    a = { kind = "source", from = "a.csv" }
    b = { kind = "source", from = "b.csv" }
    keep = { kind = "filter", region = "r", inputs = ["a"], where = "true" }
    out = { kind = "sink", inputs = ["keep", "b"], to = "null:" }
    [region.r]
    width = 2)");
  const std::string notes = run("tapeline run job.toml").err;
  EXPECT_THAT(notes, HasSubstr("'out' took its inputs as they arrived"));
  EXPECT_THAT(notes, HasSubstr("every channel of 'keep' got a copy of 'a'"));
}

TEST_F(Jobs, AnExtensionPointRejectsAnUnknownName) {
  const std::string point = R"(
    in = { kind = "source", from = ["a.csv", "b.csv"] }
    big = { kind = "filter", region = "v", channel = "N", where = "size >= 100", inputs = [
      { from = "in", dispatch = "name", expression = "venue" }] }
    small = { kind = "filter", region = "v", channel = "X", where = "size < 100", inputs = [
      { from = "in", dispatch = "name", expression = "venue" }] }
    out = { kind = "sink", inputs = ["big", "small"], to = "out.csv" }
  )";
  const std::string region = "\n[region.v]\nnames = ['N', 'X']";
  job(point + region);
  const Outcome lost = run("tapeline run job.toml");
  EXPECT_EQ(lost.status, 3);
  EXPECT_THAT(lost.err, HasSubstr(R"(inputs = ["big.errors"])"));
  EXPECT_EQ(times_in("out.csv"), "1 4 5");

  job(point + R"(bad = { kind = "sink", inputs = ["big.errors"], to = "bad.csv" })" + region);
  EXPECT_EQ(stats_of_run().at("/rejected"), "1");
  EXPECT_THAT(read("bad.csv"), HasSubstr("b.csv,,no channel has its name,\"6,,Z,AIG,60,400,"));
}

TEST_F(Jobs, RowsKeepTheirOwnColumns) {
  write("x.csv", "k,Unit Price,note\n1,1.50,\"a,b\"\n3,n/a,c\n4,0.5,d\n");
  write("y.csv", "note,k,unit price\ne,2,2.0\n");
  job(R"(
    x = { kind = "source", from = "x.csv", as = "rows" }
    y = { kind = "source", from = "y.csv", as = "rows" }
    all = { kind = "merge", inputs = ["x", "y"], key = "k" }
    dear = { kind = "filter", region = "r", where = "`unit price` > 1", inputs = [
      { from = "all", dispatch = "hash", expression = "note" }] }
    out = { kind = "sink", inputs = ["dear"], to = "-" }
    bad = { kind = "sink", inputs = ["dear.errors"], to = "bad.csv" }
    [region.r]
    width = 3)");
  EXPECT_EQ(output_of("tapeline run job.toml"), "k,Unit Price,note\n1,1.50,\"a,b\"\n2,2.0,e\n");
  EXPECT_THAT(read("bad.csv"), ::testing::ContainsRegex("\nx.csv,3,.*number.*,\"3,n/a,c\"\n$"));
}

TEST_F(Jobs, SourcesAndMergesHaveErrorPorts) {
  write("a.csv", "time,symbol,price\n1,A,1\n5,A,1\n6,A,oops\n3,A,1\n");
  job(R"(
    a = { kind = "source", from = "a.csv" }
    b = { kind = "source", from = "b.csv" }
    tape = { kind = "merge", inputs = ["a", "b"], late = "reject" }
    out = { kind = "sink", inputs = ["tape"], to = "out.csv" }
    bad = { kind = "sink", inputs = ["a.errors", "tape.errors"], to = "bad.csv" })");
  const Stats stats = stats_of_run();
  EXPECT_EQ(times_in("out.csv"), "1 2 4 5 6");
  EXPECT_THAT(read("bad.csv"), HasSubstr("\na.csv,4,"));
  EXPECT_THAT(read("bad.csv"), HasSubstr(",late,"));
  EXPECT_EQ(stats.at("/operators/0/rejected"), "1");
  EXPECT_EQ(stats.at("/rejected"), "2");
}

TEST_F(Jobs, LateRecordsKeepTheirPlaceThroughARegion) {
  write("a.csv", "time,symbol,price\n1,A,1\n5,B,1\n3,C,1\n7,D,1\n");
  job(R"(
    in = { kind = "source", from = ["a.csv", "b.csv"] }
    tape = { kind = "merge", inputs = ["in"], reorder = 0 }
    keep = { kind = "filter", region = "r", where = "price > 0", inputs = [
      { from = "tape", dispatch = "hash", expression = "symbol" }] }
    out = { kind = "sink", inputs = ["keep"], to = "out.csv" }
    [region.r]
    width = 5)");
  EXPECT_EQ(stats_of_run().at("/late"), "1");
  EXPECT_EQ(times_in("out.csv"), "1 2 4 5 3 6 7");
}

TEST_F(Jobs, AGroupedMergeOrdersEachGroupOnItsOwn) {
  write("a.csv", "time,symbol,price\n5,A,1\n1,B,1\n");
  write("b.csv", "time,symbol,price\n2,B,1\n4,A,1\n");
  job(R"(
    in = { kind = "source", from = ["a.csv", "b.csv"] }
    tape = { kind = "merge", inputs = ["in"], group_by = ["symbol"], late = "fail" }
    out = { kind = "sink", inputs = ["tape"], to = "-" })");
  EXPECT_EQ(output_of("tapeline run job.toml | tail -n +2 | sort -s -t, -k4,4 | cut -c1 | xargs"),
            "4 5 1 2\n");
}

TEST_F(Jobs, AFileFoundUnsortedLateIsStillSorted) {
  write("late.csv", keys_from(1, 300'000) + "0\n");
  job(R"(
    in = { kind = "source", from = "late.csv", as = "rows" }
    tape = { kind = "merge", inputs = ["in"] }
    out = { kind = "sink", inputs = ["tape"], to = ["out.csv", "out.sqlite"] })");
  output_of("tapeline run job.toml");
  EXPECT_TRUE(read("out.csv") == keys_from(0, 300'001));
  EXPECT_EQ(
      output_of("sqlite3 out.sqlite 'select count(*), (select time from trades) from trades'"),
      "300001|0\n");
}

TEST_F(Jobs, BranchesThatMeetAgainDoNotDeadlockOnFullRings) {
  write("keys.csv", keys_from(0, 12'000));
  job(R"(
    in = { kind = "source", from = "keys.csv", as = "rows" }
    most = { kind = "filter", inputs = ["in"], where = "time < 11999", capacity = 2 }
    last = { kind = "filter", inputs = ["in"], where = "time = 11999", capacity = 2 }
    again = { kind = "merge", inputs = ["most", "last"], reorder = 0, capacity = 2 }
    out = { kind = "sink", inputs = ["again"], to = "-" })");
  EXPECT_TRUE(output_of("tapeline run job.toml") == keys_from(0, 12'000));
}

TEST_F(Jobs, AFailedRunLeavesEarlierOutputsWhole) {
  write("b.csv", "time,symbol,price\n2,A,1\n4,A,oops\n");
  job(R"(
    in = { kind = "source", from = ["a.csv", "b.csv"] }
    out = { kind = "sink", inputs = ["in"], to = ["out.csv", "new.sqlite"] })");
  write("out.csv", "earlier");
  const auto before = files();
  const Outcome outcome = run("tapeline run job.toml");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("b.csv: line 3"));
  EXPECT_EQ(read("out.csv"), "earlier");
  EXPECT_EQ(files(), before);
}

TEST_F(Jobs, EachSourceOfCapturesHasItsOwnLedger) {
  output_of("tapeline generate -o . --events 3000");
  for (const std::string flags : {"", ", reorder = '60ms'"}) {
    job(R"(
      nyse = { kind = "source", from = "nyse.pcap" }
      psx = { kind = "source", from = "psx.pcap,venue=XPSX" }
      out = { kind = "sink", inputs = ["tape"], to = "null:" }
      tape = { kind = "merge", inputs = ["nyse", "psx"])" +
        flags + "}");
    const Stats stats = stats_of_run();
    const auto rows_in = [this](const std::string& file) {
      return output_of("tail -qn +2 " + file + " | wc -l | tr -d '\\n'");
    };
    EXPECT_EQ(stats.at("/operators/0/out"), rows_in("nyse.csv")) << flags;
    EXPECT_EQ(stats.at("/operators/1/out"), rows_in("psx.csv")) << flags;
    EXPECT_EQ(stats.at("/operators/2/in"), rows_in("nyse.csv psx.csv")) << flags;
  }
}

TEST_F(Jobs, EveryThreadStaysOnTheOneAllowedCpu) {
  job(R"(
    in = { kind = "source", from = ["a.csv", "b.csv"] }
    keep = { kind = "filter", region = "r", where = "size > 0", inputs = [
      { from = "in", dispatch = "round_robin" }] }
    out = { kind = "sink", inputs = ["keep"], to = "out.csv" }
    [region.r]
    width = 2)");
  const std::string cpu = std::to_string(allowed_cpus().back());
  const std::string command = "taskset -c " + cpu + " tapeline run job.toml ";
  const Stats stats = parse_stats(output_of(command + "--fusion-scheme legacy --stats -"));
  for (const std::string thread : {"0", "1", "2", "3"}) {
    EXPECT_EQ(stats.at("/threads/" + thread + "/cpu"), cpu);
  }
  EXPECT_EQ(times_in("out.csv"), "1 2 3 4 5 6");

  const std::string other = std::to_string(allowed_cpus().back() == 0 ? 1 : 0);
  const Outcome refused = run(command + "--cpus " + other);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("CPU " + other));
}

}  // namespace
}  // namespace tapeline::testing
