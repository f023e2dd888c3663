#pragma once

#include <memory>

#include <tapeline/core/trade.hpp>

#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::feeds {

/// Takes all that a sorter has, now, and returns one that gives the same and never throws Disorder.
/// So an input can be proved sorted before its first trade leaves, and still be decoded only once.
///
/// A few MiB are kept in memory and the rest on disk. Returns null if there is no room there.
/// Throws what the sorter does.
[[nodiscard]] std::unique_ptr<Sorter<Trade>> spooled(std::unique_ptr<Sorter<Trade>> sorter,
                                                     SortSpace& space);

}  // namespace tapeline::feeds
