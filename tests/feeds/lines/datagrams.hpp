#pragma once

// Datagrams of the three transports, written without the code that reads them.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace tapeline::test {

using Messages = std::vector<std::string>;

inline std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8U) {
    bytes += static_cast<char>(value & 0xffU);
  }
  return bytes;
}

inline std::string big_endian(std::uint64_t value, std::size_t size) {
  const std::string bytes = little_endian(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

inline std::string mold_header(std::string session, std::uint64_t sequence, std::size_t count) {
  session.resize(10, ' ');
  return session + big_endian(sequence, 8) + big_endian(count, 2);
}

inline std::string mold_packet(const std::string& session, std::uint64_t sequence,
                               const Messages& messages) {
  std::string bytes = mold_header(session, sequence, messages.size());
  for (const std::string& message : messages) {
    bytes += big_endian(message.size(), 2) + message;
  }
  return bytes;
}

inline std::string mold_end_of_session(const std::string& session, std::uint64_t sequence) {
  return mold_header(session, sequence, 0xffff);
}

inline std::string iex_packet(std::uint32_t session, std::uint64_t sequence, std::int64_t sent,
                              const Messages& messages) {
  std::string body;
  for (const std::string& message : messages) {
    body += little_endian(message.size(), 2) + message;
  }
  return little_endian(1, 2) + little_endian(0x8003, 2) + little_endian(1, 4) +
         little_endian(session, 4) + little_endian(body.size(), 2) +
         little_endian(messages.size(), 2) + little_endian(0, 8) + little_endian(sequence, 8) +
         little_endian(static_cast<std::uint64_t>(sent), 8) + body;
}

enum class PillarFlag : std::uint8_t {
  heartbeat = 1,
  original = 11,
  reset = 12,
  retransmission = 13,
  refresh = 17,
};

inline std::string pillar_message(std::uint16_t type, const std::string& body) {
  return little_endian(body.size() + 4, 2) + little_endian(type, 2) + body;
}

inline std::string pillar_packet(PillarFlag flag, std::uint64_t sequence, std::int64_t sent,
                                 const Messages& messages) {
  std::string body;
  for (const std::string& message : messages) {
    body += message;
  }
  const auto time = static_cast<std::uint64_t>(sent);
  return little_endian(body.size() + 16, 2) + static_cast<char>(flag) +
         little_endian(messages.size(), 1) + little_endian(sequence, 4) +
         little_endian(time / 1'000'000'000, 4) + little_endian(time % 1'000'000'000, 4) + body;
}

}  // namespace tapeline::test
