#include "feeds/wire/capture/datagram_writer.hpp"

#include <algorithm>
#include <utility>

#include "feeds/wire/capture/link_types.hpp"
#include "feeds/wire/capture/packet_encoding.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::uint16_t udp_and_hops = 0x1140;  // Protocol 17, and a limit of 64.

char* put_ipv4(char* out, std::uint32_t source, std::uint32_t host, std::size_t udp_size) noexcept {
  const std::uint32_t first =
      0x4500'0000U + static_cast<std::uint32_t>(ipv4_header_size + udp_size);
  const std::uint16_t hops_and_udp = wire::swapped(udp_and_hops);
  // A ones' complement sum is a sum modulo 65,535, in words of any even width.
  const std::uint64_t sum = (std::uint64_t{first} + hops_and_udp + source + host) % 0xffff;
  out = wire::put_big(out, first);
  out = wire::put_big(out, std::uint32_t{0});
  out = wire::put_big(out, hops_and_udp);
  out = wire::put_big(out, static_cast<std::uint16_t>((0xffff - sum) % 0xffff));
  return wire::put_big(wire::put_big(out, source), host);
}

char* put_ipv6(char* out, std::uint64_t source, const Address& host,
               std::size_t udp_size) noexcept {
  out = wire::put_big(out, std::uint32_t{0x6000'0000});
  out = wire::put_big(out, static_cast<std::uint16_t>(udp_size));
  out = wire::put_big(out, udp_and_hops);
  out = wire::put_big(wire::put_big(out, std::uint64_t{0}), source);
  return wire::put_big(wire::put_big(out, host.high), host.low);
}

}  // namespace

DatagramWriter::DatagramWriter(bool is_pcapng) : is_pcapng_(is_pcapng), batch_(2 * full_batch) {
  begin_file();
}

void DatagramWriter::begin_file() {
  const std::string header =
      is_pcapng_
          ? pcapng_section_header() + pcapng_interface_block({.link_type = link_types::raw_ip})
          : pcap_file_header(link_types::raw_ip);
  batch_.clear();
  batch_.keep(put_text(batch_.room(header.size()).data(), header));
}

// The receiver has checked the UDP checksum and not passed it on, so it is written as 0, for none.
void DatagramWriter::add(std::int64_t time, const Address& destination, Provenance provenance,
                         std::string_view payload) {
  const std::size_t udp_size = udp_header_size + payload.size();
  const std::size_t ip_size =
      (destination.is_ipv4() ? ipv4_header_size : ipv6_header_size) + udp_size;
  packet_.resize(wire_length_size + ip_size);
  char* out = wire::put_little(packet_.data(), static_cast<std::uint32_t>(ip_size));
  out = destination.is_ipv4() ? put_ipv4(out, source_for(provenance),
                                         static_cast<std::uint32_t>(destination.low), udp_size)
                              : put_ipv6(out, source_for(provenance), destination, udp_size);
  out = wire::put_big(wire::put_big(out, destination.port), destination.port);
  out = wire::put_big(wire::put_big(out, static_cast<std::uint16_t>(udp_size)), std::uint16_t{0});
  std::ranges::copy(payload, out);

  const Row row{
      .key = time, .bytes = packet_.data(), .size = static_cast<std::uint32_t>(packet_.size())};
  char* const room = batch_.room(packet_.size() + longest_packet_wrapping).data();
  batch_.keep(is_pcapng_ ? put_pcapng_block(room, row, 0) : put_pcap_record(room, row));
  ++packets_;
}

void DatagramWriter::write_to(ByteSink& file) {
  if (!batch_.text().empty()) {
    file.write(batch_.text());
    discard();
  }
}

std::size_t DatagramWriter::discard() noexcept {
  batch_.clear();
  return std::exchange(packets_, 0);
}

}  // namespace tapeline::feeds
