#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "feeds/io/values/number.hpp"
#include "feeds/io/values/time_reader.hpp"

namespace tapeline::feeds {

class ZoneCheck;

/// Whose side a column gives: that of the order that took liquidity, or of the one that rested.
enum class SideOf : std::uint8_t { taker, maker };

/// What the user has said about one text table. The rest is learnt from its first lines.
struct TableOptions {
  std::optional<char> separator{};
  std::optional<std::uint64_t> header_line{};
  /// Names for a table that has none, or in place of those on `header_line`.
  std::vector<std::string> columns{};
  std::optional<DecimalMark> mark{};

  /// The names of columns.
  std::optional<std::string> time{};
  std::optional<std::string> date{};
  std::optional<std::string> symbol{};
  std::optional<std::string> price{};
  std::optional<std::string> size{};
  std::optional<std::string> side{};

  /// A condition on its own columns. Other rows are filtered.
  std::optional<std::string> where{};
  std::optional<SideOf> side_of{};
  /// Prices and sizes are multiplied by ten to these powers.
  std::optional<int> price_power{};
  int size_power = 0;
  bool round = false;  ///< Digits that a trade has no place for are rounded, and not refused.

  std::optional<std::string> instrument{};  ///< The symbol of every row.
  std::optional<std::string> venue{};
  TimeHints times{};
  bool zone_given = false;
  std::int64_t clock_offset = 0;  ///< Nanoseconds to add to its times.

  /// Other columns that the job names, by which a header can be told from a title.
  std::vector<std::string> expected{};
  /// On a pipe, learn from the rows that have come and do not wait for a full sample.
  bool eager = false;
  /// Shared by the inputs whose times are compared. Null for a table that is read alone.
  std::shared_ptr<ZoneCheck> zones{};
};

}  // namespace tapeline::feeds
