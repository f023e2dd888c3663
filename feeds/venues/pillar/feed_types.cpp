// Which of NYSE's feeds has a message. They share their packets and their control messages.

#include <algorithm>
#include <array>

#include "feeds/venues/pillar/message.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::feeds {
namespace pillar {
namespace {

struct Types {
  std::uint16_t first;
  std::uint16_t last;
};

constexpr auto common_types = std::to_array<Types>({{1, 3}, {10, 15}, {31, 35}});
/// Orders, imbalances and depth; quotes; BQT's summaries; reports; and the summaries of earlier
/// versions.
constexpr auto equities_types =
    std::to_array<Types>({{100, 115}, {140, 143}, {201, 202}, {210, 223}, {229, 230}, {240, 240}});
/// Series and their states; and orders, trades and quotes.
constexpr auto options_types = std::to_array<Types>({{50, 51}, {60, 60}, {300, 340}});

bool is_among(std::span<const Types> all, std::string_view message) noexcept {
  if (message.size() < message_header_size) {
    return false;
  }
  const auto type = wire::little<std::uint16_t>(message, 2);
  return std::ranges::any_of(all,
                             [&](Types some) { return type >= some.first && type <= some.last; });
}

/// OpenBook's snapshot and update have the types of a hidden trade and a cross. Each ends in a
/// count and that many price levels.
bool lists_price_levels(std::string_view message) noexcept {
  constexpr std::size_t level_size = 11;
  const auto has_levels_at = [message](Type type, std::size_t offset) {
    return message.size() >= offset && Message{message}.type() == type &&
           message.size() ==
               offset + (level_size * wire::little<std::uint8_t>(message, offset - 1));
  };
  return has_levels_at(Type::hidden_trade, 38) || has_levels_at(Type::cross, 24);
}

bool is_of_options(std::string_view message) {
  return is_among(common_types, message) || is_among(options_types, message);
}

bool is_of_open_book(std::string_view message) {
  return is_among(common_types, message) || lists_price_levels(message);
}

}  // namespace

bool is_of_equities(std::string_view message) {
  return is_among(common_types, message) ||
         (is_among(equities_types, message) && !lists_price_levels(message));
}

}  // namespace pillar

const LookAlike nyse_options{"one of NYSE's options feeds", &pillar_transport,
                             pillar::is_of_options,
                             "Of NYSE's feeds, only those for equities can be read."};
const LookAlike nyse_open_book{"NYSE OpenBook Aggregated", &pillar_transport,
                               pillar::is_of_open_book,
                               "For NYSE's trades, use its Integrated or Trades feed."};

}  // namespace tapeline::feeds
