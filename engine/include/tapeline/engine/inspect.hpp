#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/stream_timing.hpp>
#include <tapeline/feeds/diagnostic.hpp>
#include <tapeline/feeds/stream_report.hpp>
#include <tapeline/feeds/words.hpp>

namespace tapeline::engine {

/// Some trades, in the order in which they were read.
struct TradeSurvey {
  std::uint64_t count = 0;
  std::array<std::uint64_t, feeds::kind_words.size()> by_kind{};
  std::array<std::uint64_t, feeds::flag_words.size()> by_flag{};
  std::uint64_t filtered = 0;
  std::uint64_t rejected = 0;
  std::optional<std::int64_t> first_time{};  ///< The least ts_event.
  std::optional<std::int64_t> last_time{};
  std::uint64_t out_of_order = 0;     ///< Those before an earlier one.
  std::uint64_t worst_step_back = 0;  ///< In nanoseconds.
  std::set<std::string> venues{};
  std::set<std::string> symbols{};
};

struct InspectedStream {
  feeds::StreamSummary summary;
  TradeSurvey trades;
  StreamTiming timing{};  ///< Its lines are those of the summary, in the same order.
};

struct InspectedInput {
  std::string name;
  std::string format;
  std::optional<feeds::CaptureSummary> capture{};
  /// Those that it is the first input to carry.
  std::vector<InspectedStream> streams{};
  /// For a table that cannot be read as trades, `rows` is given instead.
  std::optional<TradeSurvey> trades{};
  std::optional<std::uint64_t> rows{};
  std::vector<std::string> columns{};
  std::vector<Diagnostic> notes{};
  std::vector<Diagnostic> losses{};
};

/// Reads the inputs of a job as its merge would, and writes nothing. Bad rows are counted.
/// Throws UsageError or feeds::FeedError.
[[nodiscard]] std::vector<InspectedInput> inspect(JobSettings job, Progress& progress);

}  // namespace tapeline::engine
