// The floors under a feed handler: they take packets in, and neither stamp, decode nor order them.

#include <array>
#include <vector>

#include <sys/epoll.h>
#include <sys/socket.h>

#include <tapeline/perf/contenders.hpp>

#include "feeds/wire/live/udp_feed.hpp"
#include "perf/bench/packet_source.hpp"

#ifdef TAPELINE_HAS_XDP
#include "feeds/wire/live/interface_query.hpp"
#include "feeds/wire/xdp/xdp_filter.hpp"
#include "feeds/wire/xdp/xdp_queue.hpp"
#endif

namespace tapeline::perf {
namespace {

constexpr std::size_t most_read_in_turn = 3;

class BareReceiver : public PacketSource {
 public:
  BareReceiver(const Schedule& schedule, const Wire& its_wire)
      : PacketSource(its_wire), has_come_(schedule.due.size()) {
    for (std::uint32_t port = 0; port < schedule.ports; ++port) {
      for (std::size_t line = 0; line < wire.lines; ++line) {
        feeds::UdpSocket& socket = sockets.emplace_back(endpoint_of(port, line));
        socket.grow_receive_buffer(feeds::UdpFeedOptions().socket_buffer);
        socket.listen();
        connect(port, socket.address(), socket.get());
      }
    }
  }

 protected:
  /// Calls `poll` until it has found nothing after the last packet was sent.
  void spin(Signals& signals, const auto& poll) {
    signals.is_listening = true;
    for (bool is_over = false; !is_over;) {
      is_over = is_closed;
      is_over = !poll() && is_over;
    }
  }

  void note(const char* packet, Arrivals& arrivals) {
    if (const std::uint64_t number = number_in(packet);
        number < has_come_.size() && !has_come_[number]) {
      arrivals.note(number, true);  // It keeps no order.
      has_come_[number] = true;
    }
  }

  std::vector<feeds::UdpSocket> sockets;

 private:
  std::vector<bool> has_come_;
};

class BareSockets : public BareReceiver {
 public:
  using BareReceiver::BareReceiver;

  void receive(Arrivals& arrivals, Signals& signals, const TwoCores& /*cores*/) {
    const bool uses_epoll = sockets.size() > most_read_in_turn;
    const feeds::Descriptor epoll(::epoll_create1(EPOLL_CLOEXEC));
    std::vector<epoll_event> ready;
    for (const feeds::UdpSocket& socket : sockets) {
      ready.push_back({.events = EPOLLIN, .data = {.fd = socket.get()}});
      if (uses_epoll) {
        ::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, socket.get(), &ready.back());
      }
    }
    std::array<char, 2048> packet{};
    spin(signals, [&] {
      const int all = static_cast<int>(ready.size());
      const int count = uses_epoll ? ::epoll_wait(epoll.get(), ready.data(), all, 0) : all;
      bool found = false;
      for (const epoll_event& event :
           std::span(ready).first(static_cast<std::size_t>(std::max(count, 0)))) {
        if (::recv(event.data.fd, packet.data(), packet.size(), MSG_DONTWAIT) > 0) {
          note(packet.data(), arrivals);
          found = true;
        }
      }
      return found;
    });
  }
};

#ifdef TAPELINE_HAS_XDP
class BareRing : public BareReceiver {
 public:
  BareRing(const Schedule& schedule, const Wire& its_wire)
      : BareReceiver(schedule, its_wire), filter_(wire.to) {
    filter_.attach(sockets.front().interface_index());
    for (unsigned queue = 0; queue < feeds::receive_queues_of(wire.to); ++queue) {
      queues_.push_back(
          std::make_unique<feeds::XdpQueue>(wire.to, queue, feeds::UdpFeedOptions().socket_buffer));
      filter_.add_queue(queue, queues_.back()->descriptor());
    }
    for (const feeds::UdpSocket& socket : sockets) {
      filter_.add_address({socket.address()});
    }
  }

  void receive(Arrivals& arrivals, Signals& signals, const TwoCores& /*cores*/) {
    constexpr std::size_t headers_size = sizeof(feeds::XdpFilter::Stamp) + 42;
    spin(signals, [&] {
      bool found = false;
      for (const auto& queue : queues_) {
        queue->take([&](std::uint32_t number, std::string_view frame) {
          note(&frame[headers_size], arrivals);
          queue->give_back(number);
          found = true;
        });
      }
      return found;
    });
  }

 private:
  std::vector<std::unique_ptr<feeds::XdpQueue>> queues_;
  feeds::XdpFilter filter_;
};
#endif

template <class Path>
Contender floor_of(const char* name, const Wire& wire) {
  return {name, false, [wire](const Schedule& schedule, const Rig& rig) {
            Path path(schedule, wire);
            return run_open_loop(path, schedule, rig);
          }};
}

}  // namespace

Contender bare_receiver(const Wire& wire, std::size_t ports) {
  if (wire.bypasses_kernel) {
#ifdef TAPELINE_HAS_XDP
    return floor_of<BareRing>("bare AF_XDP ring", wire);
#else
    feeds::XdpReceivers::require_usable(wire.to, feeds::UdpFeedOptions().socket_buffer);
#endif
  }
  return floor_of<BareSockets>(
      ports * wire.lines > most_read_in_turn ? "bare epoll loop" : "bare recv loop", wire);
}

}  // namespace tapeline::perf
