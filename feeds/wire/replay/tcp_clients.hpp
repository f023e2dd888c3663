#pragma once

#include <functional>
#include <list>
#include <string>

#include "feeds/io/input/served_stream.hpp"
#include "feeds/wire/live/udp_socket.hpp"

namespace tapeline::feeds {

/// A listening TCP socket and its connections, none of which is ever waited for.
class TcpClients {
 public:
  /// As a Serve.
  using Answer = std::function<std::size_t(std::string_view bytes, Caller& caller)>;

  /// Throws FeedError.
  explicit TcpClients(const Address& address);

  /// Accepts, reads, answers and sends what it can. Returns how many clients it has sent to.
  std::size_t serve(const Answer& answer);

  [[nodiscard]] const Address& address() const noexcept { return address_; }
  [[nodiscard]] int descriptor() const noexcept { return listener_.get(); }

 private:
  struct Client {
    Descriptor socket;
    std::string received{};
    std::string unsent{};
    std::size_t sent = 0;  // Of those.
    bool is_dismissed = false;
  };

  static void read_requests(Client& client, const Answer& answer);
  /// Returns whether it sent anything.
  static bool send_answers(Client& client);

  Address address_;
  Descriptor listener_;
  std::list<Client> clients_;
};

}  // namespace tapeline::feeds
