#include "feeds/wire/recovery/refresh_group.hpp"

namespace tapeline::feeds {

RefreshGroup::RefreshGroup(const ColdThread& thread, DatagramReceiver& group,
                           const SharedSession& session, const ServiceRequest& request,
                           std::chrono::nanoseconds timeout)
    : thread_(&thread),
      group_(&group),
      session_(&session),
      request_(request),
      timeout_(timeout),
      due_(from_now(timeout)),
      losses_(session.losses()) {
  // Whatever has come so far answers other requests.
  while (!group.receive(0).drained && ColdClock::now() < due_) {
  }
  session.ask(request);
}

std::string_view RefreshGroup::next_datagram() {
  while (waiting_.empty()) {
    if (ColdClock::now() >= due_) {
      throw ServiceFault(
          "no whole answer came to refresh=. Check that address and iface=, or raise "
          "server_timeout=.");
    }
    const bool has_input = thread_->wait({{group_->doorbell().descriptor(), POLLIN, 0}},
                                         from_now(std::chrono::milliseconds(50)));
    if (has_input) {
      waiting_ = group_->receive(0).datagrams;
    } else if (!has_begun_ && (session_->losses() != losses_ || session_->is_barred(request_))) {
      throw ServiceFault("");
    }
  }
  const std::string_view datagram = waiting_.front().bytes;
  waiting_ = waiting_.subspan(1);
  return datagram;
}

}  // namespace tapeline::feeds
