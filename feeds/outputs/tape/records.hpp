#pragma once

// The layout of records, which docs/internals/tape.md defines and which can never change. A run of
// records, such as a block of a file or a message, needs nothing outside itself.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <tapeline/core/feed_channel.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/core/status.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::tape {

/// A status has the number of its StatusKind.
enum class RecordKind : std::uint8_t {
  trade = 1,
  instrument = 2,
  conditions = 3,
  quote = 4,
  level = 5,
  nbbo = 6
};

/// A run of trades alone keeps the first, which every release reads. An earlier release would take
/// the other kinds for damage.
[[nodiscard]] constexpr std::uint8_t version_for(Kinds kinds) noexcept {
  return kinds.are_trades_alone() ? 1 : 2;
}
inline constexpr std::uint8_t latest_version = 2;

[[nodiscard]] constexpr bool is_status(RecordKind kind) noexcept {
  return static_cast<StatusKind>(kind) >= StatusKind::gap &&
         static_cast<StatusKind>(kind) <= StatusKind::position;
}
/// Its time, and the first and last numbers of a gap, come before its three texts.
inline constexpr std::size_t status_numbers_size = 24;

/// A length is one byte, or this byte and then four.
inline constexpr std::uint8_t long_length = 255;
inline constexpr std::size_t longest_name = 65'535;

/// A value's place here is its number on the wire, whatever becomes of its enumeration.
inline constexpr std::array wire_kinds{TradeKind::trade, TradeKind::cross, TradeKind::cancel,
                                       TradeKind::correction};
inline constexpr std::array wire_sides{Side::unknown, Side::buy, Side::sell};
inline constexpr std::array wire_fields{TradeField::ts_recv, TradeField::size, TradeField::trade_id,
                                        TradeField::seq};
inline constexpr std::array wire_flags{TradeFlag::late,      TradeFlag::bad_time,
                                       TradeFlag::gap,       TradeFlag::no_price,
                                       TradeFlag::no_symbol, TradeFlag::time_inferred};
inline constexpr unsigned side_bit = 2;
inline constexpr unsigned first_field_bit = 4;
inline constexpr unsigned first_flag_bit = 8;
/// The last two bits are one number, whose other values are ignored.
inline constexpr unsigned last_bits_at = 14;
inline constexpr unsigned replayed_number = 1;

[[nodiscard]] constexpr std::uint16_t attributes_of(const Trade& trade) noexcept {
  unsigned bits = 0;
  for (unsigned kind = 0; kind < wire_kinds.size(); ++kind) {
    bits |= trade.kind() == wire_kinds[kind] ? kind : 0;
  }
  for (unsigned side = 0; side < wire_sides.size(); ++side) {
    bits |= (trade.side() == wire_sides[side] ? side : 0) << side_bit;
  }
  for (unsigned field = 0; field < wire_fields.size(); ++field) {
    bits |= (trade.knows(wire_fields[field]) ? 0U : 1U) << (first_field_bit + field);
  }
  for (unsigned flag = 0; flag < wire_flags.size(); ++flag) {
    bits |= (trade.has(wire_flags[flag]) ? 1U : 0U) << (first_flag_bit + flag);
  }
  bits |= (trade.has(TradeFlag::replayed) ? replayed_number : 0U) << last_bits_at;
  return static_cast<std::uint16_t>(bits);
}

/// False if they name no side. Flags that a later release adds are ignored.
[[nodiscard]] constexpr bool set_attributes(Trade& trade, unsigned bits) noexcept {
  const unsigned side = (bits >> side_bit) & 3U;
  if (side >= wire_sides.size()) {
    return false;
  }
  trade.set_kind(wire_kinds[bits & 3U]);
  trade.set_side(wire_sides[side]);
  for (unsigned field = 0; field < wire_fields.size(); ++field) {
    trade.set_known(wire_fields[field], ((bits >> (first_field_bit + field)) & 1U) == 0);
  }
  for (unsigned flag = 0; flag < wire_flags.size(); ++flag) {
    trade.set(wire_flags[flag], ((bits >> (first_flag_bit + flag)) & 1U) != 0);
  }
  trade.set(TradeFlag::replayed, (bits >> last_bits_at) == replayed_number);
  return true;
}

// The attributes of a quote, a level or an NBBO are its flags, each in the bit of its number, and
// then these.
inline constexpr unsigned quote_flag_bits = 0x0fff;
inline constexpr unsigned no_ts_recv_bit = 0x1000;
inline constexpr unsigned no_seq_bit = 0x2000;
inline constexpr unsigned sell_bit = 0x4000;
inline constexpr unsigned gives_way_bit = 0x8000;
static_assert(static_cast<unsigned>(QuoteFlag::stale) == 3 &&
              static_cast<unsigned>(QuoteFlag::halted) == 6 &&
              static_cast<unsigned>(QuoteFlag::crossed) == 11);

/// What the three kinds have in common. A level is a `bid`, whatever its side.
struct Sides {
  PriceLevel bid{};
  PriceLevel ask{};
  std::optional<std::uint64_t> seq{};
  QuoteFlags flags{};
};

/// An instrument's channel follows its two texts, as a third of four bytes.
inline constexpr std::size_t channel_field_size = 1 + sizeof(std::uint32_t);
inline constexpr std::array wire_feed_kinds{FeedKind::unknown, FeedKind::direct,
                                            FeedKind::consolidated};
inline constexpr unsigned session_bit = 2;
inline constexpr unsigned first_id_bit = 3;
static_assert(first_id_bit + FeedChannel::id_bits == 32);

[[nodiscard]] constexpr std::uint32_t word_of(FeedChannel channel) noexcept {
  std::uint32_t word = (channel.id << first_id_bit) | (channel.is_session ? 1U << session_bit : 0U);
  for (unsigned kind = 0; kind < wire_feed_kinds.size(); ++kind) {
    word |= channel.kind == wire_feed_kinds[kind] ? kind : 0;
  }
  return word;
}

/// A kind that a later release adds is unknown.
[[nodiscard]] constexpr FeedChannel channel_of(std::uint32_t word) noexcept {
  const unsigned kind = word & 3U;
  return {.id = word >> first_id_bit,
          .kind = kind < wire_feed_kinds.size() ? wire_feed_kinds[kind] : FeedKind::unknown,
          .is_session = ((word >> session_bit) & 1U) != 0};
}

/// What a trade's numbers are differences from: the last values of its instrument in the run.
struct LastValues {
  std::uint64_t price = 0;
  std::uint64_t trade_id = 0;
  std::uint64_t seq = 0;
};

// A trade is its attributes, eight codes of four bits, and eight numbers whose widths the codes
// give. Unlike varints, they are read and written with no branch to mispredict.
inline constexpr std::size_t numbers_at = 6;
inline constexpr std::size_t longest_trade = numbers_at + 8 * 8;
/// A code above this gives the width of a number of millions, as whole shares and cents are.
inline constexpr unsigned widest = 8;
inline constexpr std::int64_t million = 1'000'000;

/// Numbers are signed, and wrap. It may touch eight bytes for each, whatever its width.
class NumberWriter {
 public:
  explicit NumberWriter(char* at) noexcept : at_(at) {}

  void put(std::uint64_t number) noexcept { put_coded(number, 0); }
  /// For one that is often a whole number of millions.
  void put_round(std::uint64_t number) noexcept {
    const std::int64_t millions = static_cast<std::int64_t>(number) / million;
    const bool round = millions != 0 && static_cast<std::uint64_t>(millions * million) == number;
    put_coded(round ? static_cast<std::uint64_t>(millions) : number, round ? widest : 0);
  }

  [[nodiscard]] std::uint32_t codes() const noexcept { return codes_; }
  [[nodiscard]] char* end() const noexcept { return at_; }

 private:
  void put_coded(std::uint64_t number, unsigned base) noexcept {
    const std::uint64_t zigzag = (number << 1U) ^ (0 - (number >> 63U));
    const unsigned width = (71U - static_cast<unsigned>(std::countl_zero(zigzag))) / 8;
    wire::put_little(at_, zigzag);
    at_ += width;
    codes_ = (codes_ >> 4U) | ((base + width) << 28U);
  }

  char* at_;
  std::uint32_t codes_ = 0;
};

/// It may look at eight bytes for each number, whatever its width.
class NumberReader {
 public:
  NumberReader(const char* at, std::uint32_t codes) noexcept : at_(at), codes_(codes) {}

  [[nodiscard]] std::uint64_t take() noexcept {
    const Form& form = forms[codes_ & 15U];
    const std::uint64_t zigzag = wire::little<std::uint64_t>(at_) & form.mask;
    at_ += form.width;
    codes_ >>= 4U;
    return ((zigzag >> 1U) ^ (0 - (zigzag & 1U))) * form.unit;
  }

  [[nodiscard]] const char* end() const noexcept { return at_; }

 private:
  struct Form {
    std::uint64_t mask;
    std::uint32_t unit;
    std::uint32_t width;
  };
  static constexpr std::array<Form, 16> forms = [] {
    std::array<Form, 16> all{};
    for (unsigned code = 1; code < all.size(); ++code) {
      const unsigned width = code > widest ? code - widest : code;
      all[code] = {~std::uint64_t{0} >> (64 - 8 * width),
                   code > widest ? std::uint32_t{million} : 1, width};
    }
    return all;
  }();

  const char* at_;
  std::uint32_t codes_;
};

}  // namespace tapeline::feeds::tape
