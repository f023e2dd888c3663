#include "feeds/wire/recovery/tcp_replay.hpp"

#include <cerrno>

#include <sys/socket.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

std::array<Descriptor, 2> open_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw file_error("recovery", "make a socket", errno);
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

TcpReplay::TcpReplay(const ReplayService& service, const ServerAddress& server, Login login,
                     Teller teller)
    : service_(&service),
      server_(server),
      login_(std::move(login)),
      teller_(std::move(teller)),
      ends_(open_socket_pair()),
      doorbell_(ends_[0].get()),
      bytes_(std::size_t{66} << 10U, '\0') {
  thread_.start([this] { fetch_next(); });
}

DatagramReceiver::Batch TcpReplay::receive(std::int64_t now) {
  const ssize_t size =
      doorbell_.answer() ? ::recv(ends_[0].get(), bytes_.data(), bytes_.size(), 0) : 0;
  if (size <= 0) {
    return {};
  }
  doorbell_.ring();  // More may be waiting.
  datagram_ = {{bytes_.data(), static_cast<std::size_t>(size)}, now};
  return {{&datagram_, 1}, false};
}

void TcpReplay::fetch_next() {
  thread_.wait({requests_.arrival()});
  const std::optional<MessageRange> range = requests_.take();
  if (!range || is_refused_) {
    return;
  }
  try {
    TcpConnection connection(thread_, server_);
    service_->fetch(connection, *range, login_,
                    [this](std::string_view packet) { hand_over(packet); });
  } catch (const ServiceFault& fault) {
    teller_.tell(fault.what());
    is_refused_ = fault.is_final();
    requests_.discard_all();  // Those that are still wanted will come again.
  }
}

void TcpReplay::hand_over(std::string_view packet) const {
  while (::send(ends_[1].get(), packet.begin(), packet.size(), MSG_NOSIGNAL) < 0 &&
         (errno == EAGAIN || errno == EINTR)) {
    thread_.wait({{ends_[1].get(), POLLOUT, 0}});
  }
}

}  // namespace tapeline::feeds
