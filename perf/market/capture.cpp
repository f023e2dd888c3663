#include "perf/market/capture.hpp"

#include <algorithm>

#include "perf/market/bytes.hpp"
#include "perf/market/clock.hpp"

namespace tapeline::market {
namespace {

constexpr std::size_t ethernet_header = 14;
constexpr std::size_t ip_header = 20;
constexpr std::size_t udp_header = 8;
constexpr std::size_t shortest_frame = 60;

/// Ethernet, IPv4 and UDP.
BigEndian network_headers(const Group& group, std::size_t payload) {
  const auto [a, b, c, d] = group.address;
  const std::uint32_t destination = (a * 256U + b) << 16 | (c * 256U + d);
  const std::uint32_t source = 0xc000'0200U + d;  // 192.0.2.0/24 is reserved for examples.
  const auto length = static_cast<std::uint32_t>(ip_header + udp_header + payload);
  constexpr std::uint32_t version_and_size = 0x4500;
  constexpr std::uint32_t do_not_fragment = 0x4000;
  constexpr std::uint32_t hops_and_udp = 0x2011;

  std::uint32_t sum = version_and_size + length + do_not_fragment + hops_and_udp + (source >> 16) +
                      (source & 0xffff) + (destination >> 16) + (destination & 0xffff);
  while (sum > 0xffff) {
    sum = (sum >> 16) + (sum & 0xffff);
  }

  BigEndian headers;
  headers.u48(0x0100'5e00'0000U | (destination & 0x7f'ffff)).u16(0x0200).u32(source).u16(0x0800);
  headers.u16(version_and_size).u16(length).u16(0).u16(do_not_fragment).u16(hops_and_udp);
  headers.u16(~sum).u32(source).u32(destination);
  headers.u16(group.port).u16(group.port).u16(udp_header + payload).u16(0);  // No UDP checksum.
  return headers;
}

}  // namespace

Capture::Capture(OutputFile& file) : file_(&file) {
  constexpr std::uint32_t nanosecond_magic = 0xa1b2'3c4d;
  constexpr std::uint32_t snap_length = 65'535;
  constexpr std::uint32_t ethernet = 1;
  LittleEndian header;
  file.write(
      header.u32(nanosecond_magic).u16(2).u16(4).zeros(8).u32(snap_length).u32(ethernet).view());
}

std::size_t Capture::add_line(const Group& group) {
  lines_.push_back({group});
  return lines_.size() - 1;
}

void Capture::add(std::size_t line, std::int64_t time, std::string_view header,
                  std::string_view body) {
  Line& to = lines_[line];
  const std::size_t payload = header.size() + body.size();
  const std::size_t unpadded = ethernet_header + ip_header + udp_header + payload;
  const std::size_t frame = std::max(unpadded, shortest_frame);
  LittleEndian record;
  record.u32(time / second).u32(time % second).u32(frame).u32(frame);
  to.bytes.append(record.view()).append(network_headers(to.group, payload).view());
  to.bytes.append(header).append(body).append(frame - unpadded, '\0');
  to.waiting.push_back({time, record.view().size() + frame});
}

void Capture::write_before(std::int64_t horizon) {
  while (Line* const line = earliest_before(horizon)) {
    const std::size_t size = line->waiting.front().size;
    file_->write(std::string_view(line->bytes).substr(line->written, size));
    line->written += size;
    line->waiting.pop_front();
  }
  for (Line& line : lines_) {
    line.bytes.erase(0, line.written);
    line.written = 0;
  }
}

Capture::Line* Capture::earliest_before(std::int64_t horizon) {
  Line* earliest = nullptr;
  for (Line& line : lines_) {
    if (!line.waiting.empty() && line.waiting.front().time < horizon) {
      horizon = line.waiting.front().time;
      earliest = &line;
    }
  }
  return earliest;
}

}  // namespace tapeline::market
