#pragma once

// Unaligned fields of binary formats. The caller has checked that the bytes are there.

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tapeline::feeds::wire {

template <std::integral T>
[[nodiscard]] constexpr T swapped(T value) noexcept {
  if constexpr (sizeof(T) == 1) {
    return value;
  } else if constexpr (sizeof(T) == 2) {
    return static_cast<T>(__builtin_bswap16(static_cast<std::uint16_t>(value)));
  } else if constexpr (sizeof(T) == 4) {
    return static_cast<T>(__builtin_bswap32(static_cast<std::uint32_t>(value)));
  } else {
    return static_cast<T>(__builtin_bswap64(static_cast<std::uint64_t>(value)));
  }
}

template <std::integral T>
[[nodiscard]] T load(const char* at, std::endian order) noexcept {
  T value;
  std::memcpy(&value, at, sizeof value);
  return order == std::endian::native ? value : swapped(value);
}
template <std::integral T>
[[nodiscard]] T big(const char* at) noexcept {
  return load<T>(at, std::endian::big);
}
template <std::integral T>
[[nodiscard]] T little(const char* at) noexcept {
  return load<T>(at, std::endian::little);
}
template <std::integral T>
[[nodiscard]] T big(std::string_view bytes, std::size_t offset) noexcept {
  return big<T>(&bytes[offset]);
}
template <std::integral T>
[[nodiscard]] T little(std::string_view bytes, std::size_t offset) noexcept {
  return little<T>(&bytes[offset]);
}

/// Each returns the end of what it wrote.
template <std::integral T>
char* store(char* at, T value, std::endian order) noexcept {
  const T ordered = order == std::endian::native ? value : swapped(value);
  std::memcpy(at, &ordered, sizeof ordered);
  return at + sizeof ordered;
}
template <std::integral T>
char* put_big(char* at, T value) noexcept {
  return store(at, value, std::endian::big);
}
template <std::integral T>
char* put_little(char* at, T value) noexcept {
  return store(at, value, std::endian::little);
}

/// A text field, up to its first null and less the spaces at its end.
[[nodiscard]] constexpr std::string_view text(std::string_view bytes, std::size_t offset,
                                              std::size_t width) noexcept {
  std::string_view field = bytes.substr(offset, width);
  field = field.substr(0, field.find('\0'));
  return field.substr(0, field.find_last_not_of(' ') + 1);
}

}  // namespace tapeline::feeds::wire
