#pragma once

// The Sequenced Unit Header, which frames the feed's datagrams and the blocks of its TCP services.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tapeline::feeds::cboe {

inline constexpr std::size_t header_size = 8;
inline constexpr std::uint64_t highest_sequence = 0xffff'ffff;

/// The number that the feed gives a message which we have counted past a wrap.
[[nodiscard]] constexpr std::uint32_t on_the_wire(std::uint64_t sequence) noexcept {
  return static_cast<std::uint32_t>(sequence == 0 ? 0 : 1 + ((sequence - 1) % highest_sequence));
}

/// Fills `messages`, and returns what is wrong with the block as a literal clause, or nothing.
[[nodiscard]] std::string_view split_block(std::string_view block,
                                           std::vector<std::string_view>& messages);
[[nodiscard]] std::string block_of(std::uint8_t unit, std::uint64_t sequence,
                                   std::span<const std::string_view> messages);

}  // namespace tapeline::feeds::cboe
