#pragma once

// The fields of a binary message that is being written.

#include <bit>
#include <concepts>
#include <string>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::wire {

/// Each takes the low bytes of `value`, as many as a T has.
template <std::integral T>
void append_little(std::string& out, std::integral auto value) {
  out.resize(out.size() + sizeof(T));
  put_little(&out[out.size() - sizeof(T)], static_cast<T>(value));
}
template <std::integral T>
void append_big(std::string& out, std::integral auto value) {
  out.resize(out.size() + sizeof(T));
  put_big(&out[out.size() - sizeof(T)], static_cast<T>(value));
}

/// Text that is cut or padded on the right to `width`.
inline void append_padded(std::string& out, std::string_view text, std::size_t width, char pad) {
  text = text.substr(0, width);
  out.append(text).append(width - text.size(), pad);
}

}  // namespace tapeline::feeds::wire
