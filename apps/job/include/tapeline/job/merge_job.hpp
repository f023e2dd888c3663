#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/job/quantities.hpp>
#include <tapeline/pinning/options.hpp>
#include <tapeline/pinning/run_report.hpp>

namespace tapeline::job {

/// A merge of text tables, as a user describes it.
struct MergeJob {
  std::vector<std::string> inputs;
  std::string output = "-";
  /// Another file that the caller will write. It is only checked not to be an input or the output.
  std::optional<std::string> report;
  std::optional<std::string> key;
  std::vector<std::string> group_by;
  Ties ties = Ties::port;

  /// Off, the output is exactly in order or the run fails. On, the three settings below decide.
  bool streaming = false;
  KeySpan reorder = 0;
  Late late = Late::pass;
  std::optional<std::chrono::nanoseconds> max_hold;

  std::size_t buffer = MergeOptions{}.buffer;
  std::size_t groups = MergeOptions{}.groups;
  std::vector<unsigned> cpus;
  Idle idle = Idle::backoff;
};

/// What a finished merge did. Every figure comes from the run's counters.
struct MergeSummary {
  struct Port {
    std::string name;
    std::uint64_t in = 0;
    std::uint64_t late = 0;
  };

  Ledger ledger;
  std::uint64_t late = 0;
  std::uint64_t forced = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t missing = 0;
  std::uint64_t digest = 0;
  std::vector<Port> ports;
  std::vector<ThreadReport> threads;
  /// Sentences for the user. A loss means that the output lacks something that it should have.
  std::vector<std::string> notes;
  std::vector<std::string> losses;
};

/// Throws UsageError or feeds::FeedError if the job cannot start. run_merge() checks this too; a
/// caller that opens the report first must check before it does.
void check_job(const MergeJob& job);

/// Runs the job to its end. A file output gets its name only if the ledger balances.
/// Throws UsageError, CpuError, feeds::FeedError or feeds::OutputClosed.
[[nodiscard]] MergeSummary run_merge(const MergeJob& job);

}  // namespace tapeline::job
