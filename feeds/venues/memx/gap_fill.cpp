// MEMX's gap fill: the client, and a server for rehearsals.

#include <algorithm>
#include <limits>

#include "feeds/io/bytes/append.hpp"
#include "feeds/venues/memx/memx_tcp.hpp"
#include "feeds/venues/memx/session_id.hpp"
#include "feeds/venues/memx/venue.hpp"

namespace tapeline::feeds {
namespace memx {
namespace {

/// Gathers replayed messages into packets of the usual size, which the live path has room for.
class Packer {
 public:
  Packer(const MessageRange& range, const ReplayService::TakePacket& take)
      : frame_{.session = range.session, .sequence = range.first}, take_(&take) {}

  void add(std::string_view message) {
    constexpr std::size_t usual_payload = 1380;
    if (size_ + 2 + message.size() > usual_payload) {
      flush();
    }
    messages_.emplace_back(message);
    size_ += 2 + message.size();
  }

  void flush() {
    if (!messages_.empty()) {
      frame_.messages.assign(messages_.begin(), messages_.end());
      (*take_)(memx_udp.join(frame_));
      frame_.sequence += messages_.size();
      messages_.clear();
      size_ = 0;
    }
  }

 private:
  Frame frame_;
  const ReplayService::TakePacket* take_;
  std::vector<std::string> messages_;
  std::size_t size_ = 0;
};

/// Returns how many messages came, which may be only the first of the range.
std::uint32_t fetch_start_of(Connection& server, const MessageRange& range,
                             const ReplayService::TakePacket& take) {
  const std::uint64_t asked =
      std::min<std::uint64_t>(range.count, std::numeric_limits<std::int32_t>::max());
  std::string request(id_of(range.session));
  wire::append_big<std::uint64_t>(request, range.first);
  wire::append_big<std::uint32_t>(request, asked);
  const tcp::Replay replay = tcp::ask(server, tcp::Type::replay, request);
  // The messages have no numbers of their own, so this is all that places them.
  if (replay.first != range.first || replay.count > asked) {
    throw ServiceFault::sent("other messages than it was asked for");
  }
  Packer packer(range, take);
  std::uint32_t count = 0;
  while (const std::optional<std::string_view> message = tcp::next_message(server)) {
    if (++count > replay.count) {
      throw ServiceFault::sent("more messages than it announced");
    }
    packer.add(*message);
  }
  if (count == 0) {
    throw ServiceFault::sent("none of the messages that it was asked for");
  }
  packer.flush();
  return count;
}

void fetch_gap(Connection& server, const MessageRange& range, const Login& login,
               const ReplayService::TakePacket& take) {
  tcp::log_in(server, login, tcp::Mode::gap_fill, range.session);
  for (MessageRange rest = range; rest.count > 0;) {
    const std::uint32_t count = fetch_start_of(server, rest, take);
    rest.first += count;
    rest.count -= count;
  }
}

std::string replay_gap(ServedStream& stream, std::string_view terms) {
  constexpr std::uint32_t most_in_a_replay = 10'000;
  const auto first = wire::big<std::uint64_t>(terms, 0);
  const std::size_t count = std::min(wire::big<std::uint32_t>(terms, 8), most_in_a_replay);
  std::vector<std::string> messages;
  while (messages.size() < count) {
    const auto more = stream.read(first + messages.size(), count - messages.size(), 1U << 16U);
    if (more.empty()) {
      break;
    }
    messages.insert(messages.end(), more.begin(), more.end());
  }
  return messages.empty() ? "" : tcp::replay_of(first, messages);
}

std::size_t serve_gap(std::string_view bytes, Caller& caller) {
  return tcp::serve(bytes, caller, tcp::Mode::gap_fill, replay_gap);
}

}  // namespace
}  // namespace memx

const ReplayService memx_gap_fill{
    .fetch = memx::fetch_gap, .login = memx::tcp::login_fields, .serve = memx::serve_gap};

}  // namespace tapeline::feeds
