#include "feeds/wire/replay/packet_sender.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <poll.h>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/bytes/digest.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/wire/capture/checksum_judge.hpp"
#include "feeds/wire/capture/datagrams.hpp"
#include "feeds/wire/replay/request_server.hpp"

namespace tapeline::feeds {
namespace {

/// What becomes of the packets that went to one address.
struct Treatment {
  std::vector<const UdpSocket*> sockets{};
  std::vector<std::pair<RequestServer*, const SendOptions::Server*>> servers{};
  double loss = 0;
};

bool applies(const std::optional<Address>& from, const Address& address) noexcept {
  return from.value_or(address) == address;
}

}  // namespace

class PacketSender::State {
 public:
  explicit State(const SendOptions& options) : options_(options), random_(options.seed) {
    for (const SendOptions::Route& route : options.routes) {
      sockets_.emplace_back(route.to).prepare_to_send(route.hops);
    }
    for (const SendOptions::Server& server : options.servers) {
      servers.try_emplace({server.at, server.is_tcp}, server.at, server.is_tcp, options.temp_dir);
    }
  }

  /// Returns whether it went anywhere.
  bool take(const Datagram& datagram, bool is_wanted) {
    const Treatment& treatment = treatment_of(datagram.destination);
    if (const Transport* const transport =
            treatment.servers.empty() ? nullptr : split_frame(datagram.payload)) {
      for (const auto& [server, role] : treatment.servers) {
        server->keep(*role, *transport, frame_, datagram.destination);
      }
    }
    if (!is_wanted || treatment.sockets.empty()) {
      return false;
    }
    if (treatment.loss > 0 && is_to_be_lost(datagram.payload, treatment.loss)) {
      ++lost_on_purpose_;
      return false;
    }
    for (const UdpSocket* const socket : treatment.sockets) {
      socket->send(datagram.payload);
    }
    digest.add(datagram.payload);
    return true;
  }

  std::size_t serve() {
    std::size_t count = 0;
    for (auto& [address, server] : servers) {
      count += server.serve();
    }
    return count;
  }

  [[nodiscard]] Findings findings() const {
    Findings findings;
    note_routes(findings);
    if (lost_on_purpose_ > 0) {
      findings.note(fmt::format("<<loss>> left out {} packets.", lost_on_purpose_));
    }
    for (const auto& [address, server] : servers) {
      server.add_notes(findings);
    }
    if (damaged > 0) {
      findings.loss(
          fmt::format("{} packets are cut short or malformed in the capture, and were not sent. "
                      "Replay the other line, capture with no snap length, or pass <<allow-loss>>.",
                      damaged));
    }
    return findings;
  }

  std::map<std::pair<Address, bool>, RequestServer> servers;  // By address, and whether by TCP.
  Digest digest;
  std::uint64_t damaged = 0;

 private:
  const Treatment& treatment_of(const Address& address) {
    const auto [entry, is_new] = treatments_.try_emplace(address);
    Treatment& treatment = entry->second;
    for (std::size_t route = 0; is_new && route < sockets_.size(); ++route) {
      if (applies(options_.routes[route].from, address)) {
        treatment.sockets.push_back(&sockets_[route]);
      }
    }
    for (std::size_t index = 0; is_new && index < options_.servers.size(); ++index) {
      if (const SendOptions::Server& role = options_.servers[index]; applies(role.from, address)) {
        treatment.servers.emplace_back(&servers.at({role.at, role.is_tcp}), &role);
      }
    }
    for (std::size_t index = 0; is_new && index < options_.losses.size(); ++index) {
      const SendOptions::Loss& loss = options_.losses[index];
      treatment.loss = applies(loss.from, address) ? loss.share : treatment.loss;
    }
    return treatment;
  }

  // Heartbeats are spared, so that a receiver can always learn what it has lost.
  bool is_to_be_lost(std::string_view payload, double share) {
    return static_cast<double>(random_() >> 11U) * 0x1p-53 < share &&
           (split_frame(payload) == nullptr || !frame_.messages.empty());
  }

  /// Fills `frame_`, and returns its transport, or null if it has none.
  const Transport* split_frame(std::string_view payload) {
    for (const Transport* const transport : catalogue().transports) {
      if (transport->split(payload, frame_).empty()) {
        return transport;
      }
    }
    return nullptr;
  }

  void note_routes(Findings& findings) const {
    std::vector<std::string> unrouted;
    for (const auto& [address, treatment] : treatments_) {
      if (treatment.sockets.empty()) {
        unrouted.push_back(address.text());
      }
    }
    if (!unrouted.empty()) {
      constexpr std::size_t most_named = 8;
      findings.note(fmt::format(
          "packets to {}{} had no <<route>>, and were not sent.",
          fmt::join(std::span(unrouted).first(std::min(unrouted.size(), most_named)), ", "),
          unrouted.size() > most_named ? " and others" : ""));
    }
    for (const SendOptions::Route& route : options_.routes) {
      if (route.from && !treatments_.contains(*route.from)) {
        findings.note(
            fmt::format("no packet went to {}. tapeline inspect lists the addresses of a capture.",
                        route.from->text()));
      } else if (!route.from && treatments_.size() > 2) {
        findings.note(
            fmt::format("the packets of {} addresses all went to {}, and a live input reads one "
                        "channel. Part them with <<route>> FROM=TO.",
                        treatments_.size(), route.to.address.text()));
      }
    }
  }

  SendOptions options_;
  std::deque<UdpSocket> sockets_;  // By route.
  std::map<Address, Treatment> treatments_;
  std::mt19937_64 random_;
  Frame frame_;
  std::uint64_t lost_on_purpose_ = 0;
};

class PacketSender::SendingSink final : public Sink<Row> {
 public:
  SendingSink(State& state, const InterfaceTable& interfaces,
              std::optional<std::int64_t> from) noexcept
      : state_(&state), table_(&interfaces), from_(from) {}

  void open(const Context& context) override {
    sent_ = &context.counter("rows_written");
    filtered_ = &context.counter("filtered");
    dropped_ = &context.counter("dropped");
    digest_ = &context.counter("digest");
  }

  std::size_t push(std::span<const Item<Row>> batch) override {
    // Few at a time, so that the pacer and the servers are not kept waiting.
    batch = batch.first(std::min<std::size_t>(batch.size(), 32 - taken_));
    taken_ += batch.size();
    for (const Item<Row>& item : batch) {
      send(item.value);
    }
    for (const Item<Row>& item : batch) {
      item.value.block->release();
    }
    return batch.size();
  }

  Step poll(std::chrono::nanoseconds now) override {
    taken_ = 0;
    const auto& servers = state_->servers;
    // Only one descriptor can be waited on, so any others are looked at by the clock.
    const bool has_others =
        servers.size() > 1 || (!servers.empty() && servers.begin()->second.has_tcp());
    return {.work = state_->serve(),
            .deadline =
                has_others ? now + std::chrono::microseconds(500) : std::chrono::nanoseconds::max(),
            .descriptor = servers.empty() ? -1 : servers.begin()->second.descriptor()};
  }

  bool finish() override {
    digest_->set(state_->digest.value());
    return true;
  }

 private:
  struct Tap {
    Interface interface{};
    DatagramFinder finder{};
    ChecksumJudge judge{};
  };

  void send(const Row& packet) {
    const auto [entry, is_new] = taps_.try_emplace(packet.group);
    Tap& tap = entry->second;
    if (is_new) {
      tap.interface = table_->at(packet.group).interface;
    }
    Datagram datagram = tap.finder.find({.time = packet.key,
                                         .wire_size = wire::little<std::uint32_t>(packet.bytes),
                                         .bytes = frame_of(packet),
                                         .interface = &tap.interface});
    // Sending it would give a damaged datagram a sound checksum.
    std::optional<ChecksumJudge::Suspect> suspect;
    if (datagram.kind == Datagram::Kind::udp) {
      tap.judge.witness(datagram, suspect);
    }
    if (suspect) {
      tap.judge.judge(*suspect, datagram);
    }
    const bool is_wanted = packet.key >= from_.value_or(packet.key);
    if (datagram.kind == Datagram::Kind::udp && state_->take(datagram, is_wanted)) {
      sent_->add();
    } else if (is_wanted && (datagram.kind == Datagram::Kind::malformed ||
                             datagram.kind == Datagram::Kind::unknown_link)) {
      dropped_->add();
      ++state_->damaged;
    } else {
      filtered_->add();
    }
  }

  State* state_;
  const InterfaceTable* table_;
  std::optional<std::int64_t> from_;
  std::map<std::uint32_t, Tap> taps_;  // By interface.
  std::size_t taken_ = 0;
  Counter* sent_ = nullptr;
  Counter* filtered_ = nullptr;
  Counter* dropped_ = nullptr;
  Counter* digest_ = nullptr;
};

PacketSender::PacketSender(const SendOptions& options) : state_(std::make_unique<State>(options)) {}
PacketSender::~PacketSender() = default;

std::unique_ptr<Sink<Row>> PacketSender::make_sink(const InterfaceTable& interfaces,
                                                   std::optional<std::int64_t> from) {
  return std::make_unique<SendingSink>(*state_, interfaces, from);
}

// A receiver may ask for ever for what there is no answer to, so only answers keep it here.
void PacketSender::linger() {
  constexpr std::chrono::milliseconds quiet{500};
  std::vector<pollfd> sockets;
  sockets.reserve(state_->servers.size());
  for (const auto& [address, server] : state_->servers) {
    sockets.push_back({.fd = server.descriptor(), .events = POLLIN, .revents = 0});
  }
  auto end = std::chrono::steady_clock::now() + quiet;
  while (!sockets.empty() && std::chrono::steady_clock::now() < end) {
    ::poll(sockets.data(), sockets.size(), 1);
    for (auto& [address, server] : state_->servers) {
      const std::uint64_t before = server.progress();
      server.serve();
      end = server.progress() != before ? std::chrono::steady_clock::now() + quiet : end;
    }
  }
}

std::vector<Address> PacketSender::server_addresses() const {
  std::vector<Address> addresses;
  addresses.reserve(state_->servers.size());
  for (const auto& [address, server] : state_->servers) {
    addresses.push_back(server.address());
  }
  return addresses;
}

Findings PacketSender::findings() const { return state_->findings(); }

}  // namespace tapeline::feeds
