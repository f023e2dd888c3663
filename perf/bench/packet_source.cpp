#include "perf/bench/packet_source.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <linux/sock_diag.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "perf/bench/graph_tail.hpp"

namespace tapeline::perf {
namespace {

namespace wire = feeds::wire;

constexpr std::size_t sequence_at = 10;
constexpr std::size_t message_at = 22;
constexpr std::uint16_t message_size = 44;
// The time has six bytes. The two before them are a tracking number, and stay 0.
constexpr std::size_t time_at = message_at + 3;
constexpr std::size_t id_at = message_at + 36;

}  // namespace

feeds::UdpEndpoint PacketSource::any_loopback_port() {
  return {feeds::resolve_address("bench", "127.0.0.1:0")};
}

std::uint64_t PacketSource::number_in(const char* packet) noexcept {
  return wire::big<std::uint64_t>({packet, message_at + message_size}, id_at);
}

std::vector<std::string> PacketSource::make_packets() {
  std::vector<std::string> packets(symbol_count, std::string(message_at + message_size, '\0'));
  for (std::uint32_t symbol = 0; symbol < symbol_count; ++symbol) {
    std::string& packet = packets[symbol];
    packet.replace(0, sequence_at, "SESSION001");
    wire::put_big(wire::put_big(&packet[sequence_at + 8], std::uint16_t{1}), message_size);
    packet[message_at] = 'P';
    wire::put_big(&packet[message_at + 1], static_cast<std::uint16_t>(symbol + 1));
    packet[message_at + 19] = 'B';
    wire::put_big(&packet[message_at + 20], std::uint32_t{100});
    packet.replace(message_at + 24, 8, fmt::format("{:<8}", symbol_text(symbol)));
    wire::put_big(&packet[message_at + 32], std::uint32_t{1'000'000});
  }
  return packets;
}

void PacketSource::connect(std::uint32_t port, const feeds::Address& address, int its_descriptor) {
  feeds_.resize(port + 1);
  feeds_[port].lines.push_back({feeds::UdpSocket({address}), its_descriptor});
  feeds_[port].lines.back().socket.connect();
}

bool PacketSource::has_room(const Line& line) noexcept {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof(figures);
  ::getsockopt(line.receiver, SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[SK_MEMINFO_RMEM_ALLOC] <= figures[SK_MEMINFO_RCVBUF] / 2;
}

bool PacketSource::try_push(std::uint32_t port, const Trade& trade) {
  Feed& feed = feeds_[port];
  const bool is_sent = feed.has_room;
  if (is_sent) {
    std::string& packet = packets_[trade.instrument];
    wire::put_big(&packet[sequence_at], ++feed.sent);
    wire::put_big(&packet[time_at], trade.seq);
    wire::put_big(&packet[id_at], trade.seq);
    for (const Line& line : feed.lines) {
      line.socket.send(packet);
    }
  }
  // The smallest socket has room for this many more.
  if (feed.sent % 32 == 0) {
    feed.has_room = std::ranges::all_of(feed.lines, has_room);
  }
  return is_sent;
}

}  // namespace tapeline::perf
