#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/quantities.hpp>
#include <tapeline/pinning/options.hpp>
#include <tapeline/pinning/run_report.hpp>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/sorter/sort_space.hpp"
#include "feeds/text/rows/key_plan.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::job {

enum class Records : std::uint8_t { rows, trades, packets };

inline const Words<Ties> ties_words{{"port", Ties::port}, {"arrival", Ties::arrival}};
inline const Words<Late> late_words{
    {"pass", Late::pass}, {"reject", Late::reject}, {"fail", Late::fail}};
inline const Words<Idle> idle_words{
    {"spin", Idle::spin}, {"backoff", Idle::backoff}, {"sleep", Idle::sleep}};
inline const Words<bool> iso_time_words{{"ns", false}, {"iso", true}};
inline const Words<feeds::KeyType> key_type_words{{"time", feeds::KeyType::time},
                                                  {"integer", feeds::KeyType::integer},
                                                  {"decimal", feeds::KeyType::decimal},
                                                  {"text", feeds::KeyType::text}};

struct ReplayOptions {
  std::optional<double> speed = 1;  ///< Empty for as fast as it will go.
  std::size_t loops = 1;
  std::optional<std::chrono::nanoseconds> max_gap{};
  /// As --route, --loss and --recover take them.
  std::vector<std::string> routes{};
  std::vector<std::string> losses{};
  std::vector<std::string> servers{};
  std::uint64_t seed = 1;
};

struct MergeSummary;

/// A merge, as a user describes it.
struct MergeJob {
  /// Paths or patterns, and paths, each with its options after commas.
  std::vector<std::string> inputs;
  std::string folder;  ///< Where the inputs' relative paths start, if not in the current one.
  std::vector<std::string> outputs;  ///< Standard output, if there is none.
  std::optional<std::string> rejects;
  /// Another file that the caller will write. It is only checked not to be an input or an output.
  std::optional<std::string> report;
  /// Shown every trade on the outputs' thread, where it may block. The table lasts until the run
  /// ends or starts again.
  std::function<void(std::span<const Item<Trade>>, const NameTable&)> on_trades;
  /// Forgets the trades that were shown. Without it, files are checked for order beforehand.
  std::function<void()> on_restart;
  /// Called after the last trade. If it throws, no file is named and no position is saved.
  std::function<void(const MergeSummary&)> before_commit;
  /// Writes `report`, which then appears together with the outputs.
  std::function<void(const MergeSummary&, feeds::Commit&)> stage_report;
  /// Once this is true, the next read of a file or a pipe throws Abandoned.
  const std::atomic<bool>* abandon = nullptr;

  std::optional<Records> records;  ///< If empty, the outputs and the inputs decide.
  bool native_symbols = false;
  bool keep_duplicates = false;
  std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
  bool iso_times = false;
  std::optional<std::string> source_column;

  std::vector<std::string> symbols;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> where;
  std::optional<std::string> zone;  ///< Of the times in those three.

  /// Puts the inputs one under another. Nothing below but the threads then applies.
  bool stack = false;
  std::optional<std::string> key;
  std::optional<feeds::KeyType> key_type;
  std::vector<std::string> group_by;
  Ties ties = Ties::port;

  /// Exact order, even if a pipe must be read to its end first.
  bool sort = false;
  std::size_t memory = feeds::SortSpace::Limits{}.memory;
  std::optional<std::string> temp_dir;

  /// With none of these four, the output is exactly in order or the run fails.
  std::optional<KeySpan> reorder;
  std::optional<Late> late;
  std::optional<std::chrono::nanoseconds> max_hold;
  std::optional<std::chrono::nanoseconds> max_ahead;
  /// A live run has those two unless they are turned off.
  bool hold_is_off = false;
  bool ahead_is_off = false;
  std::size_t buffer = MergeOptions{}.buffer;
  std::size_t groups = MergeOptions{}.groups;

  std::vector<unsigned> cpus;
  bool unpinned = false;
  std::optional<Idle> idle;  ///< By default, a live run spins and others back off.

  std::optional<ReplayOptions> replay;
  std::optional<std::chrono::nanoseconds> duration;
  std::optional<std::string> name;     ///< For `top`.
  std::optional<std::string> metrics;  ///< HOST:PORT.

  [[nodiscard]] bool asks_for_streaming() const noexcept {
    return reorder || late || max_hold || max_ahead;
  }
};

/// What a finished merge did.
struct MergeSummary {
  struct Port {
    std::string name;
    feeds::Tally tally{};
    std::uint64_t late = 0;
    bool sorted_whole = false;
    std::optional<std::string> position{};  ///< Where a nats:// input can resume.
    std::string position_file{};            ///< Where that is kept, if anywhere.
  };
  /// An operator of a job file, over all its channels.
  struct Operator {
    std::string name;
    Ledger ledger{};
    std::uint64_t late = 0;
    std::uint64_t bad_time = 0;
    std::uint64_t duplicates = 0;         ///< Copies that it left out. They are not in its ledger.
    std::optional<std::uint64_t> bars{};  ///< That it made of the trades in `ledger.out`.
    std::optional<std::uint64_t> digest{};  ///< Of a sink.
    std::optional<std::uint64_t> batches{};
  };

  /// How a replay kept time.
  struct Pace {
    std::chrono::nanoseconds scheduled{};
    std::chrono::nanoseconds elapsed{};
    std::chrono::nanoseconds median_lateness{};
    std::chrono::nanoseconds p99_lateness{};
    std::chrono::nanoseconds worst_lateness{};
    std::uint64_t gaps_cut = 0;
  };

  Ledger ledger;
  std::optional<Pace> pace{};
  std::uint64_t copies = 0;    ///< Part of `in`: extra records, for second readers and broadcasts.
  std::uint64_t combined = 0;  ///< Part of `out`: the trades in bars, less the bars.
  std::uint64_t late = 0;
  std::uint64_t bad_time = 0;
  std::uint64_t forced = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t missing = 0;
  std::uint64_t digest = 0;  ///< For packets, only if the job names a report.
  std::uint64_t spilled_bytes = 0;
  std::vector<Port> ports;  ///< By input.
  std::vector<Operator> operators;
  std::vector<feeds::StreamSummary> streams;
  std::vector<ThreadReport> threads;
  /// Sentences for the user. A loss means that the output lacks something that it should have.
  std::vector<std::string> notes;
  std::vector<std::string> losses;
};

/// The caller no longer wants the job's result.
struct Abandoned : std::exception {};

/// What is known of a job's inputs before any is opened.
struct JobInputs {
  struct Input {
    std::string name;
    std::optional<std::uint64_t> size;  ///< Of a file, which can be read again.
  };
  std::vector<Input> all;
  bool any_is_live = false;
};

/// Throws what check_job() does, and feeds::FeedError if a file is not there.
[[nodiscard]] JobInputs inputs_of(const MergeJob& job);

/// Throws UsageError or feeds::FeedError if the job cannot start. run_merge() checks this too; a
/// caller that opens the report first must check before it does.
void check_job(const MergeJob& job);

/// Throws UsageError if one of the reports, each a flag and a path, would replace another of them
/// or an input of the job.
void check_reports(const MergeJob& job,
                   const std::vector<std::pair<std::string, std::optional<std::string>>>& reports);

/// Runs the job to its end. A file output gets its name only if the ledger balances.
/// Throws UsageError, CpuError, feeds::FeedError or feeds::OutputClosed.
[[nodiscard]] MergeSummary run_merge(const MergeJob& job, Progress& progress);

}  // namespace tapeline::job
