#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {

/// Appends `count` messages, each of which follows a 16-bit length that does not count itself.
/// Returns what is wrong as a clause, or nothing if they fill `body` exactly.
template <std::endian Order>
[[nodiscard]] std::string_view split_blocks(std::string_view body, std::size_t count,
                                            std::vector<std::string_view>& messages) {
  for (; count > 0; --count) {
    if (body.size() < 2) {
      return "it holds fewer messages than its header counts";
    }
    const std::size_t length = wire::load<std::uint16_t>(&body.front(), Order);
    body.remove_prefix(2);
    if (length > body.size()) {
      return "a message runs past its end";
    }
    messages.emplace_back(body.data(), length);
    body.remove_prefix(length);
  }
  return body.empty() ? "" : "bytes follow its last message";
}

}  // namespace tapeline::feeds
