#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tapeline::feeds {

struct Column {
  enum class Type : std::uint8_t {
    as_typed,  ///< A column of a user's own table: text, which may happen to spell numbers.
    text,
    number,  ///< A plain decimal, or empty for unknown.
    time,    ///< Nanoseconds since 1970 UTC. A row's only such cell is also its key.
  };

  std::string name;
  Type type = Type::as_typed;
};

[[nodiscard]] inline std::vector<Column> columns_as_typed(std::span<const std::string> names) {
  std::vector<Column> columns;
  for (const std::string& name : names) {
    columns.push_back({name, Column::Type::as_typed});
  }
  return columns;
}

}  // namespace tapeline::feeds
