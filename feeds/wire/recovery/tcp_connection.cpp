#include "feeds/wire/recovery/tcp_connection.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "feeds/wire/live/udp_socket.hpp"

namespace tapeline::feeds {
namespace {

ServiceFault cannot_connect(int error) {
  return ServiceFault(fmt::format("cannot connect: {}. Check the address and the firewall.",
                                  std::generic_category().message(error)));
}

ServiceFault server_has_closed() {
  return ServiceFault(
      "it closed the connection. Check that the service is open, and that no other client has "
      "this login.");
}

}  // namespace

ServiceFault server_has_hung() {
  return ServiceFault("it has stopped answering. Check the server, or raise server_timeout=.");
}

TcpConnection::TcpConnection(const ColdThread& thread, const ServerAddress& server)
    : thread_(&thread), timeout_(server.timeout), due_(from_now(timeout_)) {
  const SocketAddress target(server.address);
  socket_ =
      Descriptor(::socket(target.get()->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket_.is_open() ||
      (::connect(socket_.get(), target.get(), target.size) != 0 && errno != EINPROGRESS)) {
    throw cannot_connect(errno);
  }
  int error = ETIMEDOUT;
  if (socklen_t size = sizeof(error); thread.wait({{socket_.get(), POLLOUT, 0}}, due_)) {
    ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error != 0) {
    throw cannot_connect(error);
  }
  const int yes = 1;
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
}

void TcpConnection::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.begin(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
      heartbeat_due_ = from_now(std::chrono::seconds(1));
    } else if (errno != EAGAIN && errno != EINTR) {
      throw server_has_closed();
    } else if (!thread_->wait({{socket_.get(), POLLOUT, 0}}, from_now(timeout_))) {
      throw server_has_hung();
    }
  }
}

std::string_view TcpConnection::read(std::size_t size) {
  while (unread().size() < size) {
    if (ColdClock::now() >= due_) {
      throw server_has_hung();
    }
    if (!heartbeat_.empty() && ColdClock::now() >= heartbeat_due_) {
      send(heartbeat_);
    }
    if (thread_->wait({arrival()}, heartbeat_.empty() ? due_ : std::min(due_, heartbeat_due_))) {
      take_in();
    }
  }
  const std::string_view bytes = unread().substr(0, size);
  read_ += size;
  return bytes;
}

void TcpConnection::take_in() {
  constexpr std::size_t most = std::size_t{64} << 10U;
  received_.erase(0, std::exchange(read_, 0));
  const std::size_t before = received_.size();
  received_.resize(before + most);
  const ssize_t got = ::recv(socket_.get(), &received_[before], most, 0);
  if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
    throw server_has_closed();
  }
  received_.resize(before + static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
}

}  // namespace tapeline::feeds
