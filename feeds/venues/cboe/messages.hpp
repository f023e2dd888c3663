#pragma once

// The messages of Cboe's US equities PITCH. Each begins with its own length and its type. Most come
// in a short, a long and an expanded form, so one table says where each form keeps its fields.

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <tapeline/core/trade.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::cboe {

enum class Type : std::uint8_t {
  login = 0x01,
  login_response = 0x02,
  gap_request = 0x03,
  gap_response = 0x04,
  time = 0x20,
  add_long = 0x21,
  add_short = 0x22,
  executed = 0x23,
  executed_at_price = 0x24,
  reduce_long = 0x25,
  reduce_short = 0x26,
  modify_long = 0x27,
  modify_short = 0x28,
  delete_order = 0x29,
  trade_long = 0x2a,
  trade_short = 0x2b,
  trade_break = 0x2c,
  end_of_session = 0x2d,
  add_expanded = 0x2f,
  trade_expanded = 0x30,
  trading_status = 0x31,
  image_available = 0x80,
  spin_request = 0x81,
  spin_response = 0x82,
  spin_finished = 0x83,
  auction_update = 0x95,
  auction_summary = 0x96,
  unit_clear = 0x97,
  retail_interest = 0x98,
  time_reference = 0xb1,
};

/// What a message does, whatever its form.
enum class Action : std::uint8_t {
  add,
  remove,
  reduce,
  modify,
  execute,
  execute_at_price,
  trade,
  trade_break,
  status,
  clear,
  set_second,
  notice,  ///< It has a time, and changes nothing that is kept.
  unknown,
};

/// A field of up to eight bytes that ends at or after its message's eighth. It is read with one
/// load and no branch. The default is for a field that a form lacks, and means nothing.
struct Field {
  constexpr Field(int offset = 7, int size = 1) noexcept
      : word_at(static_cast<std::uint8_t>(offset + size - 8)),
        shift(static_cast<std::uint8_t>(64 - (8 * size))) {}

  [[nodiscard]] std::uint64_t in(std::string_view message) const noexcept {
    return wire::little<std::uint64_t>(message, word_at) >> shift;
  }

  std::uint8_t word_at;
  std::uint8_t shift;
};

struct alignas(16) Layout {
  Action action = Action::unknown;
  std::uint8_t size = 0;  ///< A message may grow at its end.
  Field side{};
  Field shares{};
  Field symbol{};
  Field price{};
  std::uint8_t price_factor = 0;  ///< Makes ten-thousandths of a dollar.
  Field execution{};
};

inline constexpr std::array<Layout, 256> layouts = [] {
  std::array<Layout, 256> all{};
  // When it optimises, g++ 12 writes zeros for the elements that are left at their defaults.
  all.fill(Layout());
  const auto of = [&all](Type type) -> Layout& { return all[static_cast<std::size_t>(type)]; };
  of(Type::add_long) = {Action::add, 34, {14, 1}, {15, 4}, {19, 6}, {25, 8}, 1};
  of(Type::add_short) = {Action::add, 26, {14, 1}, {15, 2}, {17, 6}, {23, 2}, 100};
  of(Type::add_expanded) = {Action::add, 40, {14, 1}, {15, 4}, {19, 8}, {27, 8}, 1};
  of(Type::delete_order) = {Action::remove, 14};
  of(Type::reduce_long) = {Action::reduce, 18, {}, {14, 4}};
  of(Type::reduce_short) = {Action::reduce, 16, {}, {14, 2}};
  of(Type::modify_long) = {Action::modify, 27, {}, {14, 4}, {}, {18, 8}, 1};
  of(Type::modify_short) = {Action::modify, 19, {}, {14, 2}, {}, {16, 2}, 100};
  of(Type::executed) = {Action::execute, 26, {}, {14, 4}, {}, {}, 0, {18, 8}};
  of(Type::executed_at_price) = {
      Action::execute_at_price, 38, {}, {14, 4}, {}, {30, 8}, 1, {22, 8}};
  of(Type::trade_long) = {Action::trade, 41, {}, {15, 4}, {19, 6}, {25, 8}, 1, {33, 8}};
  of(Type::trade_short) = {Action::trade, 33, {}, {15, 2}, {17, 6}, {23, 2}, 100, {25, 8}};
  of(Type::trade_expanded) = {Action::trade, 43, {}, {15, 4}, {19, 8}, {27, 8}, 1, {35, 8}};
  of(Type::trade_break) = {Action::trade_break, 14, {}, {}, {}, {}, 0, {6, 8}};
  of(Type::trading_status) = {Action::status, 18, {}, {}, {6, 8}};
  of(Type::unit_clear) = {Action::clear, 6};
  of(Type::time) = {Action::set_second, 6};
  of(Type::time_reference) = {Action::set_second, 18};
  of(Type::end_of_session) = {Action::notice, 6};
  of(Type::auction_update) = {Action::notice, 47};
  of(Type::auction_summary) = {Action::notice, 27};
  of(Type::retail_interest) = {Action::notice, 15};
  return all;
}();

/// A symbol's bytes, padded to eight with spaces, as a little-endian number.
using Symbol = std::uint64_t;
inline constexpr Symbol blank_symbol = 0x2020'2020'2020'2020;

[[nodiscard]] inline std::string text_of(Symbol symbol) {
  std::array<char, 8> bytes{};
  wire::put_little(bytes.data(), symbol);
  return std::string(wire::text({bytes.data(), bytes.size()}, 0, bytes.size()));
}

/// Trade::price for each of the feed's ten-thousandths of a dollar.
inline constexpr std::int64_t price_unit = Trade::price_scale / 10'000;
inline constexpr std::uint64_t highest_price =
    std::numeric_limits<std::int64_t>::max() / price_unit;

/// A view of a message of at least two bytes. Its fields may be read only if it is_whole(), and
/// only those that its action has.
class Message {
 public:
  explicit Message(std::string_view bytes) noexcept
      : bytes_(bytes), layout_(&layouts[static_cast<unsigned char>(bytes[1])]) {}

  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }
  [[nodiscard]] Type type() const noexcept { return static_cast<Type>(bytes_[1]); }
  [[nodiscard]] Action action() const noexcept { return layout_->action; }
  [[nodiscard]] std::size_t usual_size() const noexcept { return layout_->size; }
  [[nodiscard]] bool is_whole() const noexcept { return bytes_.size() >= layout_->size; }
  [[nodiscard]] bool is_about_an_order() const noexcept {
    return action() <= Action::execute_at_price;
  }
  [[nodiscard]] bool bears_a_trade() const noexcept {
    return action() >= Action::execute && action() <= Action::trade_break;
  }
  [[nodiscard]] bool has_symbol() const noexcept {
    return action() == Action::add || action() == Action::trade || action() == Action::status;
  }
  /// Whether it is whole, and any price in it fits a Trade.
  [[nodiscard]] bool is_sound() const noexcept {
    return is_whole() && (layout_->price_factor == 0 || price() <= highest_price);
  }

  /// The nanoseconds past its unit's current second.
  [[nodiscard]] std::uint32_t offset() const noexcept { return u32(2); }
  [[nodiscard]] std::uint64_t order() const noexcept {
    return wire::little<std::uint64_t>(bytes_, 6);
  }
  [[nodiscard]] Side side() const noexcept {
    const std::uint64_t letter = layout_->side.in(bytes_);
    return static_cast<Side>(static_cast<int>(letter == 'B') +
                             (2 * static_cast<int>(letter == 'S')));
  }
  [[nodiscard]] std::uint32_t shares() const noexcept {
    return static_cast<std::uint32_t>(layout_->shares.in(bytes_));
  }
  /// After an execution at a price. It need not be the difference.
  [[nodiscard]] std::uint32_t shares_left() const noexcept { return u32(18); }
  [[nodiscard]] Symbol symbol() const noexcept {
    return layout_->symbol.in(bytes_) | (blank_symbol & ~(~Symbol{0} >> layout_->symbol.shift));
  }
  /// In ten-thousandths of a dollar.
  [[nodiscard]] std::uint64_t price() const noexcept {
    return layout_->price.in(bytes_)*layout_->price_factor;
  }
  [[nodiscard]] std::uint64_t execution() const noexcept { return layout_->execution.in(bytes_); }
  [[nodiscard]] char status() const noexcept { return bytes_[14]; }
  /// Cboe adds statuses from time to time, and one of unknown meaning changes nothing.
  [[nodiscard]] bool has_known_status() const noexcept {
    return std::string_view("THQSA").find(status()) != std::string_view::npos;
  }

  [[nodiscard]] std::uint32_t u32(std::size_t offset) const noexcept {
    return wire::little<std::uint32_t>(bytes_, offset);
  }

 private:
  std::string_view bytes_;
  const Layout* layout_;
};

[[nodiscard]] inline std::string message_of(Type type, std::string_view body) {
  return std::string{static_cast<char>(2 + body.size()), static_cast<char>(type)}.append(body);
}

}  // namespace tapeline::feeds::cboe
