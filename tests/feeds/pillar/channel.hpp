#pragma once

// Messages of NYSE's feeds, laid out field by field, and a channel to send them on.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/feed_rig.hpp"
#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::testing::pillar {

/// In November 2023.
inline constexpr std::uint32_t today = 1'700'000'000;
inline constexpr std::int64_t one_second = 1'000'000'000;

inline std::string little(std::uint64_t value, std::size_t size) {
  std::string bytes(8, '\0');
  feeds::wire::put_little(bytes.data(), value);
  return bytes.substr(0, size);
}
inline std::string u8(std::uint64_t value) { return little(value, 1); }
inline std::string u16(std::uint64_t value) { return little(value, 2); }
inline std::string u32(std::uint64_t value) { return little(value, 4); }
inline std::string u64(std::uint64_t value) { return little(value, 8); }

inline std::string message(unsigned type, const std::string& body) {
  return u16(body.size() + 4) + u16(type) + body;
}

inline std::string reset(unsigned product) {
  return message(1, u32(today) + u32(0) + u8(product) + u8(1));
}

inline std::string reference(std::uint32_t id, std::uint32_t second = today) {
  return message(2, u32(id) + u32(0) + u32(second));
}

inline std::string mapping(std::uint32_t index, std::string symbol, unsigned partition = 7,
                           unsigned scale = 4, unsigned market = 1) {
  symbol.resize(11);
  return message(3, u32(index) + symbol + "?" + u16(market) + u8(partition) + "N" + u8(scale) +
                        std::string(19, '\1'));
}

/// Of the Integrated feed.
inline std::string event(unsigned type, std::uint32_t index, const std::string& body,
                         std::uint32_t nanoseconds = 5) {
  return message(type, u32(nanoseconds) + u32(index) + u32(999) + body);
}

/// Of the Trades feed.
inline std::string report(unsigned type, std::uint32_t index, const std::string& body,
                          std::uint32_t nanoseconds = 5) {
  return message(type, u32(today) + u32(nanoseconds) + u32(index) + u32(999) + body);
}

/// Trade 42.
inline std::string terms(std::uint32_t price = 585'800, std::uint32_t size = 100) {
  return u32(42) + u32(price) + u32(size);
}

inline std::string execution(std::uint32_t index, std::uint32_t nanoseconds = 5,
                             const std::string& conditions = "    ", unsigned printable = 1) {
  return event(103, index, u64(77) + terms() + u8(printable) + u8(0) + conditions, nanoseconds);
}

inline std::string add_order(std::uint32_t index, std::uint32_t nanoseconds) {
  return event(100, index, std::string(23, '\1'), nanoseconds);
}

inline std::string trade(std::uint32_t index, const std::string& conditions = "@   ") {
  return report(220, index, terms() + conditions);
}

struct Channel : FeedRig {
  /// As one packet.
  Lines send(const std::vector<std::string>& messages) {
    if (!decoder) {
      decoder = feeds::pillar_protocol.make_decoder(outlet);
    }
    const std::vector<std::string_view> views(messages.begin(), messages.end());
    delivery.messages = views;
    decoder->decode_packet({delivery, outlet});
    return take_lines();
  }

  std::unique_ptr<FeedDecoder> decoder;
  /// Sent a minute after `today`, so that an inferred second shows.
  feeds::Delivery delivery{
      .sequence = 1, .sent = (today + 60) * one_second, .arrival = {9, true, &input, 64}};
};

}  // namespace tapeline::testing::pillar
