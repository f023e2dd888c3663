#pragma once

// Columns are laid out as Apache Arrow's are, so dataframes cross in both directions uncopied.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tapeline {

/// How a column's values are stored, and so how they compare.
enum class Storage : std::uint8_t {
  bits,
  signed_integer,    ///< Times and decimals too. Of 1, 2, 4, 8, 16 or 32 bytes.
  unsigned_integer,  ///< Of 1, 2, 4 or 8 bytes.
  floating,          ///< Of 2, 4 or 8 bytes. NaN comes after every number.
  bytes,             ///< Of any one width.
  text,              ///< Signed offsets, of 4 or 8 bytes, into one buffer. It compares as bytes.
  text_views,        ///< A TextView for each value.
};

struct ColumnType {
  std::string name;  ///< Such as "int64" or "timestamp[ns]". Messages show it.
  Storage storage = Storage::signed_integer;
  std::size_t width = 8;  ///< In bytes: of a value, an offset or a view. 0 for bits.

  friend bool operator==(const ColumnType&, const ColumnType&) = default;
};

/// Text of up to 12 bytes is held in the three words after its size.
struct TextView {
  static constexpr std::uint32_t max_inline = 12;

  std::uint32_t size;
  std::uint32_t prefix;
  std::uint32_t buffer;
  std::uint32_t offset;
};

/// A view of some rows of one column. Its bytes never change, and last as long as `owner`.
struct Column {
  const void* values = nullptr;            ///< Or the offsets or views of text.
  const std::uint8_t* validity = nullptr;  ///< A bit that is clear for each null, if there is any.
  std::size_t first = 0;                   ///< Where its rows start in those two.
  std::vector<std::string_view> text{};    ///< What the offsets or views point into.
  std::shared_ptr<const void> owner{};

  [[nodiscard]] bool is_null(std::size_t row) const noexcept {
    return validity != nullptr && !bit_of(validity, first + row);
  }
  /// `T` has the column's width, or is bool for bits.
  template <class T>
  [[nodiscard]] T value(std::size_t row) const noexcept {
    if constexpr (std::same_as<T, bool>) {
      return bit_of(static_cast<const std::uint8_t*>(values), first + row);
    } else {
      T result;
      std::memcpy(&result, address(row, sizeof(T)), sizeof(T));
      return result;
    }
  }
  /// The bytes of a value that is not null, in a column of any storage but bits.
  [[nodiscard]] std::string_view bytes(const ColumnType& type, std::size_t row) const noexcept;

  [[nodiscard]] const char* address(std::size_t row, std::size_t width) const noexcept {
    return static_cast<const char*>(values) + (first + row) * width;
  }

 private:
  static bool bit_of(const std::uint8_t* bits, std::size_t index) noexcept {
    return ((unsigned{bits[index / 8]} >> (index % 8)) & 1U) != 0;
  }
};

template <class T>
concept CellValue = std::same_as<T, std::string> || (std::is_arithmetic_v<T> && sizeof(T) <= 8);

/// The type of a column of T.
template <CellValue T>
[[nodiscard]] ColumnType column_type() {
  const std::string bits = std::to_string(8 * sizeof(T));
  if constexpr (std::same_as<T, std::string>) {
    return {"string", Storage::text, sizeof(std::int64_t)};
  } else if constexpr (std::same_as<T, bool>) {
    return {"bool", Storage::bits, 0};
  } else if constexpr (std::floating_point<T>) {
    return {"float" + bits, Storage::floating, sizeof(T)};
  } else if constexpr (std::is_signed_v<T>) {
    return {"int" + bits, Storage::signed_integer, sizeof(T)};
  } else {
    return {"uint" + bits, Storage::unsigned_integer, sizeof(T)};
  }
}

}  // namespace tapeline
