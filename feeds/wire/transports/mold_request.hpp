#pragma once

// A MoldUDP64 re-request, whose layout is also the header of a packet.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

struct MoldRequest {
  static constexpr std::size_t size = 20;
  static constexpr std::size_t session_size = 10;

  [[nodiscard]] static std::optional<MoldRequest> read(std::string_view datagram) noexcept {
    if (datagram.size() != size) {
      return std::nullopt;
    }
    MoldRequest request{.first = wire::big<std::uint64_t>(datagram, 10),
                        .count = wire::big<std::uint16_t>(datagram, 18)};
    datagram.copy(request.session.data(), session_size);
    return request;
  }
  [[nodiscard]] std::array<char, size> bytes() const noexcept {
    std::array<char, size> out{};
    wire::put_big(wire::put_big(std::copy_n(session.data(), session_size, out.data()), first),
                  count);
    return out;
  }

  Frame::Session session{};
  std::uint64_t first = 0;
  std::uint16_t count = 0;
};

}  // namespace tapeline::feeds
