#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <tapeline/core/item.hpp>
#include <tapeline/core/record_traits.hpp>

namespace tapeline {

enum class TradeKind : std::uint8_t { trade, cross, cancel, correction };

/// The aggressor.
enum class Side : std::uint8_t { unknown, buy, sell };

enum class TradeFlag : std::uint8_t {
  late,           ///< It left a merge out of order.
  bad_time,       ///< Its time is implausibly far past its receive time.
  gap,            ///< Messages before it on its feed are missing.
  no_price,       ///< The feed has not told us its price; `price` means nothing.
  no_symbol,      ///< The feed has not told us its symbol.
  time_inferred,  ///< Part of its time was taken from the packet.
  /// A handler caught up on it, so an earlier run may have published it. Only a trade has this.
  replayed,
};

/// The fields that some feeds do not give.
enum class TradeField : std::uint8_t { ts_recv, size, trade_id, seq };

/// What a record's 56 bytes hold. Every kind begins with the same two times, and has its instrument
/// in the same place, so all of them share the rings, the merge and the sorter.
/// A run has only trades unless it asks for more.
enum class RecordTag : std::uint8_t {
  trade = 0,
  // quote.hpp reads and makes these.
  quote = 8,
  level = 9,
  nbbo = 10,
  round_lot_quote = 11,  ///< It goes only as far as the node that works out the NBBO.
  // These four are control records, which no batch holds. No output is given the last two.
  status = 12,      ///< loss.hpp reads and makes these.
  prevailing = 13,  ///< The NBBO just before the trade that follows it.
  last_quote = 14,  ///< Its stream has ended, and its instrument's quote must leave the NBBO.
  end_of_stream = 15,
};

/// One line of the tape. With its stamp it fills one cache line. There is no floating point.
struct Trade {
  static constexpr std::int64_t price_scale = 1'000'000'000;
  static constexpr std::int64_t size_scale = 1'000'000;

  std::int64_t ts_event = 0;  ///< Nanoseconds UTC, by the venue's clock.
  std::int64_t ts_recv = 0;   ///< Nanoseconds UTC, by the receiver's clock.
  std::int64_t price = 0;     ///< In units of 1 / price_scale.
  std::int64_t size = 0;      ///< In units of 1 / size_scale.
  std::uint64_t trade_id = 0;
  std::uint64_t seq = 0;
  std::uint32_t instrument = 0;  ///< An interned (venue, symbol, input). Not stable across runs.
  std::uint16_t conditions = 0;  ///< Interned text. Not stable across runs.
  std::uint16_t bits = 0;        ///< Use the accessors.

  [[nodiscard]] constexpr TradeKind kind() const noexcept {
    return static_cast<TradeKind>(field(kind_at, 3));
  }
  constexpr void set_kind(TradeKind kind) noexcept {
    set_field(kind_at, 3, static_cast<unsigned>(kind));
  }

  [[nodiscard]] constexpr Side side() const noexcept {
    return static_cast<Side>(field(side_at, 3));
  }
  constexpr void set_side(Side side) noexcept {
    set_field(side_at, 3, static_cast<unsigned>(side));
  }

  [[nodiscard]] constexpr bool has(TradeFlag flag) const noexcept {
    return field(flags_at + static_cast<unsigned>(flag), 1) != 0;
  }
  constexpr void set(TradeFlag flag, bool raised = true) noexcept {
    set_field(flags_at + static_cast<unsigned>(flag), 1, raised ? 1 : 0);
  }

  /// Every field is known until it is said not to be.
  [[nodiscard]] constexpr bool knows(TradeField which) const noexcept {
    return field(unknown_at + static_cast<unsigned>(which), 1) == 0;
  }
  constexpr void set_known(TradeField which, bool known) noexcept {
    set_field(unknown_at + static_cast<unsigned>(which), 1, known ? 0 : 1);
  }

  [[nodiscard]] constexpr RecordTag tag() const noexcept {
    return is_trade() ? RecordTag::trade
                      : static_cast<RecordTag>((field(tag_at, 3) * 4) + field(kind_at, 3));
  }
  /// A record that is no trade has most of its tag where a trade has its kind and `replayed`.
  constexpr void set_tag(RecordTag tag) noexcept {
    set_field(tag_at, 3, static_cast<unsigned>(tag) / 4);
    set_field(kind_at, 3, static_cast<unsigned>(tag) % 4);
  }
  [[nodiscard]] constexpr bool is_trade() const noexcept { return field(tag_at + 1, 1) == 0; }
  [[nodiscard]] constexpr bool is_control() const noexcept { return field(tag_at, 3) == 3; }

  friend constexpr bool operator==(const Trade&, const Trade&) = default;

 private:
  static constexpr unsigned kind_at = 0;
  static constexpr unsigned side_at = 2;
  static constexpr unsigned unknown_at = 4;
  static constexpr unsigned flags_at = 8;
  static constexpr unsigned tag_at = 14;

  [[nodiscard]] constexpr unsigned field(unsigned at, unsigned mask) const noexcept {
    return (unsigned{bits} >> at) & mask;
  }
  constexpr void set_field(unsigned at, unsigned mask, unsigned value) noexcept {
    bits = static_cast<std::uint16_t>((bits & ~(mask << at)) | (value << at));
  }
};

static_assert(sizeof(Trade) == 56 && std::has_unique_object_representations_v<Trade>);
static_assert(sizeof(Item<Trade>) == cache_line && alignof(Item<Trade>) == cache_line);

template <>
struct RecordTraits<Trade> : DefaultRecordTraits<Trade> {
  static constexpr void flag(Trade& trade, Origin origin) noexcept {
    trade.set(origin.bad_time ? TradeFlag::bad_time : TradeFlag::late);
  }
  static constexpr bool is_control(const Trade& record) noexcept { return record.is_control(); }
};

}  // namespace tapeline
