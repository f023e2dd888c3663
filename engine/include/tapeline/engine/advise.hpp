#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/stream_timing.hpp>

namespace tapeline::engine {

struct Advice {
  /// From a trade's receipt until it left the merge.
  struct Outcome {
    std::uint64_t trades = 0;
    std::uint64_t late = 0;
    std::chrono::nanoseconds median_delay{};
    std::chrono::nanoseconds p99_delay{};
    std::chrono::nanoseconds longest_delay{};
    std::chrono::nanoseconds mean_delay{};

    [[nodiscard]] double late_share() const noexcept {
      return trades == 0 ? 0 : static_cast<double>(late) / static_cast<double>(trades);
    }
  };
  struct Row {
    std::chrono::nanoseconds hold{};
    Outcome all{};
    std::vector<Outcome> feeds{};
  };

  std::vector<std::string> feeds;
  std::vector<StreamTiming> timings;  ///< By feed. Only captures have them.
  std::vector<Row> rows;              ///< By hold.
  /// The row of the smallest hold that meets the target, to a microsecond or 1%.
  std::optional<Row> smallest;
  /// A learned hold that aims at the target. Its `hold` is its cap. Only captures have one.
  std::optional<Row> learned;
  bool assumes_arrival_ties = false;
  std::vector<Diagnostic> notes;
};

/// What each hold would do to the job's captures or tapes. With no `holds`, it tries 0 to 1 s.
/// `target` is the greatest share of trades that may be late. Throws UsageError or FeedError.
[[nodiscard]] Advice advise(JobSettings job, std::vector<std::chrono::nanoseconds> holds,
                            double target, Progress& progress);

}  // namespace tapeline::engine
