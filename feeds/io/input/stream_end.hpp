#pragma once

// The control records that tell of the end of a stream of quotes or levels.

#include <cstdint>

#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

struct StreamEnd {
  /// When it was last heard, on each clock.
  std::int64_t ts_event = 0;
  std::int64_t ts_recv = 0;
  std::uint32_t instrument = 0;
  bool is_of_nbbo = false;  ///< What it relayed of the instrument was an NBBO, and no quote.
};

/// The record takes the times of `neighbour`, as that of a loss does.
[[nodiscard]] constexpr Trade end_record(const StreamEnd& end, RecordTag tag,
                                         const Trade& neighbour) noexcept {
  Trade record{.ts_event = neighbour.ts_event,
               .ts_recv = neighbour.ts_recv,
               .price = end.ts_event,
               .size = end.ts_recv,
               .trade_id = end.is_of_nbbo ? 1U : 0U,
               .instrument = end.instrument};
  record.set_tag(tag);
  record.set_known(TradeField::ts_recv, neighbour.knows(TradeField::ts_recv));
  record.set_known(TradeField::trade_id, false);
  record.set_known(TradeField::seq, false);
  return record;
}

[[nodiscard]] constexpr bool is_stream_end(const Trade& record) noexcept {
  return record.tag() == RecordTag::last_quote || record.tag() == RecordTag::end_of_stream;
}

[[nodiscard]] constexpr StreamEnd stream_end_in(const Trade& record) noexcept {
  return {record.price, record.size, record.instrument, record.trade_id != 0};
}

}  // namespace tapeline::feeds
