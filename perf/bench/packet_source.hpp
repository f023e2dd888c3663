#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/core/trade.hpp>
#include <tapeline/perf/contenders.hpp>

#include "feeds/wire/live/udp_socket.hpp"

namespace tapeline::perf {

/// The producer's end of a wire: each trade is a MoldUDP64 packet with one ITCH message, whose time
/// and id come from the trade's number.
class PacketSource {
 public:
  explicit PacketSource(Wire its_wire) : wire(std::move(its_wire)) {}

  /// Where a line should listen. Its port is 0, for any.
  [[nodiscard]] feeds::UdpEndpoint endpoint_of(std::uint32_t port, std::size_t line) const;
  [[nodiscard]] static std::uint64_t number_in(const char* packet) noexcept;

  /// Adds a line to a port's feed. Ports must come in order. Line A is sent first.
  void connect(std::uint32_t port, const feeds::Address& address, int its_descriptor);

  /// Trades each symbol of each port once, as a day has before its first minute is over.
  void warm_up();

  /// It refuses while the receiver's socket is half full, as a full ring would.
  bool try_push(std::uint32_t port, const Trade& trade);
  void close() noexcept;

  Wire wire;
  bool adds_orders = false;  ///< Each trade then follows an order that moves its symbol's quote.

  alignas(2 * cache_line) std::atomic<bool> is_closed{false};

 private:
  struct Line {
    feeds::UdpSocket socket;
    int receiver;
  };
  struct Feed {
    std::vector<Line> lines{};
    std::uint64_t sent = 0;
    bool has_room = true;
  };

  bool try_send(std::uint32_t port, std::uint32_t symbol, std::uint64_t number);
  [[nodiscard]] std::string_view after_an_order(std::string_view packet, std::uint64_t number);
  [[nodiscard]] static bool has_room(const Line& line) noexcept;

  alignas(2 * cache_line) std::vector<Feed> feeds_;
  std::vector<std::string> packets_ = make_packets();  // By symbol.
  std::string with_order_;

  [[nodiscard]] static std::vector<std::string> make_packets();
};

}  // namespace tapeline::perf
