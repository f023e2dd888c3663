#pragma once

#include <cstdint>
#include <memory_resource>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/selection.hpp"

namespace tapeline::feeds {

class StatusBoard;

/// Where a reader puts its loss records among its trades.
enum class Losses : std::uint8_t {
  left_out,
  at_once,  ///< Each takes the times of the trade before it, and so promises nothing new.
  /// For a sorter, which might be past the trade before. The last ones sort after every trade.
  before_next_trade,
};

/// What the trades of all the inputs of one run have in common.
struct TradeSchema {
  NameTable* names = nullptr;
  std::int64_t Trade::* key = &Trade::ts_event;
  bool needs_ts_recv = false;
  Selection<std::int64_t> selection{};
  StatusBoard* statuses = nullptr;  ///< Null if nobody wants them. Losses are posted there too.
  Losses losses = Losses::left_out;
  /// A lone tape is being merged in its recorded order, so any that are joined to it must be later.
  bool keeps_recorded_order = false;
  /// Added to the number of each input in `names`, which other runs of readers may share.
  std::uint32_t first_input = 0;
  /// In a live run, where decoders get their memory. Any thread may use it.
  std::pmr::memory_resource* reserve = nullptr;
};

}  // namespace tapeline::feeds
