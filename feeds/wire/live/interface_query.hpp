#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "feeds/io/files/descriptor.hpp"

namespace tapeline::feeds {

/// Asks an interface's driver what `ethtool` would. Empty if it does not say.
template <class Answer>
[[nodiscard]] std::optional<Answer> ask_driver(const std::string& interface,
                                               std::uint32_t command) {
  Answer answer{};
  answer.cmd = command;
  ifreq request{};
  interface.copy(&request.ifr_name[0], IFNAMSIZ - 1);
  request.ifr_data = reinterpret_cast<char*>(&answer);  // NOLINT(*-reinterpret-cast): a C API
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return ::ioctl(socket.get(), SIOCETHTOOL, &request) == 0 ? std::optional(answer) : std::nullopt;
}

[[nodiscard]] inline unsigned receive_queues_of(const std::string& interface) {
  const auto channels = ask_driver<ethtool_channels>(interface, ETHTOOL_GCHANNELS);
  return std::max(channels ? channels->rx_count + channels->combined_count : 1, 1U);
}

}  // namespace tapeline::feeds
