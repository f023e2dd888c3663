#pragma once

// The layout of DBN's records.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include <tapeline/core/trade.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::dbn {

inline constexpr std::string_view magic = "DBN";
inline constexpr unsigned latest_version = 3;
inline constexpr std::size_t header_size = 16;
inline constexpr std::size_t ts_out_size = 8;

inline constexpr std::int64_t unset_price = std::numeric_limits<std::int64_t>::max();
inline constexpr std::uint32_t unset_size = std::numeric_limits<std::uint32_t>::max();
inline constexpr std::uint64_t unset_time = std::numeric_limits<std::uint64_t>::max();

enum class Type : std::uint8_t {
  trade = 0x00,
  mbp_1 = 0x01,
  mbp_10 = 0x0A,
  old_bar = 0x11,
  status = 0x12,
  definition = 0x13,
  imbalance = 0x14,
  error = 0x15,
  mapping = 0x16,
  system = 0x17,
  statistic = 0x18,
  second_bar = 0x20,
  minute_bar = 0x21,
  hour_bar = 0x22,
  day_bar = 0x23,
  session_bar = 0x24,
  mbo = 0xA0,
  cmbp_1 = 0xB1,
  second_cbbo = 0xC0,
  minute_cbbo = 0xC1,
  tcbbo = 0xC2,
  second_bbo = 0xC3,
  minute_bbo = 0xC4,
};

/// Without ts_out. 0 for a type that is not known.
[[nodiscard]] constexpr std::size_t size_of(Type type, unsigned version) noexcept {
  const bool is_first = version == 1;
  switch (type) {
    case Type::status:
      return 40;
    case Type::trade:
      return 48;
    case Type::mbo:
    case Type::old_bar:
    case Type::second_bar:
    case Type::minute_bar:
    case Type::hour_bar:
    case Type::day_bar:
    case Type::session_bar:
      return 56;
    case Type::mbp_1:
    case Type::cmbp_1:
    case Type::tcbbo:
    case Type::second_cbbo:
    case Type::minute_cbbo:
    case Type::second_bbo:
    case Type::minute_bbo:
      return 80;
    case Type::imbalance:
      return 112;
    case Type::mbp_10:
      return 368;
    case Type::statistic:
      return version < 3 ? 64 : 80;
    case Type::mapping:
      return is_first ? 80 : 176;
    case Type::error:
    case Type::system:
      return is_first ? 80 : 320;
    case Type::definition:
      if (is_first) {
        return 360;
      }
      return version == 2 ? 400 : 520;
  }
  return 0;
}

/// The offsets in a record that may be a trade.
struct TradeLayout {
  std::uint8_t price;
  std::uint8_t size;
  std::uint8_t action;
  std::uint8_t side;
  std::uint8_t flags;
  std::uint8_t ts_recv;
  std::uint8_t sequence;  ///< 0 if it has none.
};

inline constexpr TradeLayout by_price_layout{16, 24, 28, 29, 30, 32, 44};
inline constexpr TradeLayout consolidated_layout{16, 24, 28, 29, 30, 32, 0};
inline constexpr TradeLayout by_order_layout{24, 32, 38, 39, 36, 40, 52};

/// Null for a type that is never a trade.
[[nodiscard]] constexpr const TradeLayout* trade_layout_of(Type type) noexcept {
  switch (type) {
    case Type::trade:
    case Type::mbp_1:
    case Type::mbp_10:
      return &by_price_layout;
    case Type::cmbp_1:
    case Type::tcbbo:
      return &consolidated_layout;
    case Type::mbo:
      return &by_order_layout;
    default:
      return nullptr;
  }
}

[[nodiscard]] constexpr Side side_lettered(char letter) noexcept {
  if (letter == 'B') {
    return Side::buy;
  }
  return letter == 'A' ? Side::sell : Side::unknown;
}

/// Bytes that begin with a whole header.
struct Record {
  std::string_view bytes;

  template <class T>
  [[nodiscard]] T at(std::size_t offset) const noexcept {
    return wire::little<T>(bytes, offset);
  }
  [[nodiscard]] std::size_t length() const noexcept { return std::size_t{at<std::uint8_t>(0)} * 4; }
  [[nodiscard]] Type type() const noexcept { return static_cast<Type>(at<std::uint8_t>(1)); }
  [[nodiscard]] std::uint16_t publisher() const noexcept { return at<std::uint16_t>(2); }
  [[nodiscard]] std::uint32_t instrument_id() const noexcept { return at<std::uint32_t>(4); }
  [[nodiscard]] std::uint64_t ts_event() const noexcept { return at<std::uint64_t>(8); }
};

/// What the metadata says about the records after it.
struct Encoding {
  unsigned version = 0;  ///< 0 in a fragment, which has no metadata.
  bool ts_out = false;
  /// Databento begins each day of orders with the books as they stand.
  bool starts_at_midnight = false;
};

}  // namespace tapeline::feeds::dbn
