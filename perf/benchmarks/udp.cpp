// From the time that a datagram was due to be sent on loopback until its trade has been merged.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <tapeline/feeds/detail/live/live_input.hpp>
#include <tapeline/feeds/detail/streams/capture_merge.hpp>
#include <tapeline/pinning/graph.hpp>

#include "benchmarks/race.hpp"
#include "live/udp_socket.hpp"
#include "rig/schedule.hpp"
#include "rig/ticks.hpp"
#include "rig/two_cores.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;
using feeds::Address;
using feeds::UdpSocket;

constexpr std::size_t packets_a_round = 2000;
constexpr double nanoseconds_apart = 20'000;
constexpr std::size_t trade_id_at = 22 + 36;

Address any_loopback_port() { return feeds::resolve_address("the benchmark", "127.0.0.1:0"); }

/// MoldUDP64, with one ITCH trade whose time and id are `number`.
std::string packet_of(std::uint64_t sequence, std::uint64_t number) {
  std::string bytes = "SESSION001";
  const auto put = [&bytes](std::uint64_t value, unsigned size) -> std::string& {
    while (size-- > 0) {
      bytes += static_cast<char>(value >> (8 * size));
    }
    return bytes;
  };
  put(sequence, 8);
  put(1, 2);
  put(44, 2) += 'P';
  put(0, 4);
  put(number, 6);
  put(0, 8) += 'B';
  put(100, 4) += "IBM     ";
  put(1'000'000, 4);
  return put(number, 8);
}

/// One round. The receiver stops when `is_over` is set.
class Round {
 public:
  [[nodiscard]] bool has(std::uint64_t id) const { return times_.at(id) != 0; }
  void arrived(std::uint64_t id, bool is_in_order = true) {
    is_right_ = is_right_ && is_in_order && !has(id);
    times_[id] = ticks();
    if (++count_ == packets_a_round) {
      is_over = true;
    }
  }

  /// The feeds take turns. Each has its lines, of which A is sent first.
  Percentiles run(const std::vector<std::vector<Address>>& feeds,
                  const std::function<void()>& receive) {
    std::vector<std::vector<UdpSocket>> senders(feeds.size());
    for (std::size_t feed = 0; feed < feeds.size(); ++feed) {
      for (const Address& line : feeds[feed]) {
        senders[feed].emplace_back(feeds::UdpEndpoint{line}).prepare_to_send(0);
      }
    }
    run_on_two_cores([&] { send(senders); }, receive);
    verify(is_right_ && count_ == packets_a_round);
    std::vector<double> latencies(packets_a_round);
    for (std::size_t index = 0; index < packets_a_round; ++index) {
      latencies[index] = static_cast<double>(times_[index] - due(index)) * nanoseconds_a_tick();
    }
    return Percentiles::of(std::move(latencies));
  }

  alignas(2 * cache_line) std::atomic<bool> is_listening{false};
  std::atomic<bool> is_over{false};

 private:
  [[nodiscard]] std::int64_t due(std::size_t index) const noexcept {
    return origin_ + (static_cast<std::int64_t>(index + 1) * apart_);
  }

  void send(const std::vector<std::vector<UdpSocket>>& senders) {
    is_listening.wait(false);
    origin_ = ticks() + (50 * apart_);
    for (std::size_t index = 0; index < packets_a_round; ++index) {
      const std::string packet = packet_of((index / senders.size()) + 1, index);
      while (ticks() < due(index)) {
      }
      for (const UdpSocket& line : senders[index % senders.size()]) {
        line.send(packet);
      }
    }
    // A packet that was lost must fail the round, and not hang it.
    while (!is_over && ticks() < due(50 * packets_a_round)) {
    }
    is_over = true;
  }

  std::int64_t apart_ = static_cast<std::int64_t>(nanoseconds_apart / nanoseconds_a_tick());
  std::int64_t origin_ = 0;
  alignas(2 *
          cache_line) std::vector<std::int64_t> times_ = std::vector<std::int64_t>(packets_a_round);
  std::size_t count_ = 0;
  bool is_right_ = true;
};

void announce(std::atomic<bool>& flag) noexcept {
  flag = true;
  flag.notify_all();
}

/// It polls every socket, and reads only the id of the first copy.
Percentiles bare_loop(std::size_t feed_count, std::size_t line_count) {
  std::vector<UdpSocket> sockets;
  std::vector<std::vector<Address>> addresses(feed_count);
  for (std::size_t index = 0; index < feed_count * line_count; ++index) {
    UdpSocket& socket = sockets.emplace_back(feeds::UdpEndpoint{any_loopback_port()});
    socket.grow_receive_buffer(feeds::UdpFeedOptions().socket_buffer);
    socket.listen();
    addresses[index / line_count].push_back(socket.address());
  }
  Round round;
  return round.run(addresses, [&] {
    announce(round.is_listening);
    std::array<unsigned char, 2048> bytes{};
    while (!round.is_over.load(std::memory_order_relaxed)) {
      for (const UdpSocket& socket : sockets) {
        if (::recv(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
          const std::size_t id = (bytes[trade_id_at + 6] * 256U) + bytes[trade_id_at + 7];
          if (!round.has(id)) {
            round.arrived(id);
          }
        }
      }
    }
  });
}

class Arrivals final : public Sink<Trade> {
 public:
  explicit Arrivals(Round& round) noexcept : round_(&round) {}

  std::size_t push(std::span<const Item<Trade>> batch) override {
    for (const Item<Trade>& item : batch) {
      const Trade& trade = item.value;
      round_->arrived(trade.trade_id, trade.trade_id >= highest_ || trade.has(TradeFlag::late));
      highest_ = std::max(highest_, trade.trade_id);
    }
    return batch.size();
  }

 private:
  Round* round_;
  std::uint64_t highest_ = 0;
};

/// The graph of `tapeline merge udp://...`. Several feeds get a hold of 0, so that none is waited
/// for.
Percentiles feed_handler(std::size_t feed_count, std::size_t line_count) {
  NameTable names;
  const feeds::TradeSchema schema{&names};
  std::deque<feeds::FeedInput> inputs;
  std::vector<std::unique_ptr<feeds::LiveInput>> opened;
  std::vector<std::vector<Address>> addresses(feed_count);
  Round round;
  Graph graph;
  std::vector<Stream<Trade>> ports;
  for (std::uint32_t feed = 0; feed < feed_count; ++feed) {
    feeds::UdpFeedOptions options{.may_sleep = false};
    std::vector<std::unique_ptr<feeds::DatagramReceiver>> lines;
    while (lines.size() < line_count) {
      lines.push_back(feeds::open_udp_receiver({any_loopback_port()}, options.socket_buffer));
      addresses[feed].push_back(lines.back()->address());
    }
    const std::string name = "input_" + std::to_string(feed);
    inputs.push_back(
        {name, feed, {feeds::Feed::itch, "XPSX", std::chrono::sys_days(2020y / 1 / 30)}});
    opened.push_back(feeds::open_udp_feed(inputs.back(), schema, options, std::move(lines)));
    ports.push_back(
        graph.source(name, feeds::make_live_source(*opened.back(), {.has_hold = true})));
  }
  const MergeOptions options{.max_hold = feed_count == 1 ? 1ms : 0ms, .max_ahead = 1s};
  graph.sink("out", std::make_unique<Arrivals>(round),
             graph.merge<&Trade::ts_event, feeds::arrival_of>("merge", options, ports));
  return round.run(addresses, [&] {
    graph.run({.idle = Idle::spin,
               .stop = &round.is_over,
               .clock = []() noexcept { return std::chrono::nanoseconds(feeds::utc_now()); },
               .on_start = [&](const RunReport& /*report*/) { announce(round.is_listening); }});
  });
}

void udp(benchmark::State& state) {
  const auto feed_count = static_cast<std::size_t>(state.range(0));
  const auto line_count = static_cast<std::size_t>(state.range(1));
  std::map<std::string, std::vector<double>> tails;
  Race race(Race::Cores::two);
  for (const auto& [name, receiver] :
       {std::pair{"tapeline", &feed_handler}, {"recv", &bare_loop}}) {
    race.add(name, [&, name = std::string(name), receiver = receiver] {
      const Percentiles measured = receiver(feed_count, line_count);
      tails[name + " p99"].push_back(measured.p99);
      return measured.p50;
    });
  }
  race.run(state,
           "UDP p50, feeds " + std::to_string(feed_count) + ", lines " + std::to_string(line_count),
           {{{"recv"}, 1 / 1.15}}, [] {});
  for (const auto& [name, samples] : tails) {
    state.counters[name] = median(samples);
  }
}

BENCHMARK(udp)->Args({1, 1})->Args({1, 2})->Args({2, 2})->Iterations(6)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
