#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <tapeline/feeds/address.hpp>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/wire/recovery/cold_thread.hpp"

namespace tapeline::feeds {

struct ServerAddress {
  Address address{};
  std::chrono::nanoseconds timeout{};
};

/// For a server that has been waited for in vain.
[[nodiscard]] ServiceFault server_has_hung();

/// Threads: the cold thread that it is given, which must outlive it. Failures throw ServiceFault.
class TcpConnection final : public Connection {
 public:
  TcpConnection(const ColdThread& thread, const ServerAddress& server);

  void send(std::string_view bytes) override;
  [[nodiscard]] std::string_view read(std::size_t size) override;
  void renew() override { due_ = from_now(timeout_); }
  void keep_alive(std::string_view heartbeat) override { heartbeat_ = heartbeat; }

  // For one who waits for other things too.
  [[nodiscard]] pollfd arrival() const noexcept { return {socket_.get(), POLLIN, 0}; }
  [[nodiscard]] ColdClock::time_point due() const noexcept { return due_; }
  /// Takes in some of what has come, without waiting.
  void take_in();
  [[nodiscard]] std::string_view unread() const noexcept {
    return std::string_view(received_).substr(read_);
  }

 private:
  const ColdThread* thread_;
  std::chrono::nanoseconds timeout_;
  Descriptor socket_;
  ColdClock::time_point due_;
  ColdClock::time_point heartbeat_due_;
  std::string heartbeat_;
  std::string received_;
  std::size_t read_ = 0;
};

}  // namespace tapeline::feeds
