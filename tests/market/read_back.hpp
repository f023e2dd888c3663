#pragma once

// Just enough of pcap, Pillar, MoldUDP64 and CSV to read the market's own files.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::testing {

struct Packet {
  std::int64_t time = 0;
  std::string address;
  std::uint64_t sequence = 0;
  std::vector<std::string> messages{};
};

/// A message with a big-endian length before it, as in MoldUDP64 and a day file.
inline std::vector<std::string> prefixed_messages(std::string_view bytes) {
  std::vector<std::string> messages;
  while (!bytes.empty()) {
    messages.emplace_back(bytes.substr(2, feeds::wire::big<std::uint16_t>(bytes, 0)));
    bytes.remove_prefix(2 + messages.back().size());
  }
  return messages;
}

inline std::vector<Packet> packets_of(std::string_view pcap, bool pillar) {
  using feeds::wire::big;
  using feeds::wire::little;
  std::vector<Packet> packets;
  for (pcap.remove_prefix(24); !pcap.empty();
       pcap.remove_prefix(16 + little<std::uint32_t>(pcap, 8))) {
    const std::string_view ip = pcap.substr(16 + 14);
    std::string_view payload = ip.substr(28, big<std::uint16_t>(ip, 24) - 8U);
    Packet& packet = packets.emplace_back();
    packet.time = std::int64_t{little<std::uint32_t>(pcap, 0)} * 1'000'000'000 +
                  little<std::uint32_t>(pcap, 4);
    for (std::size_t at = 16; at < 20; ++at) {
      packet.address += std::to_string(big<std::uint8_t>(ip, at)) + (at < 19 ? '.' : ':');
    }
    packet.address += std::to_string(big<std::uint16_t>(ip, 22));
    if (pillar) {
      packet.sequence = little<std::uint32_t>(payload, 4);
      for (payload.remove_prefix(16); !payload.empty();
           payload.remove_prefix(packet.messages.back().size())) {
        packet.messages.emplace_back(payload.substr(0, little<std::uint16_t>(payload, 0)));
      }
    } else {
      packet.sequence = big<std::uint64_t>(payload, 10);
      packet.messages = prefixed_messages(payload.substr(20));
    }
  }
  return packets;
}

struct FirstCopy {
  std::int64_t time;
  std::string address;
  std::string message;
};

/// The messages that came to either address, by sequence number.
inline std::map<std::uint64_t, FirstCopy> first_copies(const std::vector<Packet>& packets,
                                                       const std::vector<std::string>& addresses) {
  std::map<std::uint64_t, FirstCopy> copies;
  for (const Packet& packet : packets) {
    if (std::ranges::count(addresses, packet.address) != 0) {
      std::uint64_t sequence = packet.sequence;
      for (const std::string& message : packet.messages) {
        copies.try_emplace(sequence++, packet.time, packet.address, message);
      }
    }
  }
  return copies;
}

struct TapeRow {
  std::string ts_event, ts_recv, venue, symbol, price, size, side, kind, trade_id, seq, conditions,
      flags;

  friend bool operator==(const TapeRow&, const TapeRow&) = default;
};

inline std::vector<TapeRow> rows_of(std::string_view csv) {
  csv.remove_prefix(csv.find('\n') + 1);
  const auto take = [&csv](char end = ',') {
    std::string field(csv.substr(0, csv.find(end)));
    csv.remove_prefix(field.size() + 1);
    return field;
  };
  std::vector<TapeRow> rows;
  while (!csv.empty()) {
    rows.push_back({take(), take(), take(), take(), take(), take(), take(), take(), take(), take(),
                    take(), take('\n')});
  }
  return rows;
}

}  // namespace tapeline::testing
