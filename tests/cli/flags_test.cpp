#include <utility>

#include "cli/command.hpp"
#include "cli/stats.hpp"

namespace tapeline::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Flags : public Command {
 protected:
  void SetUp() override { write("a.csv", "time\n1\n"); }
};

TEST_F(Flags, HelpAndVersionGoToStdout) {
  EXPECT_THAT(output_of("tapeline --version"), ::testing::MatchesRegex("tapeline [0-9.]+\n"));
  EXPECT_THAT(output_of("tapeline --help"), AllOf(HasSubstr("merge"), HasSubstr("Examples:")));
  EXPECT_THAT(output_of("tapeline merge --help"),
              AllOf(HasSubstr("--reorder"), HasSubstr("Examples:")));
}

TEST_F(Flags, BadOnesExitWithTwoAndSayWhy) {
  write("iso.csv", "time\n2026-03-09\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "name a command"},
      {"blend", "blend"},
      {"merge", "INPUT is required"},
      {"merge a.csv --fast", "--fast"},
      {"merge a.csv --late never", "--late: 'never' is not one of pass|reject|fail"},
      {"merge a.csv --reorder=-5", "--reorder: '-5' is not a time"},
      {"merge a.csv --reorder 60ms", "no evident time unit"},
      {"merge iso.csv --reorder 60", "needs a unit"},
      {"merge a.csv --max-hold 5", "--max-hold: '5' is not a time"},
      {"merge a.csv --max-hold 0.5ns", "is not a time"},
      {"merge a.csv --max-hold 9999999h", "is not a time"},
      {"merge a.csv --buffer 0", "--buffer: '0' is not a whole number from 1"},
      {"merge a.csv --group-by a,,b", "--group-by: 'a,,b' is not a list"},
      {"merge a.csv --cpus 3-1", "--cpus: '3-1' is not a list of CPUs"},
      {"merge - -", "only once"},
      {"merge tape://a", "this kind of URL cannot be read"},
      {"merge a.csv,zone=UTC", "there is no option zone=. The options are time,"},
      {"merge a.csv,tz=Mars", "a.csv: tz=: 'Mars' is not a time zone"},
      {"merge a.csv,tz=", "has no value"},
      {"merge a.csv,unit=s,unit=ms", "given twice"},
      {"merge a.csv,unit=days", "'days' is not one of s|ms|us|ns"},
      {"merge a.csv,date=03/04/2026", "is not a date"},
      {"merge a.csv,encoding=runes", "is not an encoding"},
      {"merge a.csv,feed=ouch", "'ouch' is not one of pillar|itch|"},
      {"merge a.csv,stream=nyse", "not an address such as"},
      {"merge a.csv,line_b=239.1.1.1:1", "are for captures"},
      {"merge a.csv -o x.pcap", "only captures hold packets"},
      {"merge a.csv -o x.pcap -o x.csv", "one kind of record"},
      {"merge a.csv -o x.tape --as rows", "one kind of record"},
      {"merge a.csv --rejects x.tape", "rejects are a table"},
      {"merge a.csv --tz UTC", "add ,tz=UTC to its path"},
      {"merge iso.csv --from noon", "--from: 'noon'"},
      {"merge iso.csv --from 10:00 --to 09:00", "Swap them"},
      {"merge iso.csv --from 03/10/2026", "in the form 2026-03-09"},
      {"merge <(echo time; echo 1773063000000) --from 140000", "is not a time such as 09:30"},
      {"merge - /dev/stdin < <(cat a.csv)", "a pipe can be read only once"},
      {"merge a.csv --from 09:30", "is not an integer, as the keys are"},
      {"merge a.csv --key-type text --reorder 5", "a window needs keys that are integers or times"},
      {"merge a.csv --as trades --key time", "ts_event or ts_recv"},
      {"merge a.csv --as trades --group-by price", "'price' is not one of symbol|venue"},
      {"merge a.csv --max-ahead 1s", "It needs --as trades"},
      {"merge a.csv --source-column TIME", "there is a column 'TIME' already"},
      {"merge a.csv --memory 12", "is not a size"},
      {"merge a.csv --memory 1GiBs", "is not a size"},
      {"merge a.csv --temp-dir nowhere", "no such directory"},
      {"merge a.csv -o out.feather", "this format cannot be written"},
      {"merge a.csv -o x -o ./x", "the output goes there"},
      {"merge a.csv --rejects a.csv", "that is an input"},
      {"merge 'a*.csv' -o a.csv", "a pattern matches the output"},
      {"stack a.csv --reorder 5", "See tapeline stack --help"},
      {"merge a.csv -o ''", "is empty"},
      {"merge a.csv -o x --stats ./x", "the output goes there"},
      {"merge a.csv --stats a.csv", "that is an input"},
      {"merge a.csv -o o.csv,excel=true", "The options are format, spreadsheet and on_full"},
      {"merge a.csv --stats s.json,map=d/x", "with no options"},
      {"merge a.csv >>a.csv", "also standard output"},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = run("tapeline " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(files(), ::testing::ElementsAre("a.csv", "iso.csv"));
  EXPECT_EQ(read("a.csv"), "time\n1\n");
}

TEST_F(Flags, EveryThreadStaysOnTheAllowedCpu) {
  const std::string cpu = std::to_string(allowed_cpus().back());
  for (const std::string& command :
       {"taskset -c " + cpu + " tapeline merge", "tapeline merge --cpus " + cpu}) {
    const Stats stats = parse_stats(output_of(command + " a.csv -o null: --stats -"));
    EXPECT_EQ(stats.at("/threads/0/cpu"), cpu);
    EXPECT_EQ(stats.at("/threads/1/cpu"), cpu);
  }
}

TEST_F(Flags, ACpuThatIsNotAllowedIsAClearError) {
  const std::vector<unsigned> cpus = allowed_cpus();
  const std::string other = std::to_string(cpus.size() > 1 ? cpus.front() : cpus.back() + 1);
  const Outcome outcome =
      run("taskset -c " + std::to_string(cpus.back()) + " tapeline merge a.csv --cpus " + other);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("CPU " + other));
}

TEST_F(Flags, AMergeOfFilesNeverSpins) {
  const Outcome outcome = run("tapeline merge a.csv --idle spin");
  EXPECT_EQ(outcome.out, "time\n1\n");
  EXPECT_THAT(outcome.err, HasSubstr("never spins"));
}

TEST_F(Flags, MoreMemoryThanTheMachineHasIsRefused) {
  // With a thousand inputs this is 49 TiB.
  const Outcome outcome =
      run("tapeline merge $(printf 'a.csv %.0s' {1..1000}) --group-by time --reorder 0 --buffer "
          "1073741824 "
          "--groups 1073741824");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err,
              HasSubstr("--buffer 1073741824 and --groups 1073741824 would take about 322.0 GiB"));
}

}  // namespace
}  // namespace tapeline::testing
