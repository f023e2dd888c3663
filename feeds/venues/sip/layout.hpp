#pragma once

// CTS and UTDF say the same things in different places, so each of their messages is a Layout.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::sip {

enum class Action : std::uint8_t { trade, cancel, correction, earlier_day, status, directory };

enum class Volume : std::uint8_t { shares_16, shares_32, millionths_32, millionths_64 };

/// The offsets of a trade's fields.
struct Terms {
  std::uint8_t id = 0;
  std::uint8_t price = 0;
  std::uint8_t volume = 0;
  std::uint8_t conditions = 0;
};

inline constexpr std::uint8_t long_symbol_width = 11;
inline constexpr std::uint8_t short_symbol_width = 5;

struct Layout {
  std::string_view name;  ///< Its category and its type.
  /// A report has just this size. Any other message may be longer.
  std::uint8_t size = 0;
  Action action = Action::trade;
  std::uint8_t symbol = 0;
  std::uint8_t facility = 0;  ///< 0 if it names none.
  Volume volume = Volume::shares_32;
  Terms terms{};
  Terms replaced{};  ///< A correction's original.
  /// It has a symbol of five letters and a price in cents.
  bool is_short = false;
  std::uint8_t conditions_width = 4;

  /// For the few rows of a table that need these members.
  [[nodiscard]] constexpr Layout replacing(Terms original) const noexcept {
    Layout layout = *this;
    layout.replaced = original;
    return layout;
  }
  [[nodiscard]] constexpr Layout in_short_form(std::uint8_t conditions = 4) const noexcept {
    Layout layout = *this;
    layout.is_short = true;
    layout.conditions_width = conditions;
    return layout;
  }

  [[nodiscard]] constexpr bool is_report() const noexcept { return action < Action::status; }
  [[nodiscard]] constexpr bool fits(std::string_view message) const noexcept {
    return is_report() ? message.size() == size : message.size() >= size;
  }
  /// With its padding. The message must fit.
  [[nodiscard]] constexpr std::string_view symbol_field(std::string_view message) const noexcept {
    return {&message[symbol], is_short ? short_symbol_width : long_symbol_width};
  }
};

[[nodiscard]] constexpr std::string_view unpadded(std::string_view field) noexcept {
  return wire::text(field, 0, field.size());
}

/// What a status message says about trading.
struct TradingState {
  enum class Change : std::uint8_t { none, halt, resume };

  Change change = Change::none;
  std::string_view reason{};
  char only_on = 0;  ///< The participant, unless it is about every venue.
};

/// All that sets one feed's messages apart from the other's.
struct Dialect {
  std::string_view name;
  std::span<const Layout> layouts;  ///< The most frequent come first.
  std::uint8_t category = 0;        ///< An offset. The type and the participant follow it.
  std::uint8_t round_lot = 0;       ///< Its offset in a directory message.
  TradingState (*state_in)(std::string_view status) = nullptr;

  /// Its category and its type, or nothing if it is too short to have a participant.
  [[nodiscard]] constexpr std::string_view name_of(std::string_view message) const noexcept {
    return message.size() > category + 2U ? std::string_view(&message[category], 2) : "";
  }
  [[nodiscard]] constexpr char participant_of(std::string_view message) const noexcept {
    return message[category + 2U];
  }
  /// Null for a message that says nothing of trades, halts or lots.
  [[nodiscard]] constexpr const Layout* layout_of(std::string_view message) const noexcept {
    const std::string_view its_name = name_of(message);
    const auto found = std::ranges::find_if(layouts, [its_name](const Layout& layout) {
      return !its_name.empty() && its_name[1] == layout.name[1] && its_name[0] == layout.name[0];
    });
    return found == layouts.end() ? nullptr : &*found;
  }
  /// The same, and null if the message does not fit.
  [[nodiscard]] constexpr const Layout* whole_layout_of(std::string_view message) const noexcept {
    const Layout* const layout = layout_of(message);
    return layout != nullptr && layout->fits(message) ? layout : nullptr;
  }
  /// Empty if it has no such layout.
  [[nodiscard]] constexpr std::string_view symbol_of(std::string_view message) const noexcept {
    const Layout* const layout = whole_layout_of(message);
    return layout != nullptr ? unpadded(layout->symbol_field(message)) : "";
  }
};

}  // namespace tapeline::feeds::sip
