// A job spreads reading, decoding and writing over its CPUs, and none of that may show.

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <sched.h>

#include <tapeline/engine/job.hpp>
#include <tapeline/perf/market.hpp>

#include "feeds/scratch_directory.hpp"

namespace tapeline::testing {
namespace {

class OnEachNumberOfCpus : public ::testing::TestWithParam<bool>, public ScratchDirectory {
 protected:
  /// Returns all that the run had to say.
  std::string merge(const std::vector<std::string>& inputs, const std::string& output,
                    bool on_one_cpu) {
    Job job;
    for (const std::string& input : inputs) {
      job.input(path(input));
    }
    if (on_one_cpu) {
      job.set("cpus", std::to_string(::sched_getcpu()));
    }
    const Report report = job.output(path(output)).run();
    std::string said;
    for (const auto& diagnostics : {report.notes, report.losses}) {
      for (const Diagnostic& diagnostic : diagnostics) {
        said += diagnostic.input + ": " + diagnostic.unworded() + '\n';
      }
    }
    return said;
  }
};

TEST_P(OnEachNumberOfCpus, ALossyMarketGivesTheTrueTapeAndOneReport) {
  const bool is_recoverable = GetParam();
  std::vector<std::string> inputs =
      market::generate({.events = 100'000, .loss = 0.03, .recoverable_loss = is_recoverable},
                       path())
          .merge_inputs;
  merge({"nyse.pcap"}, "nyse.pcap.zst", false);
  inputs.front() = "nyse.pcap.zst";

  const std::string said = merge(inputs, "one.csv", true);
  EXPECT_EQ(merge(inputs, "all.csv", false), said);
  EXPECT_EQ(said.find("missing") == std::string::npos, is_recoverable) << said;
  const std::string truth = read(is_recoverable ? "truth.csv" : "received.csv");
  EXPECT_TRUE(read("one.csv") == truth);
  EXPECT_TRUE(read("all.csv") == truth);

  merge(inputs, "one.jsonl", true);
  merge(inputs, "all.jsonl", false);
  EXPECT_GT(read("all.jsonl").size(), std::size_t{1} << 20U);
  EXPECT_TRUE(read("all.jsonl") == read("one.jsonl"));
}

INSTANTIATE_TEST_SUITE_P(Loss, OnEachNumberOfCpus, ::testing::Bool());

}  // namespace
}  // namespace tapeline::testing
