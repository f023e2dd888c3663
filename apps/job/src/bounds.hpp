#pragma once

// --from and --to, read as keys.

#include <cstdint>
#include <string>
#include <vector>

#include <tapeline/feeds/detail/columns/time_column.hpp>
#include <tapeline/feeds/detail/selection.hpp>

#include "plan.hpp"

namespace tapeline::job {

/// The records to keep, by time. What a bound leaves out, such as its zone or date, comes from
/// `model`, the first input's times; a note then says how it was read. Throws UsageError.
[[nodiscard]] feeds::Selection<std::int64_t> select_by_time(const MergeJob& job,
                                                            const feeds::TimeColumn& model,
                                                            std::vector<std::string>& notes);

}  // namespace tapeline::job
