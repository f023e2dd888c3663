#include "feeds/wire/capture/link_types.hpp"

#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::feeds {

std::string link_type_name(std::uint16_t link_type) {
  switch (link_type) {
    case link_types::ethernet:
      return "Ethernet";
    case link_types::cooked:
      return "Linux cooked v1";
    case link_types::cooked_v2:
      return "Linux cooked v2";
    case link_types::bsd_null:
      return "BSD loopback";
    case link_types::bsd_loop:
      return "OpenBSD loopback";
    case link_types::raw_ip:
      return "raw IP";
    case link_types::old_raw_ip:
    case link_types::openbsd_raw_ip:
      return "raw IP (link type " + std::to_string(link_type) + ')';
    case link_types::raw_ipv4:
      return "raw IPv4";
    case link_types::raw_ipv6:
      return "raw IPv6";
    default:
      return "link type " + std::to_string(link_type);
  }
}

}  // namespace tapeline::feeds
