// When a job's sinks send, and what its timers do while a pipe is quiet.

#include <algorithm>
#include <csignal>
#include <fstream>

#include "cli/job_command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class Batching : public JobCommand {
 protected:
  void copy_job(const std::string& from, const std::string& to, const std::string& batch) const {
    job("\nin = { kind = 'source', from = '" + from +
        "', as = 'rows' }\nout = { kind = 'sink', inputs = ['in'], to = '" + to + "', batch = { " +
        batch + " } }");
  }
  /// What another process can see of out.sqlite just now.
  [[nodiscard]] std::string rows_committed() const {
    static_cast<void>(std::system(  // NOLINT(cert-env33-c): the fixture is busy with the job
                          ("cd " + path() +
                           "; sqlite3 -readonly -cmd '.timeout 9000' out.sqlite 'select count(*) "
                           "from trades' >count 2>&1")
                              .c_str()) == 0);
    return read("count");
  }
};

TEST_F(Batching, RecordsAndBytesEachEndABatchAndTheRestGoesAtTheEnd) {
  write("keys.csv", keys_from(1000, 1050));
  for (const std::string to : {"out.csv", "out.sqlite"}) {
    for (const std::string batch : {"records = 100", "bytes = 500", "records = 100, age = '1h'"}) {
      copy_job("keys.csv", to, batch);
      EXPECT_EQ(stats_of_run().at("/operators/1/batches"), "11") << to << ' ' << batch;
    }
  }
  EXPECT_EQ(read("out.csv"), read("keys.csv"));
  EXPECT_EQ(output_of("sqlite3 -csv -header out.sqlite 'select * from trades'"), read("keys.csv"));
}

TEST_F(Batching, TimersFireWithNoFurtherInput) {
  for (const std::string timer : {"age", "idle"}) {
    copy_job("-", timer + ".csv", "records = 100, " + timer + " = '10ms'");
    start("exec tapeline run job.toml");
    send("time\n1\n2\n");
    EXPECT_TRUE(eventually([&] { return read(timer + ".csv") == "time\n1\n2\n"; }));
    send("3\n");
    EXPECT_TRUE(eventually([&] { return read(timer + ".csv") == "time\n1\n2\n3\n"; }));
    EXPECT_EQ(finish().status, 0);
  }
}

TEST_F(Batching, AReaderOfTheDatabaseSeesWholeBatchesAndAKillKeepsThem) {
  copy_job("-", "out.sqlite", "records = 100");
  start("exec tapeline run job.toml");
  send(keys_from(0, 250));
  EXPECT_TRUE(eventually([&] { return rows_committed() == "200\n"; }));
  signal(SIGKILL);
  finish();
  EXPECT_EQ(output_of("sqlite3 out.sqlite 'pragma integrity_check; select count(*) from trades'"),
            "ok\n200\n");
}

TEST_F(Batching, AFailedInsertStopsTheRunAndLeavesOnlyWholeBatches) {
  output_of("sqlite3 out.sqlite \"create table trades(time text check (time != '150'))\"");
  write("keys.csv", keys_from(0, 300));
  copy_job("keys.csv", "out.sqlite,append=true", "records = 100");
  const Outcome outcome = run("tapeline run job.toml");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("CHECK constraint failed"));
  EXPECT_EQ(rows_committed(), "100\n");
}

TEST_F(Batching, AHeartbeatClosesABarWhileThePipeIsQuiet) {
  job(R"(
    in = { kind = "source", from = "-" }
    beat = { kind = "heartbeat", inputs = ["in"], interval = "20ms", slack = "5ms" }
    bars = { kind = "bars", region = "r", interval = "20ms", inputs = [
      { from = "beat", dispatch = "hash", expression = "symbol" }] }
    out = { kind = "sink", inputs = ["bars"], to = "-" }
    [region.r]
    width = 3)");
  start("exec tapeline run job.toml --idle sleep");
  send("time,symbol,price,size\n1700000000000000001,IBM,2,1\n1700000000000000002,IBM,4,3\n");
  EXPECT_TRUE(eventually([&] {
    return output_so_far() ==
           "time,symbol,open,high,low,close,volume,vwap\n1700000000000000000,IBM,2,4,2,4,4,3.5\n";
  }));
  EXPECT_EQ(finish().status, 0);
}

// A spinning thread would be running at every look, however busy the machine is.
TEST_F(Batching, WithIdleSleepTheThreadsSleepAndHoldsStillExpire) {
  job(R"(
    a = { kind = "source", from = "-", as = "rows" }
    b = { kind = "source", from = "quiet", as = "rows" }
    tape = { kind = "merge", inputs = ["a", "b"], max_hold = "20ms" }
    out = { kind = "sink", inputs = ["tape"], to = "-" })");
  start(
      "mkfifo quiet; exec 3<>quiet; echo time >&3; echo $$ >pid; exec tapeline run job.toml "
      "--idle sleep --fusion-scheme automatic");
  send("time\n1\n");
  ASSERT_TRUE(eventually([&] { return output_so_far() == "time\n1\n"; }));
  const std::string tasks = "/proc/" + std::to_string(std::stoi(read("pid"))) + "/task";
  EXPECT_TRUE(eventually([&] {
    return std::ranges::all_of(std::filesystem::directory_iterator(tasks), [](const auto& task) {
      std::string status;
      std::getline(std::ifstream(task.path() / "stat"), status);
      return status.find(") S ") != std::string::npos;
    });
  }));
  send("2\n");
  EXPECT_TRUE(eventually([&] { return output_so_far() == "time\n1\n2\n"; }));
}

}  // namespace
}  // namespace tapeline::testing
