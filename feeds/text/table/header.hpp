#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/bytes/text.hpp"

namespace tapeline::feeds {

/// The column names of one input.
struct Header {
  static constexpr std::size_t most_columns = 16'384;  ///< As in a spreadsheet.

  std::string input;
  std::uint64_t line = 1;
  std::vector<std::string> names;

  [[nodiscard]] bool has(std::string_view name) const;
  /// The one column called `name`. `flag` is what asked for it, for the message if there is none.
  [[nodiscard]] std::size_t find(std::string_view name, std::string_view flag) const;
  /// For each column of `first`, its place here. Throws unless both have the same columns.
  [[nodiscard]] std::vector<std::size_t> places_of(const Header& first) const;
  /// For a message: the names of these columns, or of all.
  [[nodiscard]] std::string listed(std::vector<std::size_t> columns = {}) const;
};

}  // namespace tapeline::feeds
