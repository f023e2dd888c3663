#include "feeds/venues/nasdaq/dialects.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/trading_date.hpp"
#include "feeds/venues/nasdaq/venue.hpp"

namespace tapeline::feeds::nasdaq {
namespace {

/// These, and the quotes of Top of Market 2.1 and 2.2.
template <std::size_t count>
constexpr auto with_top_quotes(const std::array<Shape, count>& shapes) noexcept {
  std::array<Shape, count + 6> all{
      {{'q', 36}, {'Q', 56}, {'b', 26}, {'a', 26}, {'B', 36}, {'A', 36}}};
  std::ranges::copy_backward(shapes, all.end());
  return all;
}

// Top of Market 2.1 has the Trade Feed's prefix and directory, and no trades.
constexpr auto trade_shapes = with_top_quotes(
    std::to_array<Shape>({{'R', 44}, {'X', 27}, {'m', 63}, {'H', 16}, {'S', 12}, {'M', 21}}));

constexpr auto topo_shapes = std::to_array<Shape>({{'T', 5},
                                                   {'R', 22},
                                                   {'X', 21},
                                                   {'D', 39},
                                                   {'D', 40},
                                                   {'S', 8},
                                                   {'H', 10},
                                                   {'O', 10},
                                                   {'q', 18},
                                                   {'Q', 26},
                                                   {'b', 14},
                                                   {'a', 14},
                                                   {'B', 18},
                                                   {'A', 18}});

constexpr auto depth_shapes = std::to_array<Shape>(
    {{'S', 12}, {'m', 63}, {'H', 16}, {'X', 27}, {'M', 21}, {'e', 44}, {'c', 49},
     {'q', 59}, {'r', 33}, {'o', 37}, {'j', 39}, {'J', 47}, {'u', 35}, {'U', 39},
     {'D', 23}, {'G', 32}, {'k', 55}, {'K', 63}, {'Y', 31}, {'O', 34}});

constexpr auto old_depth_shapes = std::to_array<Shape>(
    {{'T', 5},  {'H', 10}, {'O', 10}, {'Q', 26}, {'E', 21}, {'C', 26}, {'P', 26},
     {'B', 13}, {'L', 13}, {'S', 6},  {'R', 40}, {'a', 22}, {'A', 26}, {'j', 25},
     {'J', 33}, {'X', 13}, {'u', 17}, {'U', 21}, {'v', 21}, {'V', 25}, {'D', 9},
     {'G', 18}, {'k', 29}, {'K', 37}, {'Y', 13}, {'I', 31}});

// Its directory, `s`, has a length for each number of legs.
constexpr auto spread_shapes = std::to_array<Shape>({{'S', 12}, {'H', 16}, {'R', 44}, {'M', 21}});

constexpr auto top_2_2_shapes =
    with_top_quotes(std::to_array<Shape>({{'S', 12}, {'R', 87}, {'H', 16}, {'T', 28}, {'X', 27}}));

// Its cancel of an order has the shape of a break in TOPO. These are enough to know it by.
constexpr auto itto_shapes = std::to_array<Shape>(
    {{'X', 21}, {'D', 17}, {'E', 29}, {'j', 37}, {'J', 45}, {'k', 41}, {'K', 49}, {'Y', 25}});

struct Dialect {
  std::string_view name;
  std::span<const Shape> shapes;
  Lengths lengths{shapes};
};

constexpr std::array<Dialect, 8> dialects{{
    {itch_name, itch_shapes},
    {trade_feed_name, trade_shapes},
    {topo_name, topo_shapes},
    {"PHLX Depth of Market 2.1", depth_shapes},
    {"PHLX Depth of Market 1.5", old_depth_shapes},
    {"the PHLX Spread Trade Feed 2.1", spread_shapes},
    {"Nasdaq's options Top of Market 2.2", top_2_2_shapes},
    {"Nasdaq's options ITTO 4.0", itto_shapes},
}};

// A set of dialects has one bit for each, in the order above.
constexpr unsigned itch = 1;
constexpr unsigned trade = 2;
constexpr unsigned topo = 4;
constexpr unsigned depth = 8;
constexpr unsigned old_depth = 16;
constexpr unsigned spread = 32;
constexpr unsigned top_2_2 = 64;
constexpr unsigned itto = 128;
/// Those whose messages have eight bytes of time at offset 3.
constexpr unsigned long_timed = trade | depth | spread | top_2_2;

constexpr unsigned bit_of(Feed feed) noexcept {
  if (feed == Feed::itch) {
    return itch;
  }
  return feed == Feed::phlx_trade ? trade : topo;
}

constexpr const Dialect& first_of(unsigned set) noexcept {
  return dialects[static_cast<std::size_t>(std::countr_zero(set))];
}

constexpr auto sets_by_shape = [] {
  std::array<std::array<std::uint8_t, 88>, 128> sets{};
  for (std::size_t index = 0; index < dialects.size(); ++index) {
    for (const Shape shape : dialects[index].shapes) {
      sets[static_cast<unsigned char>(shape.type)][shape.length] |=
          static_cast<std::uint8_t>(1U << index);
    }
  }
  return sets;
}();

bool is_strategy(std::string_view message) noexcept {
  constexpr std::size_t legs_at = 46;
  constexpr std::size_t leg_size = 25;
  return message.starts_with('s') && message.size() >= legs_at &&
         message.size() == legs_at + (leg_size * wire::big<std::uint8_t>(message, legs_at - 1));
}

unsigned dialects_shaped_like(std::string_view message) noexcept {
  if (is_strategy(message)) {
    return spread;
  }
  if (message.empty() || message.size() >= sets_by_shape[0].size()) {
    return 0;
  }
  const auto type = static_cast<unsigned char>(message[0]);
  return type < sets_by_shape.size() ? sets_by_shape[type][message.size()] : 0;
}

/// A strategy's trade has one of OPRA's multi-leg conditions, as its legs do in the Trade Feed.
/// Only a net price can be negative.
bool could_be_of_a_strategy(std::string_view report) noexcept {
  return (report[19] >= 'f' && report[19] <= 't') || wire::big<std::int32_t>(report, 20) < 0;
}

unsigned dialects_with(std::string_view message) noexcept {
  unsigned set = dialects_shaped_like(message);
  if ((set & long_timed) != 0 && message[0] != 'M' &&
      !is_time_of_day(wire::big<std::uint64_t>(message, 3))) {
    set &= ~long_timed;
  }
  if ((set & spread) != 0 && message[0] == 'R' && !could_be_of_a_strategy(message)) {
    set &= ~spread;
  }
  if ((set & itch) != 0 && !has_itch_contents(message)) {
    set &= ~itch;
  }
  // An add has the shape of a long quote, and must never be skipped as ambiguous.
  return (set & itch) != 0 && message[0] == 'A' ? itch : set;
}

template <unsigned dialect>
constexpr LookAlike unread_dialect() noexcept {
  return {first_of(dialect).name, &mold_udp64,
          [](std::string_view message) { return (dialects_with(message) & dialect) != 0; },
          "Of Nasdaq's options feeds, only the Trade Feed 2.1 and TOPO 3.3 can be read."};
}

}  // namespace

bool has_itch_contents(std::string_view message) noexcept {
  const auto is_text_at = [message](std::size_t offset) {
    return std::ranges::all_of(message.substr(offset, 8), [](char letter) {
      return letter == '\0' || (letter >= ' ' && letter <= '~');
    });
  };
  switch (message[0]) {
    case 'A':
      return (message[19] == 'B' || message[19] == 'S') && message[24] != '\0' && is_text_at(24);
    case 'F':
    case 'P':
      return is_text_at(24);
    case 'Q':
      return is_text_at(19);
    default:
      return true;
  }
}

bool belongs_to(Feed feed, std::string_view message) noexcept {
  return (dialects_with(message) & bit_of(feed)) != 0;
}

std::string_view other_feed_with(Feed feed, std::string_view message) noexcept {
  const unsigned set = dialects_shaped_like(message);
  return set == 0 || (set & bit_of(feed)) != 0 ? "" : first_of(set).name;
}

DialectGuard::DialectGuard(Feed feed) noexcept
    : feed_(feed), lengths_(&first_of(bit_of(feed)).lengths) {}

bool DialectGuard::examine(const FeedMessage& source) const {
  const std::string_view message = source.bytes();
  const std::string_view own = first_of(bit_of(feed_)).name;
  const std::size_t least = (*lengths_)[message[0]];
  const bool may_grow = feed_ == Feed::itch;
  const std::string_view other = may_grow ? "" : other_feed_with(feed_, message);
  std::string cause;
  if (!other.empty()) {
    cause = fmt::format("a message of type {} and {} bytes belongs to {}, not to {}.", message[0],
                        message.size(), other, own);
  } else if (message.size() < least || (!may_grow && is_trade_or_break(message))) {
    cause = fmt::format("a message of type {} has {} bytes, but in {} it has {}.", message[0],
                        message.size(), own, least);
  } else {
    return least != 0;
  }
  source.reject(cause);
  return false;
}

}  // namespace tapeline::feeds::nasdaq

namespace tapeline::feeds {

const LookAlike options_depth_2_1 = nasdaq::unread_dialect<nasdaq::depth>();
const LookAlike options_depth_1_5 = nasdaq::unread_dialect<nasdaq::old_depth>();
const LookAlike options_spread_feed = nasdaq::unread_dialect<nasdaq::spread>();
const LookAlike options_top_2_2 = nasdaq::unread_dialect<nasdaq::top_2_2>();
const LookAlike options_itto = nasdaq::unread_dialect<nasdaq::itto>();

}  // namespace tapeline::feeds
