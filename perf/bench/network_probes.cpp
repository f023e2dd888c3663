// What decides whether a feed's packets arrive, and how soon. Nothing here changes the host.

#include <algorithm>
#include <fstream>
#include <memory>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <ifaddrs.h>
#include <sys/timex.h>

#include <tapeline/perf/host_probes.hpp>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/live/interface_query.hpp"
#include "feeds/wire/live/udp_feed.hpp"
#include "feeds/wire/live/xdp_receivers.hpp"

namespace tapeline::perf {
namespace {

using Verdict = HostCheck::Verdict;

std::optional<long> setting(const std::string& path) {
  long value = 0;
  return std::ifstream("/proc/sys/net/" + path) >> value ? std::optional(value) : std::nullopt;
}

HostCheck judged(std::string name, bool is_ok, std::string found, std::string advice) {
  return {std::move(name), is_ok ? Verdict::ok : Verdict::change, std::move(found),
          is_ok ? "" : std::move(advice)};
}

HostCheck ring_of(const std::string& interface) {
  const auto ring = feeds::ask_driver<ethtool_ringparam>(interface, ETHTOOL_GRINGPARAM);
  if (!ring || ring->rx_max_pending == 0) {
    return {interface + " ring", Verdict::unknown, "its driver does not say"};
  }
  return judged(interface + " ring", ring->rx_pending >= std::min(ring->rx_max_pending, 4096U),
                fmt::format("{} of up to {} packets", ring->rx_pending, ring->rx_max_pending),
                fmt::format("A burst can overflow it. Run: ethtool -G {} rx {}", interface,
                            ring->rx_max_pending));
}

HostCheck coalescing_of(const std::string& interface) {
  const auto found = feeds::ask_driver<ethtool_coalesce>(interface, ETHTOOL_GCOALESCE);
  if (!found) {
    return {interface + " coalescing", Verdict::unknown, "its driver does not say"};
  }
  const bool adapts = found->use_adaptive_rx_coalesce != 0;
  return judged(
      interface + " coalescing", !adapts && found->rx_coalesce_usecs == 0,
      fmt::format("an interrupt may wait {}us{}", found->rx_coalesce_usecs,
                  adapts ? ", and longer under load" : ""),
      fmt::format("Run: ethtool -C {} {}rx-usecs 0", interface, adapts ? "adaptive-rx off " : ""));
}

// The kernel goes by the greater of the two.
HostCheck rp_filter_of(const std::string& interface) {
  const long mode = std::max(setting("ipv4/conf/all/rp_filter").value_or(0),
                             setting("ipv4/conf/" + interface + "/rp_filter").value_or(0));
  return judged(interface + " rp_filter", mode == 0,
                mode == 0
                    ? "off"
                    : fmt::format("{}, so multicast from a host with no route is dropped", mode),
                fmt::format("Add a route to each feed's source, or run: sysctl -w "
                            "net/ipv4/conf/all/rp_filter=0 net/ipv4/conf/{}/rp_filter=0",
                            interface));
}

// Each line has a socket of its own, which joins one group.
HostCheck group_limits() {
  const std::optional<long> groups = setting("ipv4/igmp_max_memberships");
  const std::optional<long> sources = setting("ipv4/igmp_max_msf");
  if (!groups || !sources) {
    return {"multicast groups", Verdict::unknown, "the kernel does not say"};
  }
  return judged("multicast groups", *groups > 0 && *sources > 0,
                fmt::format("a socket may join {} groups of {} sources, and each line needs one",
                            *groups, *sources),
                "Run: sysctl -w net.ipv4.igmp_max_memberships=20 net.ipv4.igmp_max_msf=10");
}

HostCheck clock_synchronisation() {
  timex clock{};
  const int state = ::adjtimex(&clock);
  if (state < 0) {
    return {"clock sync", Verdict::unknown, "the kernel does not say"};
  }
  return judged("clock sync", state != TIME_ERROR,
                state == TIME_ERROR
                    ? "nothing disciplines the clock"
                    : fmt::format("it is disciplined, to about {}us", clock.esterror),
                "Receive times will drift. Run chrony, or ptp4l and phc2sys.");
}

// It is not needed, so its lack is nothing to change.
HostCheck xdp_on(const std::vector<std::string>& interfaces) {
  try {
    for (const std::string& interface : interfaces) {
      feeds::XdpReceivers::require_usable(interface, feeds::UdpFeedOptions().socket_buffer);
    }
    return {"XDP", Verdict::ok, "this user can use receiver=xdp"};
  } catch (const feeds::FeedError& error) {
    return {"XDP", Verdict::unknown, error.what()};
  }
}

/// Each name, and whether it can carry a feed from another host.
std::set<std::pair<std::string, bool>> interfaces_here() {
  ifaddrs* first = nullptr;
  ::getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, ::freeifaddrs);
  std::set<std::pair<std::string, bool>> all;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    all.emplace(one->ifa_name, (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP);
  }
  return all;
}

}  // namespace

std::vector<HostCheck> probe_network(std::vector<std::string> interfaces) {
  for (const std::string& name : interfaces) {
    if (::if_nametoindex(name.c_str()) == 0) {
      throw std::invalid_argument(
          fmt::format("there is no interface {}. `ip link` lists them.", feeds::excerpt(name)));
    }
  }
  if (interfaces.empty()) {
    for (const auto& [name, is_external] : interfaces_here()) {
      if (is_external) {
        interfaces.push_back(name);
      }
    }
  }
  std::vector<HostCheck> checks;
  for (const std::string& name : interfaces) {
    checks.insert(checks.end(), {ring_of(name), coalescing_of(name), rp_filter_of(name)});
  }
  checks.insert(checks.end(),
                {group_limits(), clock_synchronisation(),
                 xdp_on(interfaces.empty() ? std::vector<std::string>{"lo"} : interfaces)});
  return checks;
}

}  // namespace tapeline::perf
