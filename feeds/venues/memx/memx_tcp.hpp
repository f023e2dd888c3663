#pragma once

// MEMX-TCP 1.2, on which both the gap fill and the snapshot service answer. A client logs in, asks
// for a replay, and is sent one message in each frame.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "feeds/io/input/recovery_service.hpp"

namespace tapeline::feeds::memx::tcp {

enum class Type : std::uint8_t {
  heartbeat = 0,
  login_accepted = 1,
  login_rejected = 2,
  session_started = 3,
  session_ended = 4,
  replay_begins = 5,
  replay_rejected = 6,
  replay_complete = 7,
  data = 11,
  login = 100,
  replay = 101,
  replay_all = 102,
};

/// A server has one, which it tells a client that logs in.
enum class Mode : char { gap_fill = 'R', snapshot = 'T' };

/// Joined by a colon, they fill at most the 255 bytes that a login may have.
inline constexpr std::array<LoginField, 2> login_fields{{{"user", 127}, {"password", 127}}};

[[nodiscard]] std::string frame_of(Type type, std::string_view body = {});

// For a client. Each throws ServiceFault.

/// Returns once the server has shown that it has this mode and session.
void log_in(Connection& server, const Login& login, Mode mode, const Frame::Session& session);

struct Replay {
  std::uint64_t first = 0;
  std::uint32_t count = 0;
};
/// Sends a request, and reads the start of its answer.
[[nodiscard]] Replay ask(Connection& server, Type request, std::string_view body);
/// Empty once the replay is complete. The message is valid until the next read.
[[nodiscard]] std::optional<std::string_view> next_message(Connection& server);

// For a server, which takes any login.

/// Gives the frames that answer a request, or none if it is out of range. `terms` is what follows
/// the session id in it.
using Answer = std::string (*)(ServedStream& stream, std::string_view terms);
/// A Serve, for a server of this mode.
[[nodiscard]] std::size_t serve(std::string_view bytes, Caller& caller, Mode mode, Answer answer);
[[nodiscard]] std::string replay_of(std::uint64_t first, std::span<const std::string> messages);

}  // namespace tapeline::feeds::memx::tcp
