#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tapeline::detail {

/// How many records each way of releasing a backlog has ordered.
using SelectionCounts = std::array<std::uint64_t, 4>;
inline constexpr std::array<std::string_view, 4> selection_count_names{"sorted_heads", "loser_tree",
                                                                       "two_way", "run_copy"};

}  // namespace tapeline::detail
