#include <array>
#include <deque>
#include <vector>

#include "feeds/io/input/live_input.hpp"
#include "feeds/wire/live/udp_feed.hpp"
#include "feeds/wire/streams/capture_merge.hpp"
#include "perf/bench/graph_tail.hpp"
#include "perf/bench/packet_source.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;

class BareLoop : public PacketSource {
 public:
  BareLoop(const Schedule& schedule, std::size_t lines) : has_come_(schedule.due.size()) {
    for (std::uint32_t port = 0; port < schedule.ports; ++port) {
      for (std::size_t line = 0; line < lines; ++line) {
        feeds::UdpSocket& socket = sockets_.emplace_back(any_loopback_port());
        socket.grow_receive_buffer(feeds::UdpFeedOptions().socket_buffer);
        socket.listen();
        connect(port, socket.address(), socket.get());
      }
    }
  }

  void receive(Arrivals& arrivals, Signals& signals, const TwoCores& /*cores*/) {
    signals.is_listening = true;
    std::array<char, 2048> packet{};
    for (bool is_over = false; !is_over;) {
      is_over = is_closed;
      for (const feeds::UdpSocket& socket : sockets_) {
        if (::recv(socket.get(), packet.data(), packet.size(), MSG_DONTWAIT) > 0) {
          is_over = false;
          if (const std::uint64_t number = number_in(packet.data()); !has_come_.at(number)) {
            arrivals.note(number, true);  // It keeps no order.
            has_come_[number] = true;
          }
        }
      }
    }
  }

 private:
  std::vector<feeds::UdpSocket> sockets_;
  std::vector<bool> has_come_;
};

class FeedHandler : public PacketSource {
 public:
  FeedHandler(const Engine& engine, std::size_t ports, std::size_t lines) : engine_(engine) {
    const feeds::UdpFeedOptions options{.may_sleep = false};
    for (std::uint32_t port = 0; port < ports; ++port) {
      std::vector<std::unique_ptr<feeds::DatagramReceiver>> receivers;
      while (receivers.size() < lines) {
        receivers.push_back(feeds::open_udp_receiver(any_loopback_port(), options.socket_buffer));
        connect(port, receivers.back()->address(), receivers.back()->descriptor());
      }
      inputs_.push_back({"input_" + std::to_string(port),
                         port,
                         {"itch", "XPSX", std::chrono::sys_days(2020y / 1 / 30)}});
      feeds_.push_back(
          feeds::open_udp_feed(inputs_.back(), schema_, options, std::move(receivers)));
    }
  }

  void receive(Arrivals& arrivals, Signals& signals, const TwoCores& cores) {
    Graph graph;
    std::vector<Stream<Trade>> ports;
    ports.reserve(feeds_.size());
    for (const auto& feed : feeds_) {
      ports.push_back(
          graph.source(inputs_[ports.size()].name,
                       feeds::make_live_source(*feed, {.has_hold = engine_.hold.has_value()})));
    }
    const Stream<Trade> tape = graph.merge<&Trade::ts_event, feeds::arrival_of>(
        "merge", {.max_hold = engine_.hold, .max_ahead = 1s}, ports);
    GraphTail{&engine_.spread, &names_, &Trade::trade_id, &arrivals, &signals, &cores}.run(
        graph, tape, {.stop = &is_closed, .clock = []() noexcept {
                        return std::chrono::nanoseconds(feeds::utc_now());
                      }});
  }

 private:
  Engine engine_;
  NameTable names_;
  feeds::TradeSchema schema_{&names_};
  std::deque<feeds::FeedInput> inputs_;
  std::vector<std::unique_ptr<feeds::LiveInput>> feeds_;
};

}  // namespace

Contender tapeline_over_udp(const Engine& engine, std::size_t lines) {
  return {our_name, true, [engine, lines](const Schedule& schedule, const Rig& rig) {
            FeedHandler path(engine, schedule.ports, lines);
            return run_open_loop(path, schedule, rig);
          }};
}

Contender bare_recv_loop(std::size_t lines) {
  return {bare_recv_name, false, [lines](const Schedule& schedule, const Rig& rig) {
            BareLoop path(schedule, lines);
            return run_open_loop(path, schedule, rig);
          }};
}

}  // namespace tapeline::perf
