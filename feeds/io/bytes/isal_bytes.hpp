#pragma once

#include <cstdint>

namespace tapeline::feeds {

inline std::uint8_t* as_bytes(char* text) noexcept {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): ISA-L takes unsigned bytes
  return reinterpret_cast<std::uint8_t*>(text);
}

}  // namespace tapeline::feeds
