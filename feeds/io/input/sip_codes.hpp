#pragma once

// The letters of the CTA and UTP plans, which their feeds and Daily TAQ all use.

#include <cstdint>
#include <string_view>

namespace tapeline::feeds {

/// The participant whose trades are told apart by their reporting facility.
inline constexpr char finra_participant = 'D';

/// The MIC of a participant, or for FINRA, of its facility. Empty if the letter is not known.
[[nodiscard]] std::string_view venue_of_participant(char participant, char facility) noexcept;

enum class SaleKind : std::uint8_t {
  trade,
  cross,
  announcement,  ///< Of an official price, whose volume has been printed already.
};

/// It goes by letters and not by places, since WRDS and spreadsheets drop the spaces.
[[nodiscard]] constexpr SaleKind kind_of_sale(std::string_view conditions) noexcept {
  SaleKind kind = SaleKind::trade;
  for (const char letter : conditions) {
    if (letter == 'Q' || letter == 'M' || letter == '9') {
      return SaleKind::announcement;
    }
    if (letter == 'O' || letter == '5' || letter == '6' || letter == 'X') {
      kind = SaleKind::cross;
    }
  }
  return kind;
}

}  // namespace tapeline::feeds
