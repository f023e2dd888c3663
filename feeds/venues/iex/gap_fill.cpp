// IEX's gap fill, by UDP or TCP: the client, and a server for rehearsals.

#include <algorithm>

#include <fmt/core.h>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/venues/iex/packets.hpp"
#include "feeds/venues/iex/venue.hpp"

namespace tapeline::feeds {
namespace iex {
namespace {

constexpr std::string_view by_sequence = "\1\1";  // A request's version and kind.
constexpr std::size_t request_header_size = 16;
constexpr std::size_t range_size = 16;
constexpr std::uint64_t most_by_udp = 1000;
constexpr std::size_t usual_payload = 1400;

std::string_view write_gap_request(const MessageRange& range, ReplayService::Room& room) {
  char* at = std::ranges::copy(by_sequence, room.data()).out;
  at = std::copy_n(range.session.data(), session_name_size, at);
  at = wire::put_little(at, std::uint32_t{1});
  wire::put_little(wire::put_little(at, range.first), range.first + range.count - 1);
  return {room.data(), request_header_size + range_size};
}

// A packet by TCP may be larger than any datagram, and the live path keeps room for usual ones.
void give_as_datagrams(const Frame& frame, const ReplayService::TakePacket& take) {
  std::uint64_t first = frame.sequence;
  for (std::span rest(frame.messages); !rest.empty();) {
    std::size_t count = 1;
    for (std::size_t size = 2 + rest[0].size();
         count < rest.size() && size + 2 + rest[count].size() <= usual_payload; ++count) {
      size += 2 + rest[count].size();
    }
    take(packet_of(frame.session, first, frame.sent.value_or(0), rest.first(count)));
    rest = rest.subspan(count);
    first += count;
  }
}

void fetch_gap(Connection& server, const MessageRange& range, const Login& /*login*/,
               const ReplayService::TakePacket& take) {
  ReplayService::Room room{};
  server.send(write_gap_request(range, room));
  Frame frame;
  for (std::uint64_t next = range.first; next < range.first + range.count;) {
    std::string packet(server.read(packet_header_size));
    packet.append(server.read(wire::little<std::uint16_t>(packet, 12)));
    if (const std::string_view fault = iex_transport.split(packet, frame); !fault.empty()) {
      throw ServiceFault::sent(fmt::format("a packet that cannot be read, as {}", fault));
    }
    if (frame.session != range.session) {
      throw ServiceFault::sent("a packet of another feed or session");
    }
    if (const std::uint64_t end = frame.sequence + frame.messages.size();
        end > next && !frame.messages.empty()) {
      packet.size() <= packet_header_size + usual_payload ? take(packet)
                                                          : give_as_datagrams(frame, take);
      next = end;
      server.renew();
    }
  }
}

/// Empty if they do not rise, or ask for too much.
std::optional<std::vector<Gap>> ranges_in(std::string_view bytes, bool is_tcp) {
  std::vector<Gap> ranges;
  std::uint64_t asked = 0;
  for (; !bytes.empty(); bytes.remove_prefix(range_size)) {
    const Gap range{wire::little<std::uint64_t>(bytes, 0), wire::little<std::uint64_t>(bytes, 8)};
    if (range.first <= (ranges.empty() ? 0 : ranges.back().last) || range.last < range.first) {
      return std::nullopt;
    }
    asked += range.last - range.first + 1;
    ranges.push_back(range);
  }
  return is_tcp || asked <= most_by_udp ? std::optional(ranges) : std::nullopt;
}

void send_gap(ServedStream& stream, const Gap& range, Caller& caller) {
  for (std::uint64_t first = range.first; first <= range.last;) {
    const auto messages = stream.read(first, range.last - first + 1, usual_payload);
    if (messages.empty() || !caller.send(packet_of(stream.session, first, stream.sent, messages))) {
      return;
    }
    caller.is_answered = true;
    first += messages.size();
  }
}

std::size_t serve_gap(std::string_view bytes, Caller& caller) {
  if (bytes.size() < request_header_size || !bytes.starts_with(by_sequence)) {
    return 0;
  }
  const std::size_t ranges_size = range_size * wire::little<std::uint32_t>(bytes, 12);
  if (bytes.size() < request_header_size + ranges_size) {
    return 0;
  }
  caller.is_dismissed = true;
  Frame::Session session{};
  bytes.copy(session.data(), session_name_size, by_sequence.size());
  const auto found = std::ranges::find(caller.streams, session, &ServedStream::session);
  const auto ranges = ranges_in(bytes.substr(request_header_size, ranges_size), caller.is_tcp);
  if (found != caller.streams.end() && ranges) {
    ServedStream& stream = **found;
    if (ranges->empty() && !caller.is_tcp) {
      caller.send(packet_of(session, stream.end, stream.sent, {}));
    }
    for (const Gap& range : *ranges) {
      send_gap(stream, range, caller);
    }
  }
  return request_header_size + ranges_size;
}

}  // namespace
}  // namespace iex

const ReplayService iex_gap_fill{
    .pace = {.most_per_request = iex::most_by_udp, .most_in_flight = 4},
    .write_request = iex::write_gap_request,
    .fetch = iex::fetch_gap,
    .serve = iex::serve_gap};

}  // namespace tapeline::feeds
