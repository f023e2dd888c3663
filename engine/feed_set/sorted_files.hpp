#pragma once

#include <chrono>
#include <memory>
#include <span>

#include <tapeline/core/operator.hpp>

#include "engine/duplicates/deduplicating.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/trade_schema.hpp"
#include "feeds/io/sorter/sort_space.hpp"

namespace tapeline::feeds {

/// The trades of one binary file, or of some captures, in exact order. Each input's name is its
/// path. The inputs, the schema and the workers must outlive its run. Throws FeedError.
/// Copies of trades are left out and counted in `left_out`, unless that is null.
[[nodiscard]] std::unique_ptr<Source<Trade>> open_sorted_files(std::span<FeedInput* const> inputs,
                                                               const TradeSchema& schema,
                                                               std::chrono::nanoseconds gap_wait,
                                                               SortSpace::Limits limits,
                                                               Workers& workers,
                                                               DeduplicationCounts* left_out);

}  // namespace tapeline::feeds
