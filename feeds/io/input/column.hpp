#pragma once

#include <cstdint>
#include <string>

namespace tapeline::feeds {

struct Column {
  enum class Type : std::uint8_t {
    as_typed,  ///< A column of a user's own table: text, which may happen to spell numbers.
    text,
    number,  ///< A plain decimal, or empty for unknown.
    time,    ///< Nanoseconds since 1970 UTC, or empty for unknown.
  };

  std::string name;
  Type type = Type::as_typed;
};

}  // namespace tapeline::feeds
