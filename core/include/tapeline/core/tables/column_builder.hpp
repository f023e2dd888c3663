#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <tapeline/core/tables/column.hpp>

namespace tapeline {

/// Makes a column a value at a time. `T` is std::string, or any type whose bytes are the values'.
template <class T, std::signed_integral Offset = std::int64_t>
class ColumnBuilder {
  static constexpr bool is_text = std::same_as<T, std::string>;
  static constexpr bool is_bits = std::same_as<T, bool>;

 public:
  using Value = std::conditional_t<is_text, std::string_view, T>;

  explicit ColumnBuilder(std::size_t expected_rows = 0) {
    parts_.values.reserve(is_bits ? 0 : expected_rows + 1);
    if constexpr (is_text) {
      parts_.values.push_back(0);
    }
  }

  void add(Value value) {
    if constexpr (is_text) {
      parts_.text.append(value);
      parts_.values.push_back(static_cast<Offset>(parts_.text.size()));
    } else if constexpr (is_bits) {
      parts_.values.resize(rows_ / 8 + 1);
      parts_.values.back() |= static_cast<std::uint8_t>(unsigned{value} << (rows_ % 8));
    } else {
      parts_.values.push_back(value);
    }
    ++rows_;
  }
  void add_null() {
    parts_.validity.resize(rows_ / 8 + 1, all_valid);
    parts_.validity.back() &= static_cast<std::uint8_t>(~(1U << (rows_ % 8)));
    add({});
  }
  void add_if(bool is_known, Value value) { is_known ? add(value) : add_null(); }

  /// It must stay within what an Offset holds.
  [[nodiscard]] std::size_t text_size() const noexcept { return parts_.text.size(); }

  [[nodiscard]] Column finish() && {
    const bool has_nulls = !parts_.validity.empty();
    parts_.validity.resize(has_nulls ? (rows_ + 7) / 8 : 0, all_valid);
    const auto kept = std::make_shared<const Parts>(std::move(parts_));
    Column column{kept->values.data(), has_nulls ? kept->validity.data() : nullptr, 0, {}, kept};
    if constexpr (is_text) {
      column.text = {kept->text};
    }
    return column;
  }

 private:
  static constexpr std::uint8_t all_valid = 0xff;

  struct Parts {
    std::vector<std::conditional_t<is_text, Offset, std::conditional_t<is_bits, std::uint8_t, T>>>
        values;
    std::vector<std::uint8_t> validity;
    std::string text;
  };

  Parts parts_;
  std::size_t rows_ = 0;
};

}  // namespace tapeline
