#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/feeds/diagnostic.hpp>
#include <tapeline/feeds/stream_report.hpp>
#include <tapeline/pinning/run_report.hpp>

namespace tapeline {

/// What a finished job did. The file of the option `stats` holds the same.
struct Report {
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

  /// With several outputs, `out` and `dropped` are those of the one that has least.
  Ledger ledger{};
  std::optional<Pace> pace{};
  std::uint64_t copies = 0;    ///< Part of `in`: extra records, for second readers and broadcasts.
  std::uint64_t combined = 0;  ///< Part of `out`: the trades in bars, less the bars.
  std::uint64_t late = 0;
  std::uint64_t bad_time = 0;
  std::uint64_t forced = 0;
  /// From receipt until a trade left a merge with a hold, on the run's clock. 0 if there is none.
  std::chrono::nanoseconds mean_delay{};
  std::chrono::nanoseconds p99_delay{};
  std::uint64_t duplicates = 0;
  std::uint64_t missing = 0;
  std::uint64_t digest = 0;  ///< 0 unless the job asked for it.
  std::uint64_t spilled_bytes = 0;
  std::vector<Port> ports{};  ///< By input.
  std::vector<Operator> operators{};
  std::vector<feeds::StreamSummary> streams{};
  std::vector<ThreadReport> threads{};

  std::vector<Diagnostic> notes{};
  /// Each means that an output lacks something that it should have. The command then exits with 3.
  std::vector<Diagnostic> losses{};
};

}  // namespace tapeline
