#pragma once

// --from and --to, read as keys, and --symbols.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/plan/plan.hpp"
#include "feeds/io/input/selection.hpp"
#include "feeds/text/columns/time_column.hpp"
#include "feeds/text/expressions/expression.hpp"

namespace tapeline::engine {

/// The times of the first input. The defaults are those of an exchange's format.
struct TimeModel {
  [[nodiscard]] static TimeModel of(const feeds::TimeColumn& column);

  feeds::Zone zone{};
  /// Called only if a bound has no date, since it may have to read the input again.
  std::function<std::optional<std::int64_t>()> first{};
  feeds::TimeKind kind = feeds::TimeKind::calendar;
  decltype(feeds::TimeHints::unit) unit{};
  bool names_no_zone = false;     ///< They were read in `zone`, which the user may not have meant.
  bool has_written_zone = false;  ///< `zone` is the one written after the first of them.
};

/// The records to keep, by time. What a bound leaves out, such as its zone or date, comes from
/// `model`; a note then says how it was read. Throws UsageError.
[[nodiscard]] feeds::Selection<std::int64_t> select_by_time(const JobSettings& job,
                                                            const TimeModel& model,
                                                            std::vector<Diagnostic>& notes);

/// Adds the job's symbols, in each spelling that its inputs may have.
void select_symbols(const Plan& plan, feeds::Selection<std::int64_t>& selection);

/// Reads the times in an expression as bounds are read. `notes` must outlive it.
[[nodiscard]] feeds::TimeLiteral time_literals(const JobSettings& job, const TimeModel& model,
                                               std::vector<Diagnostic>& notes);

}  // namespace tapeline::engine
