// MoldUDP64's re-request service.

#include <algorithm>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/wire/transports/mold_request.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t largest_reply = 1472;  // It fills an Ethernet frame.

std::string_view write_mold_request(const MessageRange& range, ReplayService::Room& room) {
  const MoldRequest request{range.session, range.first, static_cast<std::uint16_t>(range.count)};
  std::ranges::copy(request.bytes(), room.begin());
  return {room.data(), MoldRequest::size};
}

std::size_t serve_mold_request(std::string_view bytes, Caller& caller) {
  const std::optional<MoldRequest> request =
      caller.is_tcp ? std::nullopt : MoldRequest::read(bytes);
  if (!request) {
    return 0;
  }
  const auto stream = std::ranges::find(caller.streams, request->session, &ServedStream::session);
  if (stream == caller.streams.end()) {
    return bytes.size();
  }
  const std::span<const std::string_view> messages =
      (*stream)->read(request->first, request->count, largest_reply - MoldRequest::size);
  const Frame reply{.session = request->session,
                    .sequence = request->first,
                    .messages = {messages.begin(), messages.end()}};
  caller.is_answered = !messages.empty() && caller.send(mold_udp64.join(reply));
  return bytes.size();
}

}  // namespace

const ReplayService mold_replay{.write_request = write_mold_request, .serve = serve_mold_request};

}  // namespace tapeline::feeds
