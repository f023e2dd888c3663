// GLIMPSE 5.0, which gives snapshots of ITCH: the client, and a server for rehearsals.

#include <fmt/core.h>

#include "feeds/venues/itch/day.hpp"
#include "feeds/venues/itch/image.hpp"
#include "feeds/venues/itch/night_messages.hpp"
#include "feeds/venues/itch/venue.hpp"
#include "feeds/venues/nasdaq/soup_bin_tcp.hpp"

namespace tapeline::feeds {
namespace itch {
namespace {

namespace soup = nasdaq::soup;

Snapshot fetch_glimpse(Connection& server, const ServiceRequest& /*request*/, const Login& login) {
  if (soup::log_in(server, login, 1) != 1) {
    throw ServiceFault::sent("a snapshot without its start");
  }
  Snapshot snapshot;
  std::string_view message = soup::next_message(server);
  for (; !message.starts_with('G'); message = soup::next_message(server)) {
    if (is_of_night_feed(message)) {
      throw ServiceFault(
          "it sent a snapshot of ITCH 5.2 or TotalView Plus, and only those of ITCH 5.0 can be "
          "read. Remove snapshot=, and give recover= with start=first.",
          /*is_final=*/true);
    }
    // A type that is new may be passed over, but an order that cannot be read would be missed.
    if (message.empty() || message.size() < nasdaq::itch_lengths[message[0]]) {
      throw ServiceFault::sent("a message that is too short for its type");
    }
    if (std::string_view("ECXDUPQB").find(message[0]) != std::string_view::npos) {
      throw ServiceFault::sent("the messages of a live feed, and not a snapshot");
    }
    snapshot.add(message);
  }
  const std::uint64_t next = soup::number_in(message.substr(1, soup::number_width)).value_or(0);
  if (next == 0 || message.size() <= soup::number_width) {
    throw ServiceFault::sent("a snapshot that ends with no sequence number");
  }
  snapshot.oldest_next = snapshot.newest_next = next;
  try {
    server.send(soup::frame_of('O'));
  } catch (const ServiceFault&) {
    return snapshot;  // A server may close first.
  }
  return snapshot;
}

// It takes any login, and serves the latest session.
std::size_t serve_glimpse(std::string_view bytes, Caller& caller) {
  const std::string_view frame = soup::client_frame_in(bytes);
  if (frame.empty()) {
    return 0;
  }
  caller.is_dismissed = frame[2] == 'O';
  if (frame[2] == 'L') {
    const ServedStream& stream = *caller.streams.back();
    std::string answer = soup::acceptance_of({stream.session.data(), stream.session.size()}, 1);
    for (const std::string& message : stream.image->messages()) {
      answer += soup::frame_of('S', message);
    }
    answer += soup::frame_of('S', fmt::format("G{:>20}", stream.image_next));
    caller.is_answered = caller.send(answer);
  }
  return frame.size();
}

}  // namespace
}  // namespace itch

const SnapshotService glimpse{.fetch = itch::fetch_glimpse,
                              .login = nasdaq::soup::login_fields,
                              .make_image = itch::make_image,
                              .serve = itch::serve_glimpse};

}  // namespace tapeline::feeds
