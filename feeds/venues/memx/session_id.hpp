#pragma once

// MEMX names a session by eight opaque bytes, in its packets and to its TCP services.

#include <cstddef>
#include <string_view>

#include <tapeline/feeds/protocol.hpp>

namespace tapeline::feeds::memx {

inline constexpr std::size_t session_id_size = 8;

/// `bytes` begins with the id.
[[nodiscard]] inline Frame::Session session_named(std::string_view bytes) noexcept {
  Frame::Session session{};
  bytes.copy(session.data(), session_id_size);
  // An id may be 0, and a name of all nulls would mean that there is none.
  session[session_id_size] = 1;
  return session;
}

[[nodiscard]] inline std::string_view id_of(const Frame::Session& session) noexcept {
  return {session.data(), session_id_size};
}

}  // namespace tapeline::feeds::memx
