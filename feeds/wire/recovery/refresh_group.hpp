#pragma once

#include "feeds/wire/live/datagram_receiver.hpp"
#include "feeds/wire/recovery/shared_session.hpp"

namespace tapeline::feeds {

/// Makes one request of a shared session, and reads the group on which it is answered.
///
/// Threads: the cold thread that it is given. All that it is given must outlive it.
class RefreshGroup final : public AnswerGroup {
 public:
  RefreshGroup(const ColdThread& thread, DatagramReceiver& group, const SharedSession& session,
               const ServiceRequest& request, std::chrono::nanoseconds timeout);

  /// What the session has told the user already is a ServiceFault with no text.
  [[nodiscard]] std::string_view next_datagram() override;
  void renew() override {
    due_ = from_now(timeout_);
    has_begun_ = true;
  }

 private:
  const ColdThread* thread_;
  DatagramReceiver* group_;
  const SharedSession* session_;
  ServiceRequest request_;
  std::chrono::nanoseconds timeout_;
  ColdClock::time_point due_;
  std::uint64_t losses_;
  bool has_begun_ = false;
  std::span<const ReceivedDatagram> waiting_;
};

}  // namespace tapeline::feeds
