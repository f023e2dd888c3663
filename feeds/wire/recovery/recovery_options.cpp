// Which options go with which venue's services.

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/wire/recovery/recovery_link.hpp"

namespace tapeline::feeds {
namespace {

/// One option, and whether the services that were asked for use it.
struct Need {
  std::string_view key;
  bool is_given;
  bool is_needed;
  std::string_view meaning;
  std::string use;
};

/// The feeds of which something holds, as "feed=a, feed=b or feed=c".
std::string feeds_where(const auto& holds) {
  std::vector<std::string_view> feeds;
  for (const Protocol* const protocol : catalogue().protocols) {
    if (holds(*protocol) && std::ranges::find(feeds, protocol->feed) == feeds.end()) {
      feeds.push_back(protocol->feed);
    }
  }
  std::string text;
  for (std::size_t left = feeds.size(); const std::string_view feed : feeds) {
    const std::string_view separator = --left == 0 ? " or " : ", ";
    text += fmt::format("{}feed={}", text.empty() ? "" : separator, feed);
  }
  return text;
}

bool has_snapshots(const Protocol& protocol) { return protocol.snapshots != nullptr; }
bool replays_on_group(const Protocol& protocol) {
  return replay_service_of(&protocol).make_session != nullptr;
}
bool refreshes_on_group(const Protocol& protocol) {
  return has_snapshots(protocol) && protocol.snapshots->make_session != nullptr;
}
bool replays_need_login(const Protocol& protocol) {
  return !replay_service_of(&protocol).login.empty();
}
bool needs_channel_ids(const Protocol& protocol) {
  return replay_service_of(&protocol).needs_channel_ids;
}

bool is_server(const std::optional<Address>& address) noexcept {
  return !address || (!address->is_multicast() && address->port != 0);
}

std::string fault_in_servers(const UdpFeedOptions& options, const Protocol* named) {
  const ServiceOptions& services = options.services;
  const ReplayService& replay = replay_service_of(named);
  if (options.from_first && !options.recover) {
    return "start=first asks a server for the day so far. Name it with recover=HOST:PORT.";
  }
  if (options.recover && named != nullptr && !named->feed.empty() &&
      named->transport->replay == nullptr) {
    return fmt::format(
        "feed={} cannot ask for missing messages. Leave out recover=, and add line_b=.",
        named->feed);
  }
  if (!is_server(options.recover)) {
    return "recover= is one host's address and port. Give that of the re-request server.";
  }
  if (!is_server(services.snapshot)) {
    return "snapshot= is one host's address and port. Give that of the snapshot server.";
  }
  if (services.recovers_over_tcp && replay.fetch == nullptr && replay.make_session == nullptr) {
    return "MoldUDP64 is asked again by UDP. Leave out tcp://, or name another feed with feed=.";
  }
  if (services.snapshot && (named == nullptr || named->snapshots == nullptr)) {
    return "snapshot= needs a feed that has snapshots. Give " + feeds_where(has_snapshots) + ".";
  }
  return {};
}

}  // namespace

std::string fault_in_recovery(const UdpFeedOptions& options, const FeedOptions& feed) {
  const Protocol* const named = protocol_named_by(feed);
  if (std::string fault = fault_in_servers(options, named); !fault.empty()) {
    return fault;
  }
  const ServiceOptions& given = options.services;
  const ReplayService& replay = replay_service_of(named);
  const SnapshotService* const snapshots = given.snapshot ? named->snapshots : nullptr;
  const bool retransmits = options.recover && replay.make_session != nullptr;
  const bool refreshes = snapshots != nullptr && snapshots->make_session != nullptr;
  const bool logs_in = (options.recover && !replay.login.empty()) ||
                       (snapshots != nullptr && !snapshots->login.empty());
  const bool names_channel = replay.needs_channel_ids && (options.recover || given.snapshot);
  const std::string either = feeds_where(needs_channel_ids) + " with recover= or snapshot=";
  for (const Need& need : std::initializer_list<Need>{
           {"retransmit", given.retransmit.has_value(), retransmits,
            "the channel's retransmission group, as HOST:PORT",
            feeds_where(replays_on_group) + " with recover="},
           {"refresh", given.refresh.has_value(), refreshes,
            "the channel's refresh group, as HOST:PORT",
            feeds_where(refreshes_on_group) + " with snapshot="},
           {"product", given.product.has_value(), names_channel,
            "the feed's ProductID, such as 11 for NYSE Integrated", either},
           {"channel", given.channel.has_value(), names_channel, "the channel's ChannelID", either},
           {"login_file", given.login_file.has_value(), logs_in, "a file of credentials",
            "snapshot=, and for " + feeds_where(replays_need_login) + " with recover="}}) {
    if (need.is_needed && !need.is_given) {
      return fmt::format("its server needs {}=, which is {}. Add it.", need.key, need.meaning);
    }
    if (need.is_given && !need.is_needed) {
      return fmt::format("{}= is for {}. Give that too, or leave it out.", need.key, need.use);
    }
  }
  return {};
}

}  // namespace tapeline::feeds
