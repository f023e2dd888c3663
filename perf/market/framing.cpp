#include "perf/market/framing.hpp"

#include <array>
#include <numeric>

#include "perf/market/clock.hpp"

namespace tapeline::market {
namespace {

void append_bare(std::string& body, std::size_t /*count*/, std::string_view message) {
  body += message;
}

template <class Length>
void append_with_length(std::string& body, std::size_t /*count*/, std::string_view message) {
  body.append(Length().u16(message.size()).view()).append(message);
}

BigEndian pillar_header(const Channel& /*channel*/, const Packet& packet, std::string& body) {
  constexpr std::array delivery_flags{11, 1, 12};  // In the order of Packet::Kind.
  const std::int64_t sent = packet.last_event + publishing_delay;
  LittleEndian header;
  header.u16(16 + body.size()).u8(delivery_flags[static_cast<std::size_t>(packet.kind)]);
  header.u8(packet.count).u32(packet.sequence).u32(sent / second).u32(sent % second);
  return BigEndian().text(header.view());
}

BigEndian mold_header(const Channel& channel, const Packet& packet, std::string& /*body*/) {
  const std::size_t count = packet.kind == Packet::Kind::end_of_session ? 0xffff : packet.count;
  return BigEndian().text(channel.session, 10).u64(packet.sequence).u16(count);
}

BigEndian iex_header(const Channel& channel, const Packet& packet, std::string& body) {
  constexpr int deep = 0x8004;
  constexpr int session = 0x4c3a'0000;
  LittleEndian header;
  header.u8(1).zeros(1).u16(deep).u32(channel.number).u32(session).u16(body.size());
  header.u16(packet.count).u64(packet.bytes_before).u64(packet.sequence);
  return BigEndian().text(header.u64(packet.last_event + publishing_delay).view());
}

BigEndian pitch_header(const Channel& channel, const Packet& packet, std::string& body) {
  LittleEndian header;
  header.u16(8 + body.size()).u8(packet.count).u8(channel.number).u32(packet.sequence);
  return BigEndian().text(header.view());
}

// A packet with no messages has the last number that was sent, and not the next.
BigEndian memx_header(const Channel& /*channel*/, const Packet& packet, std::string& /*body*/) {
  constexpr std::uint64_t session = 0x5441'5045'69ae'c000;
  if (packet.count == 0) {
    const int type = packet.kind == Packet::Kind::end_of_session ? 1 : 0;
    return BigEndian().u8(type).u8(18).u64(session).u64(packet.sequence - 1);
  }
  return BigEndian().u8(2).u8(18).u64(session).u64(packet.sequence).u16(packet.count);
}

void append_to_block(std::string& body, std::size_t count, std::string_view message) {
  constexpr std::size_t place_at = 13;
  body += message;
  body[body.size() - message.size() + place_at] = static_cast<char>(count + 1);
}

// CTS has no empty blocks. Control messages start the day, stand for heartbeats and end the day.
BigEndian cts_header(const Channel& /*channel*/, const Packet& packet, std::string& body) {
  const auto put_time = [&packet](BigEndian& bytes) {
    bytes.u32(packet.last_event / second).u32(packet.last_event % second);
  };
  std::uint64_t sequence = packet.sequence;
  if (packet.count == 0) {
    const bool ends = packet.kind == Packet::Kind::end_of_session;
    sequence -= ends ? 0 : 1;
    const std::string_view heartbeat = sequence == 0 ? "CAS" : "CTS";
    BigEndian control;
    put_time(control.u16(26).text(ends ? "CZS" : heartbeat));
    append_to_block(body, 0, control.zeros_up_to(26).view());
  }
  body.append(body.size() % 2, '\0');
  BigEndian header;
  header.u8(2).u16(20 + body.size()).text("TO").u32(sequence);
  put_time(header.u8(std::max<std::size_t>(packet.count, 1)));
  const auto sum_of = [](std::string_view bytes) {
    return std::accumulate(bytes.begin(), bytes.end(), 0U, [](unsigned sum, char byte) {
      return sum + static_cast<unsigned char>(byte);
    });
  };
  return header.u16(sum_of(header.view()) + sum_of(body));
}

}  // namespace

const Framing pillar_framing{.append = append_bare, .header = pillar_header, .packs_apart = false};
const Framing mold_framing{
    .append = append_with_length<BigEndian>, .header = mold_header, .ends_sessions = true};
const Framing iex_framing{
    .append = append_with_length<LittleEndian>, .header = iex_header, .room = 1'360};
const Framing pitch_framing{.append = append_bare, .header = pitch_header};
const Framing memx_framing{
    .append = append_with_length<BigEndian>, .header = memx_header, .ends_sessions = true};
const Framing cts_framing{.append = append_to_block,
                          .header = cts_header,
                          .room = 980,
                          .packs_apart = false,
                          .ends_sessions = true};

Group Channel::group(std::size_t line) const noexcept {
  const auto site = static_cast<std::uint8_t>(static_cast<int>(venue) + 1);
  const auto host = static_cast<std::uint8_t>(line + 1);
  return {{239, site, number, host},
          static_cast<std::uint16_t>(31'000 + site * 100 + number * 10 + host)};
}

}  // namespace tapeline::market
