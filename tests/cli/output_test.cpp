#include <csignal>

#include "cli/command.hpp"
#include "cli/stats.hpp"
#include "feeds/gzip.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Outputs : public Command {};

TEST_F(Outputs, AnInputMayBeTheOutput) {
  write("a.csv", keys_from(0, 100'000, 2));
  write("b.csv", keys_from(1, 100'000, 2));
  EXPECT_THAT(run("tapeline merge a.csv b.csv -o a.csv").err,
              HasSubstr("a.csv was both an input and the output"));
  EXPECT_TRUE(read("a.csv") == keys_from(0, 200'000));
  EXPECT_THAT(files(), ElementsAre("a.csv", "b.csv"));
}

TEST_F(Outputs, ReplacingAFileKeepsItsLinkAndItsMode) {
  write("a.csv", "time\n1\n");
  EXPECT_EQ(output_of("touch old; chmod 640 old; ln -s old link; tapeline merge a.csv -o link;"
                      "readlink link; stat -c %a old; cat old"),
            "old\n640\ntime\n1\n");
}

TEST_F(Outputs, APipeIsWrittenToAndNotReplaced) {
  write("a.csv", "time\n1\n");
  EXPECT_EQ(output_of("mkfifo pipe; cat pipe & tapeline merge a.csv -o pipe; wait; test -p pipe"),
            "time\n1\n");
}

TEST_F(Outputs, AReaderThatLeavesEarlyIsAQuietStop) {
  write("a.csv", keys_from(0, 500'000));
  const Outcome outcome = run("tapeline merge a.csv | head -n 2");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "time\n0\n");
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Outputs, AFullDiskLeavesTheEarlierFileWhole) {
  write("a.csv", keys_from(0, 500'000));
  write("out.csv", "earlier");
  // A limit on file size fails a write part-way, as a full disk does.
  const Outcome outcome = run("ulimit -f 1024; tapeline merge a.csv -o out.csv");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("out.csv: cannot write: .*Free some space"));
  EXPECT_EQ(read("out.csv"), "earlier");
  EXPECT_THAT(files(), ElementsAre("a.csv", "out.csv"));

  const Outcome to_stdout = run("tapeline merge a.csv >/dev/full");
  EXPECT_EQ(to_stdout.status, 1);
  EXPECT_THAT(to_stdout.err, HasSubstr("standard output: cannot write: No space left on device"));
}

TEST_F(Outputs, AMissingDirectoryIsFoundBeforeAnyOutput) {
  write("a.csv", "time\n1\n");
  for (const std::string flag : {"-o", "--stats"}) {
    const Outcome outcome = run("tapeline merge a.csv " + flag + " nowhere/out");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("nowhere/out: cannot write: No such file"));
  }
}

TEST_F(Outputs, ASignalLeavesNothingBehind) {
  write("out.csv", "earlier");
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM,
                           SIGABRT, SIGPWR, SIGRTMIN, SIGRTMAX, SIGKILL}) {
    start("ulimit -c 0; exec tapeline merge - -o out.csv --stats s.json");
    send(keys_from(0, 200));
    ASSERT_TRUE(eventually([&] { return unnamed_files() == 2; }));
    signal(number);
    ASSERT_TRUE(eventually([&] { return unnamed_files() == 0; }));
    EXPECT_EQ(finish().status, 128 + number);
    EXPECT_EQ(files().size(), 1U);
    EXPECT_EQ(read("out.csv"), "earlier");
  }
}

TEST_F(Outputs, StatsHoldTheLedgerPortsAndThreads) {
  write("a.csv", "time\n1\n3\n");
  write("b.csv", "time\n2\n");
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv -o null: --stats s.json"), "");
  const Stats stats = parse_stats(read("s.json"));
  const Stats expected{{"/in", "3"},         {"/out", "3"},
                       {"/filtered", "0"},   {"/rejected", "0"},
                       {"/dropped", "0"},    {"/late", "0"},
                       {"/forced", "0"},     {"/duplicates", "0"},
                       {"/missing", "0"},    {"/ports/0/name", "a.csv"},
                       {"/ports/0/in", "2"}, {"/ports/1/name", "b.csv"},
                       {"/ports/1/in", "1"}};
  EXPECT_THAT(stats, ::testing::IsSupersetOf(expected));
  EXPECT_NE(stats.at("/simd"), "");
  EXPECT_NE(stats.at("/threads/0/name"), "");
  EXPECT_THAT(stats.at("/threads/0/cpu"), ::testing::MatchesRegex("[0-9]+"));
}

TEST_F(Outputs, TheDigestDependsOnTheRecordsAndTheirOrderAlone) {
  write("a.csv", "time,id\n1,a\n");
  write("b.csv", "time,id\n1,b\n");
  write("both.csv", gzip("TIME,ID\r\n\"1\",a\r\n1,b"));
  const auto digest = [&](const std::string& arguments) {
    output_of("tapeline merge --stats s.json " + arguments);
    return parse_stats(read("s.json")).at("/digest");
  };
  EXPECT_THAT(digest("a.csv b.csv"), ::testing::MatchesRegex("[0-9a-f]{16}"));
  EXPECT_EQ(digest("a.csv b.csv"), digest("both.csv -o null:"));
  EXPECT_NE(digest("a.csv b.csv"), digest("b.csv a.csv"));
}

TEST_F(Outputs, ADanglingLinkIsFollowed) {
  write("a.csv", "time\n1\n");
  EXPECT_EQ(output_of("mkdir d; ln -s next d/link; ln -s new d/next; tapeline merge a.csv -o "
                      "d/link; readlink d/link d/next; cat d/new"),
            "next\nnew\ntime\n1\n");
  EXPECT_EQ(output_of("ln -s loop loop; tapeline merge a.csv -o loop || readlink loop"), "loop\n");
}

TEST_F(Outputs, NoOtherNameLetsOneFileBeWrittenOverAnother) {
  write("a.csv", "time\n1\n");
  write("o.csv", "earlier");
  output_of("ln -s . here; ln -s new dangling; ln a.csv hard; ln -s /dev/stdout out");
  for (const std::string arguments :
       {"a.csv -o new --stats here/new", "a.csv -o new --stats dangling",
        "a.csv --stats o.csv >>o.csv", "a.csv -o o.csv --stats - >>o.csv",
        "a.csv --stats /dev/stdout | cat", "a.csv --stats here/hard", "- --stats a.csv <a.csv",
        "a.csv -o null: --stats - >>a.csv", "- <a.csv >>a.csv", "/dev/stdin <a.csv >>hard",
        "a.csv -o /dev/stdout >>a.csv", "a.csv -o out >>a.csv", "a.csv -o /dev/fd/3 3>>a.csv"}) {
    EXPECT_EQ(run("tapeline merge " + arguments).status, 2) << arguments;
    EXPECT_EQ(read("a.csv"), "time\n1\n") << arguments;
    EXPECT_EQ(read("o.csv"), "earlier") << arguments;
  }
  EXPECT_EQ(output_of("tapeline merge - -o a.csv <a.csv && cat a.csv"), "time\n1\n");
  EXPECT_EQ(run("tapeline merge a.csv --stats /dev/null >/dev/null").status, 0);
}

TEST_F(Outputs, AClosedDescriptorIsNeverTakenForAnotherFile) {
  write("a.csv", "time\n1\n");
  for (const std::string arguments :
       {"- <&-", "/dev/stdin <&-", "--stats s.json >&-", "-o /dev/stdout >&-",
        "-o o.csv --stats - >&-", "/dev/fd/3 --stats s.json 3<&-"}) {
    const Outcome outcome = run("tapeline merge a.csv " + arguments);
    EXPECT_EQ(outcome.status, 1) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(" is closed")) << arguments;
    EXPECT_THAT(files(), ElementsAre("a.csv"));
  }
  for (const std::string closed : {"2>&-", "<&- >&- 2>&-"}) {
    EXPECT_EQ(output_of("tapeline merge a.csv -o o.csv --stats s.json " + closed), "");
    EXPECT_EQ(read("o.csv"), "time\n1\n");
    EXPECT_EQ(parse_stats(read("s.json")).at("/out"), "1");
  }
}

TEST_F(Outputs, AReaderThatLeavesEarlyIsToldOfMissingStats) {
  write("a.csv", keys_from(0, 500'000));
  const Outcome outcome = run("tapeline merge a.csv --stats s.json | head -n 1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("s.json: no statistics were written"));
  EXPECT_THAT(files(), ElementsAre("a.csv"));
}

}  // namespace
}  // namespace tapeline::testing
