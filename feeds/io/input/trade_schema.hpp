#pragma once

#include <cstdint>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/selection.hpp"

namespace tapeline::feeds {

class StatusBoard;

/// What the trades of all the inputs of one run have in common.
struct TradeSchema {
  NameTable* names = nullptr;
  std::int64_t Trade::* key = &Trade::ts_event;
  bool needs_ts_recv = false;
  Selection<std::int64_t> selection{};
  StatusBoard* statuses = nullptr;  ///< Null if nobody wants them.
  /// A lone tape is being merged in its recorded order, so any that are joined to it must be later.
  bool keeps_recorded_order = false;
};

}  // namespace tapeline::feeds
