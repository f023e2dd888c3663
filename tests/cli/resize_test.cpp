// `resize`, from another process, on a job that reads a pipe.

#include "cli/job_command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class Resizing : public JobCommand {
 protected:
  Resizing() {
    job(R"(
      in = { kind = "source", from = "-" }
      bars = { kind = "bars", region = "r", interval = "5us", inputs = [
        { from = "in", dispatch = "hash", expression = "symbol" }] }
      out = { kind = "sink", inputs = ["bars"], to = "-" }
      [region.r]
      width = 2
      max_width = 6)");
  }

  /// Runs `commands` while the job is listening. What they print is the job's input.
  Outcome while_running(const std::string& commands, const std::string& flags = "") {
    return run("(until [ -S $XDG_RUNTIME_DIR/tapeline/job.sock ]; do sleep 0.01; done; " +
               commands + ") | tapeline run job.toml " + flags);
  }
};

TEST_F(Resizing, TwoToFiveToOneUnderLoadGivesTheBarsOfARunThatNeverResized) {
  output_of(R"((echo time,symbol,price,size
    seq 0 89999 | awk '{print $1 ",S" $1 * $1 % 37 "," $1 % 101 + 1 "," $1 % 7 + 1}') >all.csv)");
  const std::string steady = output_of("tapeline run job.toml <all.csv");
  ASSERT_EQ(std::ranges::count(steady, '\n'), 1 + (18 * 19));
  // Both resizes fall in the middle of a bar.
  const Outcome resized = while_running(
      "sed -n 1,32000p all.csv; tapeline resize job r 5; sed -n 32001,63000p all.csv; "
      "tapeline resize job r 1; sed 1,63000d all.csv",
      "--fusion-scheme legacy");
  EXPECT_EQ(resized.status, 0) << resized.err;
  EXPECT_THAT(resized.err, HasSubstr("from a width of 2 to 5"));
  EXPECT_THAT(resized.err, HasSubstr("from a width of 5 to 1"));
  EXPECT_EQ(resized.out, steady);
}

TEST_F(Resizing, ANewChannelGetsItsOwnFileAndARetiredOneKeepsIts) {
  job(R"(
    in = { kind = "source", from = "-", as = "rows" }
    out = { kind = "sink", region = "r", to = "{channel}.csv", batch = { age = "1ms" }, inputs = [
      { from = "in", dispatch = "numeric", expression = "time" }] }
    [region.r]
    width = 2)");
  const Outcome outcome = while_running(R"(
    await() { until grep -sqx $1 $2; do sleep 0.01; done; }
    printf 'time\n0\n1\n2\n'; await 2 0.csv; tapeline resize job r 3
    printf '3\n4\n5\n'; await 5 2.csv; tapeline resize job r 1
    printf '6\n7\n')");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(times_in("0.csv"), "0 2 3 6 7");
  EXPECT_EQ(times_in("1.csv"), "1 4");
  EXPECT_EQ(times_in("2.csv"), "5");
}

TEST_F(Resizing, OnlyTheOwnerCanReachTheSocketAndItGoesWithTheJob) {
  const Outcome outcome = while_running(
      "tapeline resize job r 2; stat -c %a $XDG_RUNTIME_DIR/tapeline{,/job.sock} >modes; cat "
      "a.csv");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(read("modes"), "700\n600\n");
  EXPECT_EQ(output_of("ls -A $XDG_RUNTIME_DIR/tapeline"), "");
  const Outcome gone = run("tapeline resize job r 3");
  EXPECT_EQ(gone.status, 1);
  EXPECT_THAT(gone.err, HasSubstr("no job of yours named 'job'"));
}

TEST_F(Resizing, AFolderThatOthersCanUseIsNotListenedIn) {
  const Outcome outcome =
      run("mkdir -m 777 $XDG_RUNTIME_DIR/tapeline; tapeline run job.toml <a.csv");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("cannot be resized"));
  EXPECT_THAT(outcome.err, HasSubstr("others can use this folder"));
}

TEST_F(Resizing, ARefusalLeavesTheJobRunning) {
  const std::string steady = output_of("tapeline run job.toml <a.csv");
  const Outcome outcome =
      while_running("tapeline resize job q 3; tapeline resize job r 7; cat a.csv");
  EXPECT_THAT(outcome.err, HasSubstr("'q'"));
  EXPECT_THAT(outcome.err, HasSubstr("max_width"));
  EXPECT_EQ(outcome.out, steady);
}

TEST_F(Resizing, ChannelExlocationIsRefusedNamingTheOtherTypes) {
  const Outcome outcome = while_running("tapeline resize job r 3; echo $? >status; cat a.csv",
                                        "--fusion-type channelExlocation");
  EXPECT_EQ(read("status"), "1\n");
  EXPECT_THAT(outcome.err, HasSubstr("noChannelInfluence"));
  EXPECT_THAT(outcome.err, HasSubstr("channelIsolation"));
}

}  // namespace
}  // namespace tapeline::testing
