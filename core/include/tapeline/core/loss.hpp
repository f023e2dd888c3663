// A status as a record that travels among the trades. Losses always do. In a live run, other
// statuses go beside the merge, so that they need not wait in it.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline {

/// The `reason` of a gap that a slow output or reader caused. Its numbers count that one's trades.
inline constexpr std::string_view dropped_reason = "dropped";

[[nodiscard]] constexpr bool is_loss(StatusKind kind) noexcept {
  return kind == StatusKind::gap || kind == StatusKind::late_join;
}

/// How many messages or trades the status says are missing. A late join does not know.
[[nodiscard]] constexpr std::uint64_t missing_in(const Status& status) noexcept {
  const bool is_counted = status.kind == StatusKind::gap && status.last >= status.first;
  return is_counted ? status.last - status.first + 1 : 0;
}

/// A neighbour for a loss that has no trade to stand beside.
[[nodiscard]] constexpr Trade no_neighbour(
    std::int64_t time = std::numeric_limits<std::int64_t>::min()) noexcept {
  Trade place{.ts_event = time, .ts_recv = time};
  place.set_known(TradeField::ts_recv, false);
  return place;
}

/// The record takes the times of `neighbour`, so that any sort or merge keeps the two together.
/// `occurrence` tells apart equal losses of one input, such as the loops of a replay.
[[nodiscard]] constexpr Trade status_record(const Status& status, const Trade& neighbour,
                                            std::uint32_t occurrence = 0) noexcept {
  Trade record{.ts_event = neighbour.ts_event,
               .ts_recv = neighbour.ts_recv,
               .price = status.ts_recv,
               .size = static_cast<std::int64_t>(status.kind) + (std::int64_t{occurrence} << 8U),
               .trade_id = status.first,
               .seq = status.last,
               .instrument = status.instrument,
               .conditions = status.reason};
  record.set_tag(RecordTag::status);
  record.set_known(TradeField::ts_recv, neighbour.knows(TradeField::ts_recv));
  // Whatever pairs or orders trades by their numbers then passes over it.
  record.set_known(TradeField::trade_id, false);
  record.set_known(TradeField::seq, false);
  return record;
}

/// For a record whose tag is `status`.
[[nodiscard]] constexpr Status status_in(const Trade& record) noexcept {
  return {record.price,      record.trade_id,   record.seq,
          record.instrument, record.conditions, static_cast<StatusKind>(record.size & 0xff)};
}

}  // namespace tapeline
