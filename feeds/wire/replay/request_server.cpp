#include "feeds/wire/replay/request_server.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/wire/lines/held_packets.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_sessions = 64;
constexpr std::size_t most_at_once = 64;

const SnapshotService* snapshots_over(const Transport& transport) {
  for (const Protocol* const protocol : catalogue().protocols) {
    if (protocol->transport == &transport && protocol->snapshots != nullptr) {
      return protocol->snapshots;
    }
  }
  return nullptr;
}

/// What the role would need for a transport's own service, or nothing.
std::string_view misfit_of(const SendOptions::Server& role, const ReplayService& service,
                           const SnapshotService* snapshots) {
  const bool needs_group =
      (snapshots != nullptr ? snapshots->make_session : service.make_session) != nullptr;
  if (role.group && !needs_group) {
    return "their service does not answer on a group";
  }
  if (!role.group && needs_group) {
    return role.gives_snapshots ? "<<snapshot>> needs ,refresh=HOST:PORT for them"
                                : "<<recover>> needs ,retransmit=HOST:PORT for them";
  }
  const bool can_be_tcp = role.gives_snapshots || role.group || service.fetch != nullptr;
  return role.is_tcp && !can_be_tcp ? "they are asked for by UDP, and not by tcp://" : "";
}

}  // namespace

RequestServer::RequestServer(const Address& address, bool is_tcp, std::string temp_dir)
    : temp_dir_(std::move(temp_dir)) {
  if (is_tcp) {
    tcp_.emplace(address);
  } else {
    udp_.emplace(UdpEndpoint{address}).listen();
  }
}

StreamArchive* RequestServer::archive_for(const SendOptions::Server& role,
                                          const Transport& transport, const Frame& frame) {
  const SnapshotService* const snapshots =
      role.gives_snapshots ? snapshots_over(transport) : nullptr;
  if (transport.replay == nullptr || (role.gives_snapshots && snapshots == nullptr)) {
    return nullptr;
  }
  if (const std::string_view misfit = misfit_of(role, *transport.replay, snapshots);
      !misfit.empty()) {
    unserved_[transport.name] = misfit;
    return nullptr;
  }
  // As for a handler, a service that has no other way needs no tcp://.
  if (!tcp_ && transport.replay->write_request == nullptr) {
    tcp_.emplace(address());
  }
  const Serve service = snapshots != nullptr ? snapshots->serve : transport.replay->serve;
  const StreamKey key{service, role.gives_snapshots,
                      role.group ? std::optional(role.group->to.address) : std::nullopt,
                      frame.session};
  if (const auto known = archives_.find(key); known != archives_.end()) {
    return &known->second;
  }
  if (archives_.size() == most_sessions) {
    return nullptr;
  }
  if (snapshots != nullptr && snapshots->make_session == nullptr &&
      channel_of(frame.session) != 0 &&
      std::ranges::any_of(services_[service], &ServedStream::image)) {
    throw FeedError(fmt::format(
        "<<snapshot>> {}: a request there cannot say which of several channels it means. Give each "
        "channel a server of its own, as <<snapshot>> FROM=HOST:PORT for each of its lines.",
        address().text()));
  }
  UdpSocket* group = nullptr;
  if (role.group) {
    group = &groups_.try_emplace(role.group->to.address, role.group->to).first->second;
    group->prepare_to_send(role.group->hops);
  }
  StreamArchive& archive = archives_.try_emplace(key, temp_dir_, snapshots, group).first->second;
  archive.session = frame.session;
  services_[service].push_back(&archive);
  return &archive;
}

void RequestServer::keep(const SendOptions::Server& role, const Transport& transport,
                         const Frame& frame, const Address& line) {
  if (frame.messages.empty() || frame.sequence == 0 || !can_be_counted(frame) ||
      frame.kind == Frame::Kind::aside || frame.kind == Frame::Kind::retransmission) {
    return;
  }
  if (StreamArchive* const archive = archive_for(role, transport, frame);
      archive != nullptr && !archive->keep(frame, line)) {
    throw FeedError(
        fmt::format("<<{0}>> {1}: {2} has other messages under the same session and numbers as "
                    "another address, so requests would be answered wrongly. Give each channel a "
                    "{3} of its own, as <<{0}>> FROM=HOST:PORT for each of its lines.",
                    role.gives_snapshots ? "snapshot" : "recover", address().text(), line.text(),
                    role.group ? "group" : "server"));
  }
}

std::size_t RequestServer::answer(std::string_view bytes, Caller& caller) {
  for (const auto& [service, streams] : services_) {
    caller.streams = streams;
    if (const std::size_t used = service(bytes, caller); used > 0) {
      answered_ += std::exchange(caller.is_answered, false) ? 1U : 0U;
      return used;
    }
  }
  return 0;
}

std::size_t RequestServer::serve() {
  const std::size_t datagrams = udp_ ? serve_datagrams() : 0;
  if (!tcp_) {
    return datagrams;
  }
  std::size_t count = tcp_->serve(std::bind_front(&RequestServer::answer, this));
  // A group has no flow control, so a long answer is spread out.
  if (const auto now = std::chrono::steady_clock::now(); now >= groups_due_) {
    for (auto& [key, archive] : archives_) {
      count += archive.send_some();
    }
    groups_due_ = count > 0 ? now + std::chrono::microseconds(500) : now;
  }
  sends_ += count;
  return datagrams + count;
}

std::size_t RequestServer::serve_datagrams() {
  std::size_t count = 0;
  for (; count < most_at_once; ++count) {
    std::array<char, 2048> bytes;
    SocketAddress client;
    const ssize_t size = ::recvfrom(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT,
                                    client.get(), &client.size);
    if (size < 0) {
      break;
    }
    Caller caller{.send = [&](std::string_view reply) {
      ::sendto(descriptor(), reply.begin(), reply.size(), MSG_DONTWAIT, client.get(), client.size);
      return true;
    }};
    answer({bytes.data(), static_cast<std::size_t>(size)}, caller);
  }
  return count;
}

void RequestServer::add_notes(Findings& findings) const {
  findings.note(fmt::format("{} answered {} re-requests.", address().text(), answered_));
  for (const auto& [transport, misfit] : unserved_) {
    findings.note(
        fmt::format("{} did not serve the {} packets: {}.", address().text(), transport, misfit));
  }
}

}  // namespace tapeline::feeds
