#pragma once

// Where the messages of a day file lie. Each follows a prefix that holds its length, or that holds
// 0 and leaves the length to its type. There is no checksum, so damage shows only as bytes that do
// not chain into messages.
//
// `ended` says that no more bytes will come. No answer depends on how many have come so far.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/input/file_format.hpp"

namespace tapeline::feeds::itch {

inline constexpr std::size_t prefix_size = 2;

/// What lies where a message was due.
struct Piece {
  enum class Kind : std::uint8_t { message, end_of_session, cut_off, damage, needs_more };

  Kind kind;
  std::size_t size = 0;  ///< Of a message with its prefix, or of the zeros that end a session.
};

/// For bytes that do not begin with a whole message framed like those before it.
[[nodiscard]] Piece examine(std::string_view bytes, bool ended) noexcept;

/// Whether reading may resume here after damage. The test is strict, since a false start could
/// make up a trade.
[[nodiscard]] Likeness resumes_at(std::string_view bytes, bool ended) noexcept;

/// Whether the first message is of ITCH 5.2 or TotalView Plus.
[[nodiscard]] Likeness recognise_night_file(std::string_view head, bool ended) noexcept;

/// A night file passes too, so that it can be refused by name.
[[nodiscard]] Likeness recognise_day_file(std::string_view head, bool ended) noexcept;

}  // namespace tapeline::feeds::itch
