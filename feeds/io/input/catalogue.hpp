#pragma once

#include <string_view>
#include <vector>

#include "feeds/io/input/file_format.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/io/input/sale_rules.hpp"

namespace tapeline::feeds {

/// All that one folder of feeds/venues can read. Its venue.hpp gives it, from NAME_venue().
struct Venue {
  std::vector<const Protocol*> protocols{};
  std::vector<const FileFormat*> files{};
  std::vector<const LookAlike*> look_alikes{};
  /// Only if its conditions do not mean what they do on the consolidated tapes.
  std::vector<const SaleRules*> sale_rules{};
};

/// It is generated from the list in feeds/CMakeLists.txt.
[[nodiscard]] std::vector<Venue> built_in_venues();

/// Every venue together.
struct Catalogue : Venue {
  std::vector<const Transport*> transports{};  ///< In the order to try them.
  std::vector<std::string_view> feeds{};       ///< The words that feed= takes for them.

  /// Null if the feed has none.
  [[nodiscard]] const Protocol* protocol_of(std::string_view feed) const noexcept;
  [[nodiscard]] const FileFormat* file_of(std::string_view feed) const noexcept;
};

/// Only the first call allocates.
[[nodiscard]] const Catalogue& catalogue();

/// The protocol that an input was said to be in, or null.
[[nodiscard]] const Protocol* protocol_named_by(const FeedOptions& options);

}  // namespace tapeline::feeds
