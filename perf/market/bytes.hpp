#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tapeline::market {

/// A message or a header, built field by field. A field keeps the low bytes of its value.
template <std::endian order, std::size_t capacity = 64>
class Bytes {
 public:
  Bytes& u8(std::integral auto value) noexcept { return number<1>(value); }
  Bytes& u16(std::integral auto value) noexcept { return number<2>(value); }
  Bytes& u32(std::integral auto value) noexcept { return number<4>(value); }
  Bytes& u48(std::integral auto value) noexcept { return number<6>(value); }
  Bytes& u64(std::integral auto value) noexcept { return number<8>(value); }

  Bytes& text(std::string_view value) noexcept { return text(value, value.size()); }
  Bytes& text(std::string_view value, std::size_t width, char padding = ' ') noexcept {
    std::fill_n(bytes_.data() + size_, width, padding);
    value.copy(bytes_.data() + size_, width);
    size_ += width;
    return *this;
  }
  Bytes& zeros(std::size_t width) noexcept { return text("", width, '\0'); }
  Bytes& zeros_up_to(std::size_t offset) noexcept { return zeros(offset - size_); }

  [[nodiscard]] std::string_view view() const noexcept { return {bytes_.data(), size_}; }

 private:
  template <std::size_t width>
  Bytes& number(std::integral auto value) noexcept {
    const auto bits = static_cast<std::uint64_t>(+value);
    char* const field = &bytes_[size_];
    size_ += width;
    for (std::size_t byte = 0; byte < width; ++byte) {
      field[order == std::endian::little ? byte : width - 1 - byte] =
          static_cast<char>(bits >> (8 * byte));
    }
    return *this;
  }

  std::array<char, capacity> bytes_{};
  std::size_t size_ = 0;
};

using BigEndian = Bytes<std::endian::big>;
using LittleEndian = Bytes<std::endian::little>;

}  // namespace tapeline::market
