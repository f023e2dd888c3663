#pragma once

// What the messages in CTA's blocks share.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::sip {

inline constexpr std::size_t cta_header_size = 26;

/// From seconds and nanoseconds. It is negative if those make up a whole second.
[[nodiscard]] inline std::int64_t cta_time_at(std::string_view bytes, std::size_t offset) noexcept {
  constexpr std::int64_t second = 1'000'000'000;
  const std::int64_t nanoseconds = wire::big<std::uint32_t>(bytes, offset + 4);
  return nanoseconds < second ? (wire::big<std::uint32_t>(bytes, offset) * second) + nanoseconds
                              : -1;
}

/// Version 0 numbers its blocks and not their messages, so there all the messages of a block are
/// one of the frame. This gives the first of them.
[[nodiscard]] inline std::string_view first_cta_message(std::string_view messages) noexcept {
  const std::size_t size =
      messages.size() < cta_header_size ? 0 : wire::big<std::uint16_t>(messages, 0);
  return size < cta_header_size ? messages : messages.substr(0, size);
}

[[nodiscard]] inline bool is_cta_end_of_day(std::string_view message) noexcept {
  return message.size() == cta_header_size && message.substr(2, 2) == "CZ";
}

/// Empty if the message has none.
[[nodiscard]] std::string_view cts_symbol_in(std::string_view message) noexcept;

}  // namespace tapeline::feeds::sip
