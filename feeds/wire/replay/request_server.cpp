#include "feeds/wire/replay/request_server.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "feeds/wire/lines/held_packets.hpp"
#include "feeds/wire/transports/mold_request.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t largest_reply = 1472;  // It fills an Ethernet frame.
constexpr std::size_t most_sessions = 64;
constexpr std::size_t most_at_once = 64;

}  // namespace

RequestServer::RequestServer(const Address& address, std::string temp_dir)
    : socket_({address}), temp_dir_(std::move(temp_dir)) {
  socket_.listen();
}

void RequestServer::keep(const Frame& frame, const Address& line) {
  if (frame.messages.empty() || frame.sequence == 0 || !can_be_counted(frame) ||
      (logs_.size() == most_sessions && !logs_.contains(frame.session))) {
    return;
  }
  if (!logs_.try_emplace(frame.session, temp_dir_)
           .first->second.add(frame.sequence, frame.messages)) {
    throw FeedError(
        fmt::format("<<recover>> {}: {} has other messages under the same session and numbers as "
                    "another address, so requests would be answered wrongly. Give each channel a "
                    "server of its own, as <<recover>> FROM=HOST:PORT for each of its lines.",
                    socket_.address().text(), line.text()));
  }
}

std::size_t RequestServer::serve() {
  std::size_t count = 0;
  for (; count < most_at_once; ++count) {
    std::array<char, MoldRequest::size + 1> bytes{};
    SocketAddress client;
    const ssize_t size = ::recvfrom(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT,
                                    client.get(), &client.size);
    if (size < 0) {
      break;
    }
    std::optional<MoldRequest> request =
        MoldRequest::read({bytes.data(), static_cast<std::size_t>(size)});
    const auto log = request ? logs_.find(request->session) : logs_.end();
    if (log == logs_.end()) {
      continue;
    }
    reply_.resize(MoldRequest::size);
    request->count = log->second.read(request->first, request->count, largest_reply, reply_);
    if (request->count > 0) {
      std::ranges::copy(request->bytes(), reply_.begin());
      ::sendto(socket_.get(), reply_.data(), reply_.size(), MSG_DONTWAIT, client.get(),
               client.size);
      ++answered_;
    }
  }
  return count;
}

}  // namespace tapeline::feeds
