#pragma once

#include <concepts>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace tapeline::detail {

template <class V>
concept Text = std::convertible_to<const V&, std::string_view>;

/// A fixed array of characters need not end in a null.
template <Text V>
[[nodiscard]] std::string_view text_of(const V& value) noexcept {
  if constexpr (std::is_array_v<V>) {
    return {&value[0], ::strnlen(&value[0], std::extent_v<V>)};
  } else {
    return value;
  }
}

}  // namespace tapeline::detail
