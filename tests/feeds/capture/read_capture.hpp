#pragma once

#include <array>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "feeds/capture/capture_builder.hpp"
#include "feeds/feed_rig.hpp"
#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::testing {

inline bool operator==(const TestPacket& a, const TestPacket& b) {
  return a.time == b.time && a.frame == b.frame &&
         a.wire_size.value_or(a.frame.size()) == b.wire_size.value_or(b.frame.size());
}

inline void PrintTo(const TestPacket& packet, std::ostream* out) {
  *out << packet.frame.size() << " bytes at " << packet.time;
}

using Packets = std::vector<TestPacket>;

/// All that a reader gave.
struct Capture {
  Packets packets;
  std::vector<bool> timed;
  std::vector<feeds::Interface> interfaces;
  std::vector<std::uint64_t> offsets;
  std::string description;
  std::string passed_over;
  std::vector<std::string> notes;
  std::vector<std::string> losses;
};

inline Capture read_capture(std::unique_ptr<feeds::ByteStream> stream) {
  feeds::FeedInput input{"input"};
  feeds::BlockPool pool(512);
  feeds::ByteWindow window(std::move(stream), pool);
  const auto reader = feeds::open_capture(input, window);
  Capture capture;
  std::array<feeds::CapturedPacket, 3> batch;
  for (feeds::Read got; (got = reader->read(batch)).flow != feeds::Flow::end;) {
    for (const feeds::CapturedPacket& packet : std::span(batch).first(got.size)) {
      capture.packets.push_back({packet.time, std::string(packet.bytes), packet.wire_size});
      capture.timed.push_back(packet.timed);
      capture.interfaces.push_back(*packet.interface);
      capture.offsets.push_back(packet.offset);
    }
  }
  capture.description = reader->description();
  capture.passed_over = reader->passed_over();
  capture.notes = tapeline::texts_of(input.findings.notes());
  capture.losses = tapeline::texts_of(input.findings.losses());
  return capture;
}

inline Capture read_capture(std::string bytes, std::size_t step = std::string::npos) {
  return read_capture(std::make_unique<MemoryStream>(std::move(bytes), step));
}

/// 2023-11-14 22:13:20 UTC.
inline constexpr std::int64_t one_evening = 1'700'000'000'000'000'000;

/// A microsecond apart, each with its own payload, and of every size modulo 4.
inline Packets some_packets(int count) {
  Packets packets;
  for (int number = 0; number < count; ++number) {
    const std::string filler(static_cast<std::size_t>(number % 5), '\0');
    packets.push_back({one_evening + number * 1000, udp_frame(std::to_string(number) + filler)});
  }
  return packets;
}

}  // namespace tapeline::testing
