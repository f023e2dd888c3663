#pragma once

#include <cstdint>
#include <string_view>

namespace tapeline::feeds::dbn {

/// A dataset and venue, as Databento numbers them.
struct Publisher {
  std::string_view venue{};  ///< Empty if it consolidates several, or is not known.
  bool lists_us_shares = false;
  bool is_consolidated = false;  ///< It relays a consolidated tape: OPRA, or that of US shares.
};

[[nodiscard]] Publisher publisher_numbered(std::uint16_t id) noexcept;

}  // namespace tapeline::feeds::dbn
