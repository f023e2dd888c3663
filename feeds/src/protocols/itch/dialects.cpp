#include "protocols/itch/dialects.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>

namespace tapeline::feeds::nasdaq {
namespace {

// The Trade Feed 2.1, and the quotes of Top of Market 2.1, which has its prefix and directory.
constexpr auto trade_shapes = std::to_array<Shape>({{'R', 44},
                                                    {'X', 27},
                                                    {'m', 63},
                                                    {'H', 16},
                                                    {'S', 12},
                                                    {'M', 21},
                                                    {'q', 36},
                                                    {'Q', 56},
                                                    {'b', 26},
                                                    {'a', 26},
                                                    {'B', 36},
                                                    {'A', 36}});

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

struct Dialect {
  std::string_view name;
  std::string_view feed_word;  ///< Empty if it is not read.
  std::span<const Shape> shapes;
  Lengths lengths{shapes};
};

constexpr std::array<Dialect, 5> dialects{{
    {"ITCH 5.0", word_for(Feed::itch), itch_shapes},
    {"the PHLX Trade Feed 2.1", word_for(Feed::phlx_trade), trade_shapes},
    {"PHLX TOPO 3.3", word_for(Feed::phlx_topo), topo_shapes},
    {"PHLX Depth of Market 2.1", {}, depth_shapes},
    {"PHLX Depth of Market 1.5", {}, old_depth_shapes},
}};

// A set of dialects has one bit for each, in the order above.
constexpr unsigned itch = 1;
constexpr unsigned trade = 2;
constexpr unsigned topo = 4;
constexpr unsigned depth = 8;

constexpr unsigned bit_of(Feed feed) noexcept {
  if (feed == Feed::itch) {
    return itch;
  }
  return feed == Feed::phlx_trade ? trade : topo;
}

const Dialect& first_of(unsigned set) noexcept {
  return dialects[static_cast<std::size_t>(std::countr_zero(set))];
}

constexpr auto sets_by_shape = [] {
  std::array<std::array<std::uint8_t, 64>, 128> sets{};
  for (std::size_t index = 0; index < dialects.size(); ++index) {
    for (const Shape shape : dialects[index].shapes) {
      sets[static_cast<unsigned char>(shape.type)][shape.length] |=
          static_cast<std::uint8_t>(1U << index);
    }
  }
  return sets;
}();

unsigned dialects_with(std::string_view message) noexcept {
  if (message.empty() || message.size() >= sets_by_shape[0].size()) {
    return 0;
  }
  const auto type = static_cast<unsigned char>(message[0]);
  return type < sets_by_shape.size() ? sets_by_shape[type][message.size()] : 0;
}

/// An ITCH add has the shape of a Top of Market quote.
bool is_add_or_quote(std::string_view message) noexcept {
  return message.size() == itch_lengths['A'] && message[0] == 'A';
}

}  // namespace

bool belongs_to(Feed feed, std::string_view message) noexcept {
  const unsigned set = dialects_with(message);
  if (feed == Feed::phlx_trade) {
    // An add must never be skipped as ambiguous. Depth is claimed in order to be refused at once.
    return (set & (trade | depth)) != 0 && !is_add_or_quote(message);
  }
  return (set & bit_of(feed)) != 0;
}

DialectGuard::DialectGuard(Feed feed, TradeOutlet& outlet) noexcept
    : feed_(feed), outlet_(&outlet), lengths_(&first_of(bit_of(feed)).lengths) {}

void DialectGuard::refuse_depth(std::string_view message, const Arrival& arrival) const {
  if (dialects_with(message) == depth) {
    refuse(message, arrival);
  }
}

bool DialectGuard::examine(std::string_view message, const Arrival& arrival) {
  if (message.empty()) {
    return false;
  }
  const unsigned own = bit_of(feed_);
  const std::size_t least = (*lengths_)[message[0]];
  if (message.size() < least) {
    outlet_->reject(origin_of(arrival), arrival.offset,
                    fmt::format("a message of type {} has {} bytes, but in {} it has {}.",
                                message[0], message.size(), first_of(own).name, least),
                    message);
    return false;
  }
  const unsigned set = dialects_with(message);
  const bool is_foreign = set != 0 && (set & own) == 0;
  if (is_foreign && !proven_) {
    refuse(message, arrival);
  }
  if (least == 0) {
    return false;
  }
  if (is_foreign && own != itch) {
    outlet_->reject(origin_of(arrival), arrival.offset,
                    fmt::format("a message of type {} and {} bytes belongs to {}, not to {}.",
                                message[0], message.size(), first_of(set).name, first_of(own).name),
                    message);
    return false;
  }
  const bool has_side = is_add_or_quote(message) && (message[19] == 'B' || message[19] == 'S');
  proven_ = proven_ || (set & ~own) == 0 || (own == itch && has_side);
  return true;
}

FeedInput& DialectGuard::origin_of(const Arrival& arrival) const noexcept {
  return arrival.input != nullptr ? *arrival.input : outlet_->input();
}

void DialectGuard::refuse(std::string_view message, const Arrival& arrival) const {
  const Dialect& actual = first_of(dialects_with(message));
  const std::string remedy =
      actual.feed_word.empty()
          ? "Depth is not read. Use a capture of the Trade Feed or of TOPO, and if it also holds "
            "Depth, pick their address with ,stream=."
          : fmt::format("For a capture of that feed, give ,feed={}.", actual.feed_word);
  throw FeedError(
      fmt::format("{}: byte {}: a message of type {} and {} bytes belongs to {}, not to {}. {}",
                  origin_of(arrival).name, arrival.offset, message[0], message.size(), actual.name,
                  first_of(bit_of(feed_)).name, remedy));
}

}  // namespace tapeline::feeds::nasdaq
