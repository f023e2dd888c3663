#pragma once

#include <cstdint>

namespace tapeline::feeds {

/// How the keys of a table's rows compare. Rows that are only stacked have none.
enum class KeyType : std::uint8_t { none, integer, decimal, text, time };

}  // namespace tapeline::feeds
