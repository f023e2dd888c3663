#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "feeds/lines/datagrams.hpp"
#include "feeds/lines/receiver.hpp"

namespace tapeline::test {

inline constexpr feeds::Address line_a = feeds::Address::ipv4(0xe9000001, 9000);
inline constexpr feeds::Address line_b = feeds::Address::ipv4(0xe9000002, 9000);
inline constexpr feeds::Address line_c = feeds::Address::ipv4(0xe9000003, 9000);
inline constexpr std::int64_t one_second = 1'000'000'000;

/// A MoldUDP64 packet of one message, which is "P" and its number.
inline std::string mold(std::uint64_t number, const std::string& session = "DAY") {
  return mold_packet(session, number, {"P" + std::to_string(number)});
}

class LinesFixture : public ::testing::Test {
 protected:
  /// Each comes a microsecond after the last.
  void send(const feeds::Address& address, const std::vector<std::string>& datagrams,
            std::size_t input = 0) {
    for (const std::string& datagram : datagrams) {
      receiver.receive(now += 1000, address, datagram, input);
    }
  }

  /// Returns the last two bytes of each message delivered, with "gap" where one was announced.
  std::string finish() {
    receiver.streams().finish();
    std::string text;
    for (const Receiver::Delivered& message : receiver.delivered()) {
      text += text.empty() ? "" : " ";
      text += message.after_gap ? "gap " : "";
      text += message.bytes.substr(message.bytes.size() - 2);
    }
    return text;
  }

  Receiver receiver;
  std::int64_t now = one_second;
};

}  // namespace tapeline::test
