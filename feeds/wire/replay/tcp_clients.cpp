#include "feeds/wire/replay/tcp_clients.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_clients = 256;
constexpr std::size_t longest_request = std::size_t{64} << 10U;
constexpr std::size_t most_unsent = std::size_t{256} << 20U;

}  // namespace

TcpClients::TcpClients(const Address& address) {
  SocketAddress own(address);
  listener_ =
      Descriptor(::socket(own.get()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int yes = 1;
  if (!listener_.is_open() ||
      ::setsockopt(descriptor(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) != 0 ||
      ::setsockopt(descriptor(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes)) != 0 ||
      ::bind(descriptor(), own.get(), own.size) != 0 || ::listen(descriptor(), SOMAXCONN) != 0 ||
      ::getsockname(descriptor(), own.get(), &own.size) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw FeedError(
        fmt::format("tcp://{}: cannot listen: {}. Give a free port and an address of this host.",
                    address.text(), cause));
  }
  address_ = own.address();
}

std::size_t TcpClients::serve(const Answer& answer) {
  while (clients_.size() < most_clients) {
    Descriptor socket(::accept4(descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket.is_open()) {
      break;
    }
    clients_.push_back({std::move(socket)});
  }
  std::size_t count = 0;
  for (Client& client : clients_) {
    if (!client.is_dismissed) {
      read_requests(client, answer);
    }
    count += send_answers(client) ? 1U : 0U;
  }
  clients_.remove_if([](const Client& one) { return one.is_dismissed && one.unsent.empty(); });
  return count;
}

void TcpClients::read_requests(Client& client, const Answer& answer) {
  std::array<char, 4096> bytes;
  const ssize_t got = ::recv(client.socket.get(), bytes.data(), bytes.size(), 0);
  if (got <= 0) {
    client.is_dismissed = got == 0 || (errno != EAGAIN && errno != EINTR);
    return;
  }
  client.received.append(bytes.data(), static_cast<std::size_t>(got));
  Caller caller{.send =
                    [&client](std::string_view more) {
                      const bool has_room = client.unsent.size() < most_unsent;
                      client.unsent.append(has_room ? more : std::string_view());
                      return has_room;
                    },
                .is_tcp = true};
  for (std::size_t used = 1; used > 0 && !caller.is_dismissed;) {
    used = answer(client.received, caller);
    client.received.erase(0, used);
  }
  client.is_dismissed = caller.is_dismissed || client.received.size() > longest_request;
}

bool TcpClients::send_answers(Client& client) {
  if (client.unsent.empty()) {
    return false;
  }
  const ssize_t sent = ::send(client.socket.get(), &client.unsent[client.sent],
                              client.unsent.size() - client.sent, MSG_NOSIGNAL);
  const bool has_gone = sent < 0 && errno != EAGAIN && errno != EINTR;
  client.is_dismissed = client.is_dismissed || has_gone;
  client.sent += static_cast<std::size_t>(std::max<ssize_t>(sent, 0));
  if (has_gone || client.sent == client.unsent.size()) {
    client.unsent.clear();
    client.sent = 0;
  }
  return sent > 0;
}

}  // namespace tapeline::feeds
