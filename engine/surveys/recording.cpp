#include "engine/surveys/recording.hpp"

#include <algorithm>
#include <span>
#include <string_view>

namespace tapeline::feeds {
namespace {

/// A chunk is this, its trades as they lie in memory, and its packets.
struct Head {
  std::uint64_t trades = 0;
  std::uint64_t packets = 0;
  std::uint64_t packet_bytes = 0;
};

constexpr std::size_t longest_packet = std::size_t{5} * 10;

template <class T>
std::span<char> room_of(std::span<T> values) noexcept {
  return {reinterpret_cast<char*>(values.data()), values.size_bytes()};
}

template <class T>
std::string_view bytes_of(std::span<const T> values) noexcept {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

void put(char*& at, std::uint64_t number) noexcept {
  for (; number >= 0x80; number >>= 7U) {
    *at++ = static_cast<char>(number | 0x80U);
  }
  *at++ = static_cast<char>(number);
}

std::uint64_t get(const char*& at) noexcept {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return number;
    }
  }
}

// Times that are close differ only in their low bits, whichever is the greater.
void put_near(char*& at, std::int64_t time, std::int64_t near) noexcept {
  put(at, static_cast<std::uint64_t>(time) ^ static_cast<std::uint64_t>(near));
}

std::int64_t get_near(const char*& at, std::int64_t near) noexcept {
  return static_cast<std::int64_t>(get(at) ^ static_cast<std::uint64_t>(near));
}

}  // namespace

Flow DecodedChunk::take_from(DecodedFeed& feed) {
  packets.clear();
  trades.clear();
  std::vector<std::size_t> counts;
  const Flow flow = feed.step([&](const DecodedFeed::Decoded& decoded) {
    packets.push_back(decoded);
    counts.push_back(decoded.trades.size());
    trades.insert(trades.end(), decoded.trades.begin(), decoded.trades.end());
  });
  std::span<const Trade> rest = trades;
  for (std::size_t packet = 0; packet < packets.size(); ++packet) {
    packets[packet].trades = rest.first(counts[packet]);
    rest = rest.subspan(counts[packet]);
  }
  return flow;
}

void Recording::append(const DecodedChunk& chunk) {
  bytes_.resize(std::max(bytes_.size(), chunk.packets.size() * longest_packet));
  char* at = bytes_.data();
  std::int64_t now = 0;
  for (const DecodedFeed::Decoded& packet : chunk.packets) {
    put(at, packet.stream);
    put(at, packet.trades.size());
    put_near(at, packet.now, std::exchange(now, packet.now));
    put_near(at, packet.progress, now);
    put_near(at, packet.clock_lead.count(), 0);
  }
  const std::string_view packets(bytes_.data(), at);
  const Head head{chunk.trades.size(), chunk.packets.size(), packets.size()};
  for (const std::string_view part :
       {bytes_of(std::span(&head, 1)), bytes_of(std::span(chunk.trades)), packets}) {
    file_.write(file_.allocate(part.size()), part);
  }
}

bool Recording::read(DecodedChunk& chunk) {
  if (bytes_read() == size()) {
    return false;
  }
  const auto fill = [&](std::span<char> room) {
    file_.read(offset_.fetch_add(room.size(), std::memory_order_relaxed), room);
  };
  Head head;
  fill(room_of(std::span(&head, 1)));
  chunk.trades.resize(head.trades);
  fill(room_of(std::span(chunk.trades)));
  fill(std::span(bytes_).first(head.packet_bytes));

  chunk.packets.resize(head.packets);
  std::span<const Trade> rest = chunk.trades;
  const char* at = bytes_.data();
  std::int64_t now = 0;
  for (DecodedFeed::Decoded& packet : chunk.packets) {
    packet.stream = get(at);
    packet.trades = rest.first(get(at));
    rest = rest.subspan(packet.trades.size());
    packet.now = now = get_near(at, now);
    packet.progress = get_near(at, now);
    packet.clock_lead = std::chrono::nanoseconds(get_near(at, 0));
  }
  return true;
}

}  // namespace tapeline::feeds
