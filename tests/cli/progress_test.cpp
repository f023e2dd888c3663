// `script` gives the command a terminal. A reader that is slow on purpose makes the work long.

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Progress : public Command {
 protected:
  void SetUp() override { write("a.csv", keys_from(0, 400'000)); }
};

TEST_F(Progress, ATerminalShowsTheRateAndTheTimeLeftAndIsWiped) {
  start(
      "script -qec 'tapeline merge a.csv | (until test -e done; do head -c 4000; sleep 0.02; done; "
      "cat) >/dev/null' /dev/null");
  ASSERT_TRUE(eventually([&] { return output_so_far().find(" left") != std::string::npos; }));
  write("done", "");
  ASSERT_TRUE(eventually([&] { return output_so_far().find("in 400000") != std::string::npos; }));
  const Outcome outcome = finish();
  EXPECT_THAT(outcome.out,
              ContainsRegex("ing \\[#*\\.*\\] +[0-9]+%  [0-9.]+ MB  [0-9.]+ MB/s  [0-9:]+ left"));
  EXPECT_THAT(outcome.out, HasSubstr("\r\x1b[Ktapeline: in 400000"));
}

TEST_F(Progress, ALogGetsNoBar) {
  EXPECT_THAT(run("tapeline merge a.csv | (sleep 0.5; cat) >/dev/null").err,
              ::testing::StartsWith("tapeline: in 400000"));
}

}  // namespace
}  // namespace tapeline::testing
