#include "feeds/venues/memx/memx_tcp.hpp"

#include <algorithm>

#include "feeds/io/bytes/append.hpp"
#include "feeds/venues/memx/session_id.hpp"

namespace tapeline::feeds::memx::tcp {
namespace {

constexpr std::size_t frame_header_size = 3;
constexpr std::size_t range_size = 12;  // A first number and a count.

struct Received {
  Type type;
  std::string_view body;

  /// Returns the body. Throws ServiceFault unless the frame is the one that is due.
  [[nodiscard]] std::string_view as(Type due, std::size_t least_size) const {
    if (type != due || body.size() < least_size) {
      throw ServiceFault::sent("something other than the MEMX-TCP frame that was due");
    }
    return body;
  }
};

/// Heartbeats are passed over.
Received next_frame(Connection& server) {
  for (;;) {
    const std::string_view header = server.read(frame_header_size);
    const auto type = static_cast<Type>(header[0]);
    // The length of another protocol's frame would only be waited for in vain.
    if (type > Type::data) {
      throw ServiceFault::sent("something other than MEMX-TCP frames");
    }
    const std::string_view body = server.read(wire::big<std::uint16_t>(header, 1));
    if (type == Type::session_ended) {
      throw ServiceFault("it ended its session before the answer was whole. Check its hours.");
    }
    if (type != Type::heartbeat) {
      server.renew();
      return {type, body};
    }
  }
}

ServiceFault wrong_mode() {
  return ServiceFault(
      "it is another of the venue's services. Give recover= the address of the gap fill server, "
      "and snapshot= that of the snapshot server, and restart.",
      /*is_final=*/true);
}

ServiceFault wrong_session() {
  return ServiceFault("it serves another session. Give the address of this feed's own server.");
}

ServiceFault refusal_of_replay(char code) {
  switch (code) {
    case 'S':
      return ServiceFault(
          "it does not have the messages that it was asked for. Check that it serves this feed, or "
          "raise <<gap-wait>>.");
    case 'P':
      return wrong_session();
    case 'R':
    case 'A':
      return wrong_mode();
    default:
      return ServiceFault("it refused the request. Check that it serves this feed.");
  }
}

// Several venues' services may share an address, so a frame must be exactly what its type says.
bool is_request(Type type, std::size_t size) noexcept {
  switch (type) {
    case Type::heartbeat:
      return size == 0;
    case Type::login:
      return size > 0 && size <= 256;
    case Type::replay:
      return size == session_id_size + range_size;
    case Type::replay_all:
      return size == session_id_size;
    default:
      return false;
  }
}

std::string answer_to(Type type, std::string_view body, Caller& caller, Mode mode, Answer answer) {
  if (type == Type::login) {
    return frame_of(Type::login_accepted, std::string{static_cast<char>(mode)}) +
           frame_of(Type::session_started, id_of(caller.streams.back()->session));
  }
  if (type != (mode == Mode::gap_fill ? Type::replay : Type::replay_all)) {
    return frame_of(Type::replay_rejected, type == Type::replay ? "R" : "A");
  }
  const auto found = std::ranges::find_if(caller.streams, [body](const ServedStream* stream) {
    return body.starts_with(id_of(stream->session));
  });
  if (found == caller.streams.end()) {
    return frame_of(Type::replay_rejected, "P");
  }
  std::string frames = answer(**found, body.substr(session_id_size));
  caller.is_answered = !frames.empty();
  return caller.is_answered ? std::move(frames) : frame_of(Type::replay_rejected, "S");
}

}  // namespace

std::string frame_of(Type type, std::string_view body) {
  std::string frame{static_cast<char>(type)};
  wire::append_big<std::uint16_t>(frame, body.size());
  return frame.append(body);
}

void log_in(Connection& server, const Login& login, Mode mode, const Frame::Session& session) {
  server.send(frame_of(Type::login, 'P' + login.at("user") + ':' + login.at("password")));
  const Received verdict = next_frame(server);
  if (verdict.type == Type::login_rejected) {
    throw ServiceFault(
        "it refused the login. Correct user= and password= in the login file, and restart.",
        /*is_final=*/true);
  }
  if (verdict.as(Type::login_accepted, 1)[0] != static_cast<char>(mode)) {
    throw wrong_mode();
  }
  server.keep_alive(frame_of(Type::heartbeat));
  if (!next_frame(server).as(Type::session_started, session_id_size).starts_with(id_of(session))) {
    throw wrong_session();
  }
}

Replay ask(Connection& server, Type request, std::string_view body) {
  server.send(frame_of(request, body));
  const Received start = next_frame(server);
  if (start.type == Type::replay_rejected) {
    throw refusal_of_replay(start.as(Type::replay_rejected, 1)[0]);
  }
  const std::string_view range = start.as(Type::replay_begins, range_size);
  return {wire::big<std::uint64_t>(range, 0), wire::big<std::uint32_t>(range, 8)};
}

std::optional<std::string_view> next_message(Connection& server) {
  const Received frame = next_frame(server);
  return frame.type == Type::replay_complete ? std::nullopt
                                             : std::optional(frame.as(Type::data, 0));
}

std::size_t serve(std::string_view bytes, Caller& caller, Mode mode, Answer answer) {
  if (!caller.is_tcp || bytes.size() < frame_header_size) {
    return 0;
  }
  const auto type = static_cast<Type>(bytes[0]);
  const std::size_t size = wire::big<std::uint16_t>(bytes, 1);
  if (!is_request(type, size) || bytes.size() < frame_header_size + size) {
    return 0;
  }
  if (type != Type::heartbeat) {
    caller.is_dismissed =
        !caller.send(answer_to(type, bytes.substr(frame_header_size, size), caller, mode, answer));
  }
  return frame_header_size + size;
}

std::string replay_of(std::uint64_t first, std::span<const std::string> messages) {
  std::string range;
  wire::append_big<std::uint64_t>(range, first);
  wire::append_big<std::uint32_t>(range, messages.size());
  std::string frames = frame_of(Type::replay_begins, range);
  for (const std::string& message : messages) {
    frames += frame_of(Type::data, message);
  }
  return frames + frame_of(Type::replay_complete, std::string_view(range).substr(8));
}

}  // namespace tapeline::feeds::memx::tcp
