#pragma once

// Messages of Nasdaq's feeds, built field by field, and a decoder to hand them to.

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "feeds/feed_rig.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::testing {

inline constexpr std::int64_t second = 1'000'000'000;
inline constexpr std::int64_t hour = 3600 * second;
inline constexpr std::int64_t day = 24 * hour;
/// 2023-08-22 in New York, where 09:30 was 1692711000.
inline constexpr std::int64_t midnight = 1'692'676'800 * second;
inline constexpr std::int64_t bell = 34'200 * second;

inline std::string big(std::uint64_t value, std::size_t width) {
  std::string bytes(width, '\0');
  for (; width > 0; value >>= 8U) {
    bytes[--width] = static_cast<char>(value);
  }
  return bytes;
}

inline std::string padded(std::string text, std::size_t width) {
  text.resize(width, ' ');
  return text;
}

inline std::string garbage(std::mt19937_64& random, std::size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(random() % 2 == 0 ? 0 : random());
  }
  return bytes;
}

inline std::string field_of(const std::string& line, int column) {
  std::size_t at = 0;
  for (; column > 0; --column) {
    at = line.find(',', at) + 1;
  }
  return line.substr(at, line.find(',', at) - at);
}

inline auto throws_feed_error(const std::string& text) {
  return ::testing::ThrowsMessage<feeds::FeedError>(::testing::HasSubstr(text));
}

/// ITCH messages about one stock, at one time.
struct Stock {
  std::uint16_t locate = 7;
  std::string symbol = "BAC-D";
  std::int64_t time = bell;

  [[nodiscard]] Stock at(std::int64_t when) const { return {locate, symbol, when}; }
  [[nodiscard]] std::string head(char type) const {
    return type + big(locate, 2) + big(0, 2) + big(static_cast<std::uint64_t>(time), 6);
  }
  [[nodiscard]] std::string event(char code) const { return Stock{0, "", time}.head('S') + code; }
  [[nodiscard]] std::string directory() const { return head('R') + padded(symbol, 28); }
  [[nodiscard]] std::string add(std::uint64_t ref, char side, std::uint32_t shares,
                                std::uint32_t price) const {
    return head('A') + big(ref, 8) + side + big(shares, 4) + padded(symbol, 8) + big(price, 4);
  }
  [[nodiscard]] std::string execute(std::uint64_t ref, std::uint32_t shares) const {
    return head('E') + big(ref, 8) + big(shares, 4) + big(900, 8);
  }
  [[nodiscard]] std::string execute_at(std::uint64_t ref, std::uint32_t shares, char printable,
                                       std::uint32_t price) const {
    return 'C' + execute(ref, shares).substr(1) + printable + big(price, 4);
  }
  [[nodiscard]] std::string cancel(std::uint64_t ref, std::uint32_t shares) const {
    return head('X') + big(ref, 8) + big(shares, 4);
  }
  [[nodiscard]] std::string erase(std::uint64_t ref) const { return head('D') + big(ref, 8); }
  [[nodiscard]] std::string replace(std::uint64_t ref, std::uint64_t new_ref, std::uint32_t shares,
                                    std::uint32_t price) const {
    return head('U') + big(ref, 8) + big(new_ref, 8) + big(shares, 4) + big(price, 4);
  }
  [[nodiscard]] std::string trade(std::uint64_t match) const {
    return 'P' + add(0, 'B', 5, 10'050).substr(1) + big(match, 8);
  }
  [[nodiscard]] std::string cross(std::uint64_t shares) const {
    return head('Q') + big(shares, 8) + padded(symbol, 8) + big(250'000, 4) + big(901, 8) + 'O';
  }
  [[nodiscard]] std::string bust(std::uint64_t match) const { return head('B') + big(match, 8); }
};

/// Numbers its messages from 1, and receives them a microsecond after the opening bell.
struct StreamRig : FeedRig {
  explicit StreamRig(const feeds::Protocol& chosen) : protocol(&chosen) {}

  Lines send(const std::vector<std::string>& messages) {
    if (!decoder) {
      decoder = protocol->make_decoder(outlet);
    }
    // Each in a block of its own size, so that a sanitizer sees a read past its end.
    std::vector<std::vector<char>> blocks;
    std::vector<std::string_view> views;
    views.reserve(messages.size());
    for (const std::string& message : messages) {
      views.emplace_back(blocks.emplace_back(message.begin(), message.end()).data(),
                         message.size());
    }
    const feeds::Delivery delivery{
        .messages = views, .sequence = sequence, .restates = restates, .arrival = arrival};
    decoder->decode_packet({delivery, outlet});
    sequence += sequence != 0 ? messages.size() : 0;
    return take_lines();
  }

  /// One column of what send() gives.
  Lines column(int index, const std::vector<std::string>& messages) {
    Lines lines = send(messages);
    for (std::string& line : lines) {
      line = field_of(line, index);
    }
    return lines;
  }

  const feeds::Protocol* protocol;
  std::unique_ptr<FeedDecoder> decoder;
  feeds::Arrival arrival{.time = midnight + bell + 1000, .input = &input, .offset = 24};
  std::uint64_t sequence = 1;
  bool restates = false;
};

inline constexpr int time_column = 0;
inline constexpr int symbol_column = 3;
inline constexpr int price_column = 4;
inline constexpr int kind_column = 7;
inline constexpr int id_column = 8;
inline constexpr int seq_column = 9;
inline constexpr int flags_column = 11;

/// A line whose message was sent at the bell, and received as a StreamRig does.
inline std::string at_bell(const std::string& rest) {
  return "1692711000000000000,1692711000000001000," + rest;
}

}  // namespace tapeline::testing
