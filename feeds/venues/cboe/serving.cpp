// Answers as Cboe's gap request proxy and spin server do, for rehearsals.

#include <algorithm>

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/venues/cboe/services.hpp"
#include "feeds/venues/cboe/unit_header.hpp"

namespace tapeline::feeds::cboe {
namespace {

/// Returns the status of its response.
char retransmit(Message request, Caller& caller) {
  constexpr std::size_t room_in_packet = 1400;
  const auto unit = static_cast<std::uint8_t>(request.bytes()[2]);
  const auto found = std::ranges::find_if(caller.streams, [unit](const ServedStream* stream) {
    return stream->image == nullptr && channel_of(stream->session) == unit;
  });
  const std::uint64_t first = request.u32(3);
  const std::uint64_t end = first + wire::little<std::uint16_t>(request.bytes(), 7);
  if (found == caller.streams.end() || end - first > most_per_request) {
    return found == caller.streams.end() ? 'I' : 'C';
  }
  std::uint64_t next = first;
  while (next < end) {
    const auto messages = (*found)->read(next, end - next, room_in_packet);
    if (messages.empty()) {
      break;
    }
    (*found)->send_to_group(block_of(unit, next, messages));
    next += messages.size();
  }
  caller.is_answered = next > first;
  return next > first ? 'A' : 'O';
}

// It keeps only the present image, so that is the one it gives, and its response says so.
std::string spin_of(const ServedStream& stream) {
  const std::vector<std::string> messages = stream.image->messages();
  const std::uint64_t last = stream.image_next - 1;
  std::string body;
  wire::append_little<std::uint32_t>(body, on_the_wire(last));
  wire::append_little<std::uint32_t>(body,
                                     std::ranges::count_if(messages, [](std::string_view one) {
                                       return Message(one).action() == Action::add;
                                     }));
  std::string answer = tcp_block_of(message_of(Type::spin_response, body + 'A'));
  for (const std::string& message : messages) {
    answer += tcp_block_of(message);
  }
  return answer + tcp_block_of(numbered(Type::spin_finished, last));
}

}  // namespace

// It speaks only when spoken to, so a client's heartbeats stand in for the server's own clock.
std::size_t serve(std::string_view bytes, Caller& caller) {
  const std::string_view block = first_block_in(bytes);
  std::vector<std::string_view> requests;
  if (!split_block(block, requests).empty()) {
    return 0;
  }
  const auto imaged = std::ranges::find_if(caller.streams, &ServedStream::image);
  const ServedStream* const spun = imaged != caller.streams.end() ? *imaged : nullptr;
  const std::string heartbeat =
      tcp_block_of(spun != nullptr ? numbered(Type::image_available, spun->image_next - 1) : "");
  if (requests.empty()) {
    caller.send(heartbeat);
  }
  for (const std::string_view one : requests) {
    if (const Message request(one); request.type() == Type::login) {
      caller.send(tcp_block_of(message_of(Type::login_response, "A")) + heartbeat);
    } else if (request.type() == Type::gap_request && one.size() >= 9) {
      const char status = retransmit(request, caller);
      caller.send(
          tcp_block_of(message_of(Type::gap_response, std::string(one.substr(2, 7)) + status)));
    } else if (request.type() == Type::spin_request && spun != nullptr) {
      caller.is_answered = caller.send(spin_of(*spun));
    }
  }
  return block.size();
}

}  // namespace tapeline::feeds::cboe
