#include "perf/bench/packet_source.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include <fmt/core.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>

#include <tapeline/perf/arrivals.hpp>

#include "feeds/io/bytes/byte_order.hpp"
#include "perf/bench/graph_tail.hpp"

namespace tapeline::perf {
namespace {

constexpr std::chrono::milliseconds time_to_settle{2};
constexpr std::size_t sequence_at = 10;
constexpr std::size_t message_at = 22;
constexpr std::uint16_t message_size = 44;
// The time has six bytes. The two before them are a tracking number, and stay 0.
constexpr std::size_t time_at = message_at + 3;
constexpr std::size_t id_at = message_at + 36;

}  // namespace

feeds::UdpEndpoint PacketSource::endpoint_of(std::uint32_t port, std::size_t line) const {
  constexpr std::uint32_t loopback = 0x7f00'0001;
  constexpr std::uint32_t site_local_groups = 0xefff'4000;
  const auto group = static_cast<std::uint32_t>(site_local_groups + (port * wire.lines) + line);
  return {feeds::Address::ipv4(wire.to.empty() ? loopback : group, 0), wire.to};
}

std::uint64_t PacketSource::number_in(const char* packet) noexcept {
  return feeds::wire::big<std::uint64_t>({packet, message_at + message_size}, id_at);
}

std::vector<std::string> PacketSource::make_packets() {
  std::vector<std::string> packets(symbol_count, std::string(message_at + message_size, '\0'));
  for (std::uint32_t symbol = 0; symbol < symbol_count; ++symbol) {
    std::string& packet = packets[symbol];
    packet.replace(0, sequence_at, "SESSION001");
    feeds::wire::put_big(feeds::wire::put_big(&packet[sequence_at + 8], std::uint16_t{1}),
                         message_size);
    packet[message_at] = 'P';
    feeds::wire::put_big(&packet[message_at + 1], static_cast<std::uint16_t>(symbol + 1));
    packet[message_at + 19] = 'B';
    feeds::wire::put_big(&packet[message_at + 20], std::uint32_t{100});
    packet.replace(message_at + 24, 8, fmt::format("{:<8}", symbol_text(symbol)));
    feeds::wire::put_big(&packet[message_at + 32], std::uint32_t{1'000'000});
  }
  return packets;
}

void PacketSource::connect(std::uint32_t port, const feeds::Address& address, int its_descriptor) {
  feeds_.resize(port + 1);
  feeds_[port].lines.push_back({feeds::UdpSocket({address, wire.from}), its_descriptor});
  feeds::UdpSocket& socket = feeds_[port].lines.back().socket;
  socket.prepare_to_send(1);
  socket.set(IPPROTO_IP, IP_MULTICAST_LOOP, 0);
  socket.connect();
}

bool PacketSource::has_room(const Line& line) noexcept {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof(figures);
  ::getsockopt(line.receiver, SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[SK_MEMINFO_RMEM_ALLOC] <= figures[SK_MEMINFO_RCVBUF] / 2;
}

void PacketSource::warm_up() {
  for (std::uint32_t symbol = 0; symbol < symbol_count; ++symbol) {
    for (std::uint32_t port = 0; port < feeds_.size(); ++port) {
      static_cast<void>(
          try_send(port, symbol, Arrivals::first_warm_up + (port * symbol_count) + symbol));
    }
    // The receiver has more to do for these than for any other, and has no other way to say so.
    std::this_thread::sleep_for(std::chrono::microseconds((symbol == 0 ? 50 : 5) * feeds_.size()));
  }
  std::this_thread::sleep_for(time_to_settle);
}

void PacketSource::close() noexcept {
  if (!wire.to.empty()) {
    std::this_thread::sleep_for(time_to_settle);
  }
  is_closed = true;
}

bool PacketSource::try_push(std::uint32_t port, const Trade& trade) {
  return try_send(port, trade.instrument, trade.seq);
}

// An add is laid out as the first 36 bytes of a hidden trade.
std::string_view PacketSource::after_an_order(std::string_view packet, std::uint64_t number) {
  constexpr std::uint16_t add_size = 36;
  with_order_.assign(packet.substr(0, message_at + add_size)).append(packet.substr(message_at - 2));
  const auto sequence = (2 * feeds::wire::big<std::uint64_t>(packet, sequence_at)) - 1;
  char* const count = feeds::wire::put_big(&with_order_[sequence_at], sequence);
  feeds::wire::put_big(feeds::wire::put_big(count, std::uint16_t{2}), add_size);
  with_order_[message_at] = 'A';
  feeds::wire::put_big(&with_order_[message_at + 11], number);
  return with_order_;
}

bool PacketSource::try_send(std::uint32_t port, std::uint32_t symbol, std::uint64_t number) {
  Feed& feed = feeds_[port];
  const bool is_sent = feed.has_room;
  if (is_sent) {
    std::string& packet = packets_[symbol];
    feeds::wire::put_big(&packet[sequence_at], ++feed.sent);
    feeds::wire::put_big(&packet[time_at], number < Arrivals::first_warm_up ? number + 1 : 0);
    feeds::wire::put_big(&packet[id_at], number);
    const std::string_view sent = adds_orders ? after_an_order(packet, number) : packet;
    for (const Line& line : feed.lines) {
      line.socket.send(sent);
    }
  }
  // The smallest socket has room for this many more.
  if (feed.sent % 32 == 0) {
    feed.has_room = std::ranges::all_of(feed.lines, has_room);
  }
  return is_sent;
}

}  // namespace tapeline::perf
