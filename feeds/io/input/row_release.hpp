#pragma once

// How a sink gives the blocks of its rows back to their readers.

#include <span>

#include <tapeline/core/operator.hpp>

#include "feeds/io/bytes/block_pool.hpp"
#include "feeds/io/input/row.hpp"

namespace tapeline::feeds {

inline void release_held(std::span<BlockReleaser> releasers) noexcept {
  for (BlockReleaser& releaser : releasers) {
    releaser.flush();
  }
}

/// After a failure: the rows that were not taken, and what is held for those that were.
inline void abandon(std::span<const Item<Row>> untaken,
                    std::span<BlockReleaser> releasers) noexcept {
  for (const Item<Row>& item : untaken) {
    item.value.block->release();
  }
  release_held(releasers);
}

}  // namespace tapeline::feeds
