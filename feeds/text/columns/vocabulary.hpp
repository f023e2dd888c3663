#pragma once

// What vendors call their columns. Case, punctuation and a note in brackets do not count.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/text/table/table_head.hpp"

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
  maker_side,  ///< The side of the resting order.
  maker_order,
  kind,        ///< What kind of row it is.
  correction,  ///< A code that is not zero for a trade that was cancelled or corrected.
  quote,
  book,  ///< Only an order book has such a column.
  trade_id,
  seq,
  conditions,
  flags,
};

/// The columns whose names best suit the role: none, one, or several that suit it equally.
[[nodiscard]] std::vector<std::size_t> columns_for(const TableHead& head, Role role);

/// Empty unless one is best.
[[nodiscard]] std::optional<std::size_t> only_column_for(const TableHead& head, Role role);

/// Every column whose name suits the role, from the best.
[[nodiscard]] std::vector<std::size_t> all_columns_for(const TableHead& head, Role role);

/// The column that the user named, or else the one that suits the role. Throws, naming `option`, if
/// several do.
[[nodiscard]] std::optional<std::size_t> find_column(const TableHead& head, Role role,
                                                     const std::optional<std::string>& named,
                                                     std::string_view option);

/// Whether it has the columns of a tape that we wrote, whose values mean just what they say.
[[nodiscard]] bool is_own_table(const Header& header);
/// Whether `word` is one of `words`, which have a space on both sides. A star in them stands for
/// any letters at that end.
[[nodiscard]] bool is_among(std::string_view words, std::string_view word);
/// Whether any word of the name is.
[[nodiscard]] bool has_word(std::string_view name, std::string_view words);
/// Whether the name suits any role.
[[nodiscard]] bool is_known_name(std::string_view name);
/// "TIME_M", "Time (ET)", "msOfDay" and the like.
[[nodiscard]] bool named_as_time(std::string_view name);
/// "date", "trade_date", "TradingDay" and the like.
[[nodiscard]] bool named_as_date(std::string_view name);
/// In lower case. A word ends at anything but a letter, and where camelCase starts another.
[[nodiscard]] std::vector<std::string> words_of(std::string_view name);

}  // namespace tapeline::feeds
