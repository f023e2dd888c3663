#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "feeds/wire/recovery/tcp_connection.hpp"

namespace tapeline::feeds {

/// Keeps a RequestSession connected. A server drops a client's older connection, so all the
/// channels of a process that name one server with one login share one of these.
///
/// Threads: any.
class SharedSession {
 public:
  /// The timeout and the teller are those of the first to ask.
  [[nodiscard]] static std::shared_ptr<SharedSession> with(const ServerAddress& server,
                                                           MakeRequestSession make,
                                                           const Login& login, Teller teller);
  SharedSession(const ServerAddress& server, std::unique_ptr<RequestSession> session,
                Teller teller);

  /// It never waits. A request is lost if there is no connection.
  void ask(const ServiceRequest& request) const noexcept { requests_.post(request); }

  /// It takes a lock.
  [[nodiscard]] bool is_barred(const ServiceRequest& request) const;
  /// It changes whenever requests are lost.
  [[nodiscard]] std::uint64_t losses() const noexcept { return losses_; }

 private:
  void connect_once();
  void converse(TcpConnection& connection);
  void lose_requests() noexcept;

  ServerAddress server_;
  mutable std::mutex mutex_;  // For the session.
  std::unique_ptr<RequestSession> session_;
  Teller teller_;
  Mailbox<ServiceRequest> requests_;
  std::atomic<std::uint64_t> losses_{0};
  std::chrono::seconds pause_{0};
  bool is_refused_ = false;  // More tries of a wrong login could get it locked out.
  ColdThread thread_;
};

}  // namespace tapeline::feeds
