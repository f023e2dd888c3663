#pragma once

// The messages of NYSE's Integrated, Trades and BQT feeds that bear on a tape.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds::pillar {

inline constexpr std::size_t message_header_size = 4;
inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

// NOLINTNEXTLINE(performance-enum-size): the field is two bytes, and any value may arrive.
enum class Type : std::uint16_t {
  reset = 1,
  time_reference = 2,
  mapping = 3,

  retransmission_request = 10,
  request_response = 11,
  heartbeat_response = 12,
  mapping_request = 13,
  refresh_request = 15,
  unavailable = 31,
  refresh_header = 35,

  symbol_clear = 32,
  security_status = 34,
  add_order = 100,
  modify_order = 101,
  delete_order = 102,
  execution = 103,
  replace_order = 104,
  add_order_refresh = 106,
  hidden_trade = 110,
  cross = 111,
  execution_cancel = 112,
  cross_correction = 113,

  quote = 140,
  trf_fractional_trade = 210,
  trf_fractional_correction = 212,
  trf_fractional_prior_day_trade = 213,
  trf_fractional_prior_day_cancel = 214,
  trf_trade = 215,
  trf_cancel = 216,
  trf_correction = 217,
  trf_prior_day_trade = 218,
  trf_prior_day_cancel = 219,
  trade = 220,
  cancel = 221,
  correction = 222,
};

enum class Family : std::uint8_t {
  skipped,
  control,
  order,      ///< It tells only the time.
  execution,  ///< Of the Integrated feed, whose times have no seconds.
  report,     ///< Of the Trades feed.
};

struct Shape {
  Family family = Family::skipped;
  /// Nothing on the wire states a version, so this is also what tells version 1 from later ones.
  std::uint8_t least_size = 0;
};

[[nodiscard]] constexpr Shape defined_shape(Type type) noexcept {
  // clang-format off
  switch (type) {
    case Type::reset:                           return {Family::control, 14};
    case Type::time_reference:                  return {Family::control, 16};
    case Type::mapping:                         return {Family::control, 38};
    case Type::add_order:                       return {Family::order, 39};
    case Type::modify_order:                    return {Family::order, 35};
    case Type::delete_order:                    return {Family::order, 25};
    case Type::replace_order:                   return {Family::order, 42};
    case Type::execution:                       return {Family::execution, 42};
    case Type::hidden_trade:                    return {Family::execution, 33};
    case Type::cross:                           return {Family::execution, 29};
    case Type::execution_cancel:                return {Family::execution, 20};
    case Type::cross_correction:                return {Family::execution, 24};
    case Type::trade:
    case Type::trf_trade:                       return {Family::report, 36};
    case Type::cancel:
    case Type::trf_cancel:                      return {Family::report, 24};
    case Type::correction:
    case Type::trf_correction:
    case Type::trf_prior_day_cancel:            return {Family::report, 40};
    case Type::trf_prior_day_trade:
    case Type::trf_fractional_prior_day_cancel: return {Family::report, 44};
    case Type::trf_fractional_trade:
    case Type::trf_fractional_prior_day_trade:  return {Family::report, 48};
    case Type::trf_fractional_correction:       return {Family::report, 52};
    default:                                    break;
  }
  // clang-format on
  return {};
}

/// 0 for a message that does nothing to a book.
[[nodiscard]] constexpr std::size_t least_size_for_books(Type type) noexcept {
  switch (type) {
    case Type::add_order:
    case Type::modify_order:
    case Type::delete_order:
    case Type::execution:
    case Type::replace_order:
    case Type::mapping:
      return defined_shape(type).least_size;
    case Type::symbol_clear:
      return 20;
    case Type::security_status:
      return 22;
    case Type::quote:
      return 34;
    case Type::add_order_refresh:
      return 43;
    default:
      return 0;
  }
}

/// The others have their seconds, and so their index comes later.
[[nodiscard]] constexpr bool takes_second_from_clock(Type type) noexcept {
  return (type >= Type::add_order && type <= Type::replace_order) || type == Type::quote;
}

/// One look in a table, where the switch would branch on each type of order.
[[nodiscard]] inline Shape shape_of(Type type) noexcept {
  static constexpr std::array<Shape, 256> shapes = [] {
    std::array<Shape, 256> all{};
    for (std::size_t number = 0; number < all.size(); ++number) {
      all[number] = defined_shape(static_cast<Type>(number));
    }
    return all;
  }();
  return shapes[std::min(static_cast<std::size_t>(type), shapes.size() - 1)];
}

/// One message, header included, and what its packet says of it.
struct Message {
  std::string_view bytes;
  const FeedMessage* source = nullptr;

  template <std::integral T = std::uint32_t>
  [[nodiscard]] T at(std::size_t offset) const noexcept {
    return wire::little<T>(bytes, offset);
  }
  [[nodiscard]] Type type() const noexcept { return static_cast<Type>(at<std::uint16_t>(2)); }
  [[nodiscard]] std::int64_t sent() const noexcept {
    return source->sent().value_or(source->arrival().time);
  }
};

/// Protocol::knows. It includes the messages that are skipped, such as imbalances and quotes.
[[nodiscard]] bool is_of_equities(std::string_view message);

/// What is wrong with a message, as a literal that follows "has". Empty if nothing is.
using Fault = std::string_view;

}  // namespace tapeline::feeds::pillar
