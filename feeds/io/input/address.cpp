#include <array>
#include <charconv>

#include <arpa/inet.h>
#include <fmt/core.h>

#include <tapeline/feeds/address.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {

std::optional<Address> Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    return std::nullopt;
  }
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), port);
  if (error != std::errc{} || end != text.end()) {
    return std::nullopt;
  }
  const std::string host(text.substr(0, colon));
  std::array<char, 16> bytes{};
  if (::inet_pton(AF_INET, host.c_str(), bytes.data()) == 1) {
    return ipv4(wire::big<std::uint32_t>(bytes.data()), port);
  }
  if (host.starts_with('[') && host.ends_with(']') &&
      ::inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), bytes.data()) == 1) {
    return Address{wire::big<std::uint64_t>(bytes.data()),
                   wire::big<std::uint64_t>(bytes.data() + 8), port};
  }
  return std::nullopt;
}

std::string Address::text() const {
  std::array<char, 16> bytes{};
  wire::put_big(bytes.data(), high);
  wire::put_big(bytes.data() + 8, low);
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (is_ipv4()) {
    return fmt::format("{}:{}", ::inet_ntop(AF_INET, bytes.data() + 12, host.data(), host.size()),
                       port);
  }
  return fmt::format("[{}]:{}", ::inet_ntop(AF_INET6, bytes.data(), host.data(), host.size()),
                     port);
}

}  // namespace tapeline::feeds
