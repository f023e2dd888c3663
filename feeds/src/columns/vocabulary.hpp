#pragma once

// What vendors call their columns. Case, punctuation and a note in brackets do not count.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/text/table_head.hpp>

namespace tapeline::feeds {

enum class Role : std::uint8_t {
  time,
  some_time,  ///< A time, but perhaps not that of the row itself.
  time_part,
  received,
  date,
  symbol,
  suffix,
  price,
  size,
  venue,
  side,
  kind,
  event_type,
  trade_id,
  seq,
  conditions,
  flags,
};

/// The columns whose names best suit the role: none, one, or several that suit it equally.
[[nodiscard]] std::vector<std::size_t> columns_for(const TableHead& head, Role role);

/// The column that the user named, or else the one that suits the role. Throws, naming `option`, if
/// several do.
[[nodiscard]] std::optional<std::size_t> find_column(const TableHead& head, Role role,
                                                     const std::optional<std::string>& named,
                                                     std::string_view option);

/// Whether the name suits any role.
[[nodiscard]] bool is_known_name(std::string_view name);
/// "TIME_M", "Time (ET)", "msOfDay" and the like.
[[nodiscard]] bool named_as_time(std::string_view name);
/// "date", "trade_date", "TradingDay" and the like.
[[nodiscard]] bool named_as_date(std::string_view name);
/// In lower case. A word ends at anything but a letter, and where camelCase starts another.
[[nodiscard]] std::vector<std::string> words_of(std::string_view name);

}  // namespace tapeline::feeds
