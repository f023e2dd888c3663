#pragma once

#include <cstddef>
#include <cstdint>

#include "feeds/wire/capture/layout.hpp"

namespace tapeline::feeds::pcapng {

/// Calls `visit(code, value)` for each option of a whole block, from byte `start` of it. False if
/// one runs past the block's end.
bool for_each_option(OrderedBytes block, std::size_t start, auto visit) {
  constexpr std::size_t option_header_size = 4;
  const std::size_t end = block.bytes.size() - trailer_size;
  while (start + option_header_size <= end) {
    const auto code = block.at<std::uint16_t>(start);
    const std::size_t size = block.at<std::uint16_t>(start + 2);
    if (code == end_of_options) {
      break;
    }
    start += option_header_size;
    if (size > end - start) {
      return false;
    }
    visit(code, OrderedBytes{block.bytes.substr(start, size), block.order});
    start += padded(size);
  }
  return true;
}

}  // namespace tapeline::feeds::pcapng
