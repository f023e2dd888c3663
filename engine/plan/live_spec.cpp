#include "engine/plan/live_spec.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "engine/inputs/order_check.hpp"
#include "engine/plan/nats_spec.hpp"
#include "engine/plan/shm_spec.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/shm/publisher.hpp"
#include "feeds/wire/recovery/recovery_link.hpp"

namespace tapeline::engine {
namespace {

using feeds::Address;

Address parse_address(std::string_view place, std::string_view text) {
  try {
    return feeds::resolve_address(
        place, text.substr(text.starts_with(udp_scheme) ? udp_scheme.size() : 0));
  } catch (const feeds::FeedError& error) {
    throw UsageError(error.diagnostic());
  }
}

Address parse_host(std::string_view place, const std::string& text) {
  for (const std::string& spelling : {text + ":0", '[' + text + "]:0"}) {
    if (const std::optional<Address> host = Address::parse(spelling)) {
      return *host;
    }
  }
  throw UsageError(
      fmt::format("{} {} is not a host's address, as in 192.0.2.7.", place, feeds::excerpt(text)));
}

std::uint8_t parse_0_to_255(std::string_view place, std::string_view text) {
  std::uint8_t number = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
      error != std::errc() || end != text.end()) {
    throw UsageError(fmt::format("{}: '{}' is not a whole number from 0 to 255.", place, text));
  }
  return number;
}

/// 0.0.0.0 or ::, which stand for any host.
bool is_wildcard(const Address& address) {
  return address.high == 0 && (address.low == 0 || address.low == Address::ipv4_prefix);
}

/// What is wrong with the options of a line, if anything.
std::string_view fault_of(const feeds::UdpEndpoint& line, bool bypasses_kernel) {
  if (line.source &&
      (!line.address.is_multicast() || line.source->is_multicast() || is_wildcard(*line.source) ||
       line.source->is_ipv4() != line.address.is_ipv4())) {
    return "source= names the one host that sends to a multicast group, in the group's IP version. "
           "Correct it, or leave it out.";
  }
  if (!bypasses_kernel) {
    return line.queue ? "queue= is for receiver=xdp. Add that, or leave it out." : "";
  }
  if (line.interface.empty()) {
    return "receiver=xdp attaches to one interface. Name it with ,iface=NAME.";
  }
  return line.address.is_ipv4() && !is_wildcard(line.address)
             ? ""
             : "receiver=xdp takes one IPv4 group, or one IPv4 address of its interface. Give "
               "that, or leave receiver= out.";
}

constexpr std::string_view tcp_scheme = "tcp://";

Address parse_server_address(std::string_view place, std::string_view text) {
  return parse_address(place, text.substr(text.starts_with(tcp_scheme) ? tcp_scheme.size() : 0));
}

void take_recovery_options(feeds::UdpFeedOptions& udp, PathOptions& split,
                           const std::string& folder) {
  feeds::ServiceOptions& services = udp.services;
  const auto take = [&split](std::string_view key, auto& target, const auto& parse) {
    if (const auto value = take_option(split, key)) {
      target = parse(fmt::format("{}: {}=", split.path, key), *value);
    }
  };
  const auto parse_group = [&udp](std::string_view place, std::string_view text) {
    return feeds::UdpEndpoint{parse_address(place, text), udp.lines.front().interface};
  };
  const auto parse_wait = [](std::string_view place, const std::string& text) {
    return parse_limit(place, text).value_or(std::chrono::nanoseconds::max());
  };
  take("recover", udp.recover, [&services](std::string_view place, std::string_view text) {
    services.recovers_over_tcp = text.starts_with(tcp_scheme);
    return parse_server_address(place, text);
  });
  take("start", udp.from_first, [](std::string_view place, const std::string& text) {
    return parse_choice<bool>(place, text, {{"first", true}, {"now", false}});
  });
  take("snapshot", services.snapshot, parse_server_address);
  take("retransmit", services.retransmit, parse_group);
  take("refresh", services.refresh, parse_group);
  take("product", services.product, parse_0_to_255);
  take("channel", services.channel, parse_0_to_255);
  take("server_timeout", services.server_timeout, parse_wait);
  take("snapshot_wait", services.snapshot_wait, parse_wait);
  if (const auto path = take_option(split, "login_file")) {
    services.login_file = within(folder, *path);
  }
}

feeds::UdpFeedOptions take_udp_options(PathOptions& split, const std::string& folder) {
  const auto place = [&split](std::string_view key) {
    return fmt::format("{}: {}=", split.path, key);
  };
  feeds::UdpFeedOptions udp;
  const std::string interface = take_option(split, "iface").value_or("");
  udp.lines.push_back({parse_address(split.path, split.path), interface});
  if (const auto line_b = take_option(split, "line_b")) {
    udp.lines.push_back({parse_address(place("line_b"), *line_b),
                         take_option(split, "iface_b").value_or(interface)});
  }
  for (const char* const key : {"iface_b", "source_b", "queue_b"}) {
    if (udp.lines.size() == 1 && take_option(split, key)) {
      throw UsageError(place(key) + " is for a second line. Name it with line_b=.");
    }
  }
  for (std::size_t line = 0; line < udp.lines.size(); ++line) {
    const std::string suffix = line == 0 ? "" : "_b";
    if (const auto host = take_option(split, "source" + suffix)) {
      udp.lines[line].source = parse_host(place("source" + suffix), *host);
    }
    if (const auto queue = take_option(split, "queue" + suffix)) {
      udp.lines[line].queue = parse_0_to_255(place("queue" + suffix), *queue);
    }
  }
  udp.bypasses_kernel =
      parse_choice<bool>(place("receiver"), take_option(split, "receiver").value_or("kernel"),
                         {{"kernel", false}, {"xdp", true}});
  take_recovery_options(udp, split, folder);
  if (const auto size = take_option(split, "socket_buffer")) {
    udp.socket_buffer = parse_bytes(place("socket_buffer"), *size);
  }
  if (const auto silence = take_option(split, "silence")) {
    udp.silence = parse_limit(place("silence"), *silence).value_or(std::chrono::nanoseconds::max());
  }
  return udp;
}

/// "[FROM=]REST".
std::pair<std::optional<Address>, std::string> split_from(std::string_view flag,
                                                          const std::string& text) {
  const std::size_t equals = text.substr(0, text.find(',')).find('=');
  if (equals == std::string::npos) {
    return {std::nullopt, text};
  }
  return {parse_address(flag, text.substr(0, equals)), text.substr(equals + 1)};
}

feeds::SendOptions::Route parse_route(std::string_view flag, std::optional<Address> from,
                                      const std::string& target) {
  PathOptions split = split_options(target);
  feeds::SendOptions::Route route{
      from, {parse_address(flag, split.path), take_option(split, "iface").value_or("")}};
  if (const auto hops = take_option(split, "ttl")) {
    route.hops = parse_0_to_255("ttl=", *hops);
  }
  if (!split.options.empty()) {
    throw UsageError(fmt::format("{} {}: there is no option {}=. The options are iface and ttl.",
                                 flag, split.path, split.options.front().first));
  }
  if (route.to.address.port == 0) {
    throw UsageError(fmt::format("{} {}: nothing can be sent to port 0. Name the receiver's.", flag,
                                 split.path));
  }
  return route;
}

/// "[FROM=][tcp://]HOST:PORT[,GROUP=TO]", where TO takes the options of a route.
feeds::SendOptions::Server parse_server(const std::string& text, bool gives_snapshots) {
  const std::string_view flag = gives_snapshots ? "<<snapshot>>" : "<<recover>>";
  const std::string_view group_key = gives_snapshots ? ",refresh=" : ",retransmit=";
  const auto [from, rest] = split_from(flag, text);
  const std::size_t comma = std::min(rest.find(','), rest.size());
  feeds::SendOptions::Server server{from, parse_server_address(flag, rest.substr(0, comma)),
                                    gives_snapshots};
  if (rest.substr(comma).starts_with(group_key)) {
    server.group = parse_route(flag, from, rest.substr(comma + group_key.size()));
  } else if (comma < rest.size()) {
    throw UsageError(fmt::format("{} {}: only {}HOST:PORT may follow the address. Correct it.",
                                 flag, rest.substr(0, comma), group_key));
  }
  server.is_tcp = gives_snapshots || server.group || rest.starts_with(tcp_scheme);
  return server;
}

}  // namespace

std::string shared_tape_name(const std::string& url) {
  std::string name = url.substr(shm_scheme.size());
  if (!feeds::is_shared_tape_name(name)) {
    throw UsageError(url, "a name is up to 200 letters, digits, _, - and dots. Choose another.");
  }
  return name;
}

void take_live_options(InputSpec& input, PathOptions& split, const std::string& folder) {
  if (input.path.starts_with(udp_scheme)) {
    input.udp = take_udp_options(split, folder);
  } else if (input.path.starts_with(shm_scheme)) {
    input.shm = take_shm_input(split, folder);
  } else if (input.path.starts_with(nats_scheme)) {
    input.nats = take_nats_input(split, folder);
  } else {
    throw UsageError(input.path,
                     "this kind of URL cannot be read. Give udp://HOST:PORT, "
                     "shm://NAME, nats://HOST:PORT/SUBJECT, a file or a pipe.");
  }
}

std::string interface_of(std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    if (input.starts_with(udp_scheme)) {
      PathOptions split = split_options(input);
      if (std::optional<std::string> name = take_option(split, "iface")) {
        return std::move(*name);
      }
    }
  }
  return {};
}

bool has_udp_input(std::span<const std::string> inputs) {
  return std::ranges::any_of(
      inputs, [](const std::string& input) { return input.starts_with(udp_scheme); });
}

bool bypasses_kernel(std::span<const std::string> inputs) {
  return std::ranges::any_of(inputs, [](const std::string& input) {
    PathOptions split = split_options(input);
    return input.starts_with(udp_scheme) && take_option(split, "receiver") == "xdp";
  });
}

void check_live_input(const InputSpec& input) {
  const auto refuse = [&input](std::string_view why) {
    return UsageError(input.path, fmt::format("{}", why));
  };
  const feeds::FeedOptions& feed = input.feed;
  if (input.text_option || feed.stream ||
      (input.is_published() &&
       (feed.line_b || feed.symbol_map || feed.feed || feed.own_protocol))) {
    throw refuse("one of its options is for files of another kind. Leave it out.");
  }
  if (!input.udp) {
    return;
  }
  const feeds::UdpFeedOptions& udp = *input.udp;
  const feeds::Protocol* const protocol = feeds::protocol_named_by(feed);
  if (feed.feed && protocol == nullptr) {
    std::string words;
    for (const feeds::Protocol* const known : feeds::catalogue().protocols) {
      words.append(words.empty() ? "" : ", ").append(known->feed);
    }
    throw refuse("that feed= is a kind of file. Give one of " + words + ".");
  }
  for (const feeds::UdpEndpoint& line : udp.lines) {
    if (const std::string_view fault = fault_of(line, udp.bypasses_kernel); !fault.empty()) {
      throw refuse(fault);
    }
  }
  if (const std::string fault = feeds::fault_in_recovery(udp, feed); !fault.empty()) {
    throw refuse(fault);
  }
}

std::optional<feeds::SendOptions> send_options_of(const JobSettings& job) {
  feeds::SendOptions send;
  for (const std::string& output : job.outputs) {
    if (output.starts_with(udp_scheme)) {
      send.routes.push_back(parse_route("-o", std::nullopt, output));
    }
  }
  const bool has_other_outputs = send.routes.size() < job.outputs.size();
  const ReplayOptions replay = job.replay.value_or(ReplayOptions());
  for (const std::string& text : replay.routes) {
    const auto [from, to] = split_from("<<route>>", text);
    if (!from) {
      throw UsageError(fmt::format(
          "<<route>>: '{}' is not FROM=TO. To send every packet there, give -o udp://{}.", text,
          to));
    }
    send.routes.push_back(parse_route("<<route>>", from, to));
  }
  for (const std::string& text : replay.losses) {
    const auto [from, share] = split_from("<<loss>>", text);
    send.losses.push_back({from, parse_share("<<loss>>", share)});
  }
  for (const std::string& text : replay.servers) {
    send.servers.push_back(parse_server(text, /*gives_snapshots=*/false));
  }
  for (const std::string& text : replay.snapshot_servers) {
    send.servers.push_back(parse_server(text, /*gives_snapshots=*/true));
  }
  if (send.routes.empty()) {
    if (!send.losses.empty() || !send.servers.empty()) {
      throw UsageError(
          "<<loss>>, <<snapshot>> and <<recover>> are for packets that are sent. Add -o "
          "udp://HOST:PORT or "
          "<<route>>.");
    }
    return std::nullopt;
  }
  if (has_other_outputs || job.records.value_or(Records::packets) != Records::packets) {
    throw UsageError(
        "a run that sends packets to UDP writes nothing else. Leave out <<as>>, and the other "
        "outputs.");
  }
  send.seed = replay.seed;
  send.temp_dir = limits_of(Plan{job}).directory;
  return send;
}

}  // namespace tapeline::engine
