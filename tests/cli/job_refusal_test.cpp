// A bad job file is refused before anything starts, with the line and the cause.

#include "cli/job_command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class JobRefusals : public JobCommand {
 protected:
  /// `operators` begin on line 4, after a source `in` and a sink of `x`.
  void expect_refused(const std::string& operators, int line, const std::string& cause) {
    job("\nin = { kind = 'source', from = 'a.csv' }"
        "\nout = { kind = 'sink', inputs = ['x'], to = 'out.csv' }\n" +
        operators);
    const auto before = files();
    for (const std::string command : {"run", "plan"}) {
      const Outcome outcome = run("tapeline " + command + " job.toml");
      EXPECT_EQ(outcome.status, 2) << command << ' ' << operators;
      EXPECT_THAT(outcome.err, HasSubstr("job.toml: line " + std::to_string(line))) << operators;
      EXPECT_THAT(outcome.err, HasSubstr(cause)) << operators;
    }
    EXPECT_EQ(files(), before);
  }
  static std::string filter(const std::string& keys, const std::string& name = "x") {
    return name + " = { kind = 'filter', where = 'size > 0', " + keys + " }\n";
  }
  static std::string dispatching(const std::string& input, const std::string& region) {
    return filter("region = 'r', inputs = [{ from = 'in', " + input + " }]") + "[region.r]\n" +
           region;
  }
};

TEST_F(JobRefusals, UnknownKeysAndNames) {
  expect_refused("[operator.x]\nkind = 'filter'\ninputs = ['in']\nwher = 'a'", 7, "'where'");
  expect_refused("x = { kind = 'filtr' }", 4, "filter");
  expect_refused(filter("inputs = ['inn']"), 4, "no operator 'inn'");
  expect_refused(filter("inputs = ['in'], region = 'r'"), 4, "no region 'r'");
  expect_refused(filter("inputs = ['in']") + "[job]\nfusion = 'legacy'", 6, "fusion");
  expect_refused(filter("inputs = ['in']") + "[operators.y]", 5, "'operator'");
  expect_refused(filter("inputs = ['in']", "9x"), 4, "not a valid name");
  expect_refused(filter("inputs = ['in', 'b']") + "b = { kind = 'source', from = 'b.csv,vneue=N' }",
                 5, "vneue");
}

TEST_F(JobRefusals, BadTomlAndBadValues) {
  expect_refused("x = { kind = 'filter'", 4, "");
  expect_refused(filter("inputs = ['in']") + filter("inputs = ['in']"), 5, "x");
  expect_refused("x = { kind = 'filter', inputs = ['in'] }", 4, "where");
  expect_refused("x = { kind = 'bars', inputs = ['in'], interval = 60 }", 4, "interval");
  expect_refused("x = { kind = 'bars', inputs = ['in'], interval = '0s' }", 4, "above 0");
  expect_refused(dispatching("dispatch = 'round_robin'", "width = 0"), 6, "width");
  expect_refused(dispatching("dispatch = 'round_robin'", "width = 1025"), 6, "1024");
  expect_refused(filter("inputs = ['in']") + "[job]\nfusion_scheme = 'manual'", 5, "elements");
}

TEST_F(JobRefusals, CyclesAndLooseEnds) {
  expect_refused(filter("inputs = ['in', 'y']") + filter("inputs = ['x']", "y"), 4,
                 "cycle: 'x' reads 'y', 'y' reads 'x'");
  expect_refused(filter("inputs = ['in', 'x']"), 4, "cycle");
  expect_refused(filter("inputs = ['in']") + filter("inputs = ['in']", "y"), 5, "nothing reads");
  expect_refused(filter("inputs = ['in', 'in']"), 4, "twice");
  expect_refused(filter("inputs = ['out']"), 4, "is a sink");
}

TEST_F(JobRefusals, TypeErrors) {
  const std::string where = "x = { kind = 'filter', inputs = ['in'], where = ";
  expect_refused(where + "'symbol > 5' }", 4, "at character 10");
  expect_refused(where + "'size' }", 4, "a condition is needed");
  expect_refused(where + "'sise > 5' }", 4, "no field 'sise'");
  expect_refused(dispatching("dispatch = 'numeric', expression = 'symbol'", "width = 2"), 4,
                 "hash()");
  expect_refused(dispatching("dispatch = 'numeric', expression = 'price'", "width = 2"), 4,
                 "floor()");
  const std::string rows = "\nt = { kind = 'source', from = 'b.csv', as = 'rows' }";
  expect_refused("x = { kind = 'union', inputs = ['in', 't'] }" + rows, 4, "cannot meet");
  expect_refused("x = { kind = 'bars', inputs = ['t'], interval = '1m' }" + rows, 4,
                 "made of trades");
}

TEST_F(JobRefusals, StylesThatDoNotFit) {
  expect_refused(dispatching("dispatch = 'name', expression = 'venue'", "width = 2"), 4,
                 "extension points");
  expect_refused(dispatching("dispatch = 'round_robin'", "names = ['N']"), 4, "by name");
  expect_refused(dispatching("dispatch = 'hash'", "width = 2"), 4, "expression");
  expect_refused(filter("inputs = [{ from = 'in', dispatch = 'round_robin' }]"), 4, "no region");
  for (const std::string style : {"'round_robin'", "'hash', expression = 'venue'"}) {
    expect_refused(
        "x = { kind = 'bars', interval = '1m', region = 'r', inputs = [{ from = 'in', dispatch = " +
            style + " }] }\n[region.r]\nwidth = 2",
        4, "split a symbol");
  }
}

TEST_F(JobRefusals, OrderIsNeverLostSilently) {
  expect_refused(
      "x = { kind = 'bars', inputs = ['u'], interval = '1m' }\n"
      "u = { kind = 'union', inputs = ['in', 'b'] }\nb = { kind = 'source', from = 'b.csv' }",
      4, "as they arrive");
  expect_refused(
      "x = { kind = 'bars', inputs = ['in'], interval = '1m' }\n"
      "m = { kind = 'merge', inputs = ['in'], key = 'ts_recv' }\n"
      "n = { kind = 'sink', inputs = ['m'], to = 'null:' }",
      4, "order of ts_recv");
}

TEST_F(JobRefusals, ClashingConstraintsNameOnlyThoseThatClash) {
  expect_refused(filter("inputs = ['y'], colocate = ['t'], exlocate = ['apart']") +
                     filter("inputs = ['z'], colocate = ['other']", "y") +
                     filter("inputs = ['in'], colocate = ['t'], exlocate = ['apart']", "z"),
                 4, "line 4, line 6: ");
  expect_refused(filter("inputs = ['y'], colocate = ['t'], isolate = true") +
                     filter("inputs = ['in'], colocate = ['t']", "y"),
                 4, "isolate");
  expect_refused(filter("inputs = ['in'], colocate = ['byChannel()']"), 4, "byChannel()");
  expect_refused(filter("inputs = ['in'], colocate = ['bychannel()']"), 4, "Write byChannel()");
  expect_refused(filter("inputs = ['in'], cpu = 4000"), 4, "CPU 4000");
}

TEST_F(JobRefusals, NoOutputOverwritesAnotherOrAnInput) {
  const std::string source = "\nin = { kind = 'source', from = 'a.csv' }\n";
  const std::string before = read("a.csv");
  for (const std::string sinks :
       {"out = { kind = 'sink', inputs = ['in'], to = ['o.csv', './o.csv'] }",
        "out = { kind = 'sink', inputs = ['in'], to = 'job.toml' }",
        "out = { kind = 'sink', inputs = ['in'], to = 'o.csv', region = 'r' }\n"
        "[region.r]\nwidth = 2",
        "out = { kind = 'sink', inputs = ['in'], to = 'a.csv' }"}) {
    job(source + sinks);
    const Outcome outcome = run("tapeline run job.toml");
    EXPECT_EQ(outcome.status, 2) << sinks;
    EXPECT_THAT(outcome.err, HasSubstr("job.toml: line 3")) << sinks;
  }
  EXPECT_EQ(read("a.csv"), before);
}

}  // namespace
}  // namespace tapeline::testing
