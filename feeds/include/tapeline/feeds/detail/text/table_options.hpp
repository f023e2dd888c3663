#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/feeds/detail/values/number.hpp>
#include <tapeline/feeds/detail/values/time_reader.hpp>

namespace tapeline::feeds {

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

  std::optional<std::string> venue{};
  TimeHints times{};
  bool zone_given = false;
  std::int64_t clock_offset = 0;  ///< Nanoseconds to add to its times.

  /// Other columns that the job names, by which a header can be told from a title.
  std::vector<std::string> expected{};
  /// On a pipe, learn from the rows that have come and do not wait for a full sample.
  bool eager = false;
};

}  // namespace tapeline::feeds
