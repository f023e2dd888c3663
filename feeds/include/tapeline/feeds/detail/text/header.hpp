#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tapeline::feeds {

/// The column names of one input. Names match in any letter case, ignoring spaces around them.
struct Header {
  std::string input;
  std::uint64_t line = 1;
  std::vector<std::string> names;

  [[nodiscard]] bool has(std::string_view name) const;
  /// The one column called `name`. `flag` is what asked for it, for the message if there is none.
  [[nodiscard]] std::size_t find(std::string_view name, std::string_view flag) const;
  /// The column that holds the time, if its name leaves no doubt. Throws otherwise.
  [[nodiscard]] std::size_t evident_time() const;
  /// For a first row that failed to read: throws if another separator explains that.
  void refuse_other_separator(std::string_view row) const;
  /// For each column of `first`, its place here. Throws unless both have the same columns.
  [[nodiscard]] std::vector<std::size_t> places_of(const Header& first) const;
};

}  // namespace tapeline::feeds
