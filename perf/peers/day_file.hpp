#pragma once

// How the plain decoders read an undamaged ITCH day file with length prefixes.

#include <cstdint>
#include <cstring>
#include <fstream>
#include <vector>

inline constexpr std::size_t buffer_size = std::size_t{1} << 20U;

inline std::uint16_t u16(const char* at) {
  std::uint16_t value = 0;
  std::memcpy(&value, at, sizeof value);
  return __builtin_bswap16(value);
}
inline std::uint32_t u32(const char* at) {
  std::uint32_t value = 0;
  std::memcpy(&value, at, sizeof value);
  return __builtin_bswap32(value);
}
inline std::uint64_t u64(const char* at) {
  std::uint64_t value = 0;
  std::memcpy(&value, at, sizeof value);
  return __builtin_bswap64(value);
}

/// False if the file ends inside a message.
bool decode_all(std::istream& file, auto& decoder) {
  std::vector<char> buffer(buffer_size);
  std::size_t held = 0;
  while (file) {
    file.read(buffer.data() + held, static_cast<std::streamsize>(buffer.size() - held));
    held += static_cast<std::size_t>(file.gcount());
    std::size_t at = 0;
    while (at + 2 <= held && at + 2 + u16(&buffer[at]) <= held) {
      const std::size_t length = u16(&buffer[at]);
      if (length != 0) {
        decoder.decode(&buffer[at + 2]);
      }
      at += 2 + length;
    }
    held -= at;
    std::memmove(buffer.data(), buffer.data() + at, held);
  }
  return held == 0 && file.eof();
}
