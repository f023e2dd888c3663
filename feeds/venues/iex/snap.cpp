// IEX's SNAP service for TOPS, DEEP and DEEP+: the client, and a server for rehearsals.

#include <algorithm>
#include <array>
#include <ranges>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/venues/iex/image.hpp"
#include "feeds/venues/iex/packets.hpp"
#include "feeds/venues/iex/venue.hpp"

namespace tapeline::feeds {
namespace iex {
namespace {

constexpr std::array<LoginField, 1> snap_login{{{"token", 40}}};
constexpr std::size_t snap_request_size = 59;
constexpr std::size_t number_frame_size = 11;  // The start and the end.
/// In a data frame, after its type: a packet's header and two lengths.
constexpr std::size_t before_message = packet_header_size + 4;

std::string snap_frame(char type, std::string_view body) {
  std::string frame;
  wire::append_little<std::uint16_t>(frame, 1 + body.size());
  return frame.append(1, type).append(body);
}

std::string number_frame(char type, std::uint64_t number) {
  std::string body;
  wire::append_little<std::uint64_t>(body, number);
  return snap_frame(type, body);
}

ServiceFault snap_refusal(char code) {
  switch (code) {
    case 'A':
      return ServiceFault("it refused the token. Correct token= in the login file, and restart.",
                          /*is_final=*/true);
    case 'C':
      return ServiceFault("it does not serve this channel. Give the feed's own SNAP server.",
                          /*is_final=*/true);
    case 'S':
      return ServiceFault("it does not know this session. Give the feed's own SNAP server.");
    case 'E':
      return ServiceFault("another request with this token is running. Give each handler its own.");
    case 'Q':
      return ServiceFault("the day's quota of snapshots is spent. Ask IEX for more, and restart.",
                          /*is_final=*/true);
    case 'R':
      return ServiceFault("it has no snapshot that is new enough yet.");
    default:
      return ServiceFault("it did not understand the request. Check that it is a SNAP server.");
  }
}

std::string_view message_in(std::string_view body, const Frame::Session& session) {
  if (body.size() <= before_message ||
      wire::little<std::uint16_t>(body, before_message - 2) != body.size() - before_message) {
    throw ServiceFault::sent("a data frame whose lengths disagree");
  }
  if (body.substr(2, session_name_size) != std::string_view(session.data(), session_name_size)) {
    throw ServiceFault::sent("a snapshot of another feed or session");
  }
  return body.substr(before_message);
}

Snapshot fetch_snap(Connection& server, const ServiceRequest& request, const Login& login) {
  std::string asked;
  wire::append_padded(asked, login.at("token"), snap_login[0].width, ' ');
  asked.append(&request.range.session[2], 8);
  wire::append_little<std::uint64_t>(asked, request.range.first - 1);
  server.send(snap_frame('r', asked));

  Snapshot snapshot;
  std::optional<std::uint64_t> promised;
  for (std::uint64_t size = 0;; server.renew()) {
    const std::string_view frame = server.read(wire::little<std::uint16_t>(server.read(2), 0));
    size += 2 + frame.size();
    const bool has_number = 2 + frame.size() >= number_frame_size;
    if (frame.starts_with('e') && frame.size() >= 2) {
      throw snap_refusal(frame[1]);
    }
    if (frame.starts_with('s') && has_number && !promised) {
      promised = wire::little<std::uint64_t>(frame, 1);
    } else if (frame.starts_with('d') && promised > size) {
      snapshot.add(message_in(frame.substr(1), request.range.session));
    } else if (frame.starts_with('x') && has_number && promised == size &&
               wire::little<std::int64_t>(frame, 1) >= 0) {
      snapshot.oldest_next = snapshot.newest_next = wire::little<std::uint64_t>(frame, 1) + 1;
      return snapshot;
    } else {
      throw ServiceFault::sent("frames that do not make up the snapshot that it announced");
    }
  }
}

std::string snap_of(const ServedStream& stream) {
  const std::uint64_t last = stream.image_next - 1;
  std::string frames;
  for (const std::string& message : stream.image->messages()) {
    std::string body = header_of(stream.session, message.size() + 4, 1, last, stream.sent);
    wire::append_little<std::uint16_t>(body, message.size() + 2);
    wire::append_little<std::uint16_t>(body, message.size());
    frames += snap_frame('d', body + message);
  }
  return number_frame('s', frames.size() + (2 * number_frame_size)) + frames +
         number_frame('x', last);
}

// It takes any token.
std::size_t serve_snap(std::string_view bytes, Caller& caller) {
  if (bytes.size() < snap_request_size || bytes[2] != 'r' ||
      wire::little<std::uint16_t>(bytes, 0) != snap_request_size - 2) {
    return 0;
  }
  const auto found = std::ranges::find_if(caller.streams, [bytes](const ServedStream* stream) {
    return std::string_view(&stream->session[2], 8) == bytes.substr(43, 8);
  });
  if (found == caller.streams.end()) {
    caller.send(snap_frame('e', "S"));
  } else if (wire::little<std::uint64_t>(bytes, 51) >= (*found)->image_next) {
    caller.send(snap_frame('e', "R"));
  } else {
    caller.is_answered = caller.send(snap_of(**found));
  }
  return snap_request_size;
}

}  // namespace
}  // namespace iex

const SnapshotService iex_snap{.fetch = iex::fetch_snap,
                               .login = iex::snap_login,
                               .most_a_day = 1000,
                               .make_image = iex::make_image,
                               .serve = iex::serve_snap};

}  // namespace tapeline::feeds
