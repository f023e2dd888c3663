#include "feeds/wire/recovery/recovery_link.hpp"

#include <utility>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/wire/live/kernel_receiver.hpp"
#include "feeds/wire/recovery/login_file.hpp"
#include "feeds/wire/recovery/refresh_group.hpp"
#include "feeds/wire/recovery/shared_session.hpp"
#include "feeds/wire/recovery/tcp_replay.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t reply_buffer = std::size_t{1} << 20U;
/// Each request costs a connection, and TCP loses nothing.
constexpr ReplayPace tcp_pace{
    .most_per_request = 50'000, .most_in_flight = 4, .least_wait = 200'000'000};

const char* sentences_for(Complaint complaint) noexcept {
  switch (complaint) {
    case Complaint::no_answer:
      return "no answer came in time, so a gap was given up. Check the addresses and the firewall, "
             "or raise <<gap-wait>>.";
    case Complaint::lacks_messages:
      return "it has not sent some messages that it was asked for. Check that it serves this "
             "channel, or raise <<gap-wait>>.";
    case Complaint::malformed_reply:
      return "a reply is not a packet of this feed, and was dropped. Check the address, and feed=.";
    case Complaint::false_reply:
      return "a reply contradicts the feed, and was dropped. Check that it serves this channel.";
    case Complaint::snapshot_too_old:
      return "its snapshot is older than the messages that were missed, and was dropped. Check "
             "that it serves this channel.";
    case Complaint::snapshot_too_slow:
      return "no snapshot has come in the time that 128 MiB of messages took, so it must be a "
             "later one. Check the server and the link to it.";
    case Complaint::snapshot_too_new:
      break;
  }
  return "its snapshot is of messages that the feed has not sent, and was dropped. Check that it "
         "serves this channel.";
}

/// Puts the live thread's complaints into words.
class Complaints {
 public:
  Complaints(Teller of_replay, Teller of_snapshots)
      : of_replay_(std::move(of_replay)), of_snapshots_(std::move(of_snapshots)) {
    thread_.start([this] {
      thread_.wait({posted_.arrival()});
      while (const std::optional<Complaint> complaint = posted_.take()) {
        (*complaint >= Complaint::snapshot_too_old ? of_snapshots_ : of_replay_)
            .tell(sentences_for(*complaint));
      }
    });
  }

  void post(Complaint complaint) const noexcept { posted_.post(complaint); }

 private:
  Teller of_replay_;
  Teller of_snapshots_;
  Mailbox<Complaint> posted_;
  ColdThread thread_;
};

class LinkMaker {
 public:
  LinkMaker(const UdpFeedOptions& options, const FeedInput& input)
      : options_(&options), services_(&options.services), input_(&input) {}

  [[nodiscard]] Teller teller_for(const std::string& key, const std::optional<Address>& server,
                                  bool is_shared = false) const {
    const std::string place = key + '=' + server.value_or(Address()).text();
    return {services_->say, is_shared ? place : input_->name, is_shared ? "" : place};
  }

  void add_replay(RecoveryLink& link, const ReplayService& service, const Address& server) const {
    link.calls.pace = service.pace;
    if (service.make_session != nullptr) {
      link.replies = open_udp_receiver(services_->retransmit.value(), options_->socket_buffer);
      link.calls.ask = [session = share("recover", server, service.make_session, service.login),
                        request = blank_request()](const MessageRange& range) {
        session->ask({ServiceRequest::Kind::replay, range, request.product, request.channel});
      };
    } else if (services_->recovers_over_tcp || service.write_request == nullptr) {
      auto replay = std::make_unique<TcpReplay>(service, timed(server), login_for(service.login),
                                                teller_for("recover", server));
      link.calls.pace = tcp_pace;
      link.calls.ask = [to = replay.get()](const MessageRange& range) { to->ask(range); };
      link.replies = std::move(replay);
    } else {
      UdpSocket socket({server});
      socket.connect();
      // A request that cannot be sent is as one that was lost: it is sent again.
      link.calls.ask = [descriptor = socket.get(),
                        write = service.write_request](const MessageRange& range) {
        ReplayService::Room room{};
        const std::string_view request = write(range, room);
        ::send(descriptor, request.data(), request.size(), MSG_DONTWAIT);
      };
      link.replies = std::make_unique<KernelReceiver>(std::move(socket), reply_buffer);
    }
  }

  [[nodiscard]] SnapshotFetcher::Fetch fetch_by_tcp(const SnapshotService& service,
                                                    const Address& address) const {
    return [&service, server = timed(address), login = login_for(service.login),
            quota = Quota(service.most_a_day.value_or(UINT32_MAX))](
               const ColdThread& thread, const ServiceRequest& request) mutable {
      if (quota.is_spent(utc_now())) {
        throw ServiceFault(
            "the day's quota of snapshots is spent, so books stay stale after a gap. Add "
            "recover= or line_b=, so that fewer are needed.");
      }
      TcpConnection connection(thread, server);
      quota.use(utc_now());
      return service.fetch(connection, request, login);
    };
  }

  [[nodiscard]] SnapshotFetcher::Fetch fetch_from_group(const SnapshotService& service,
                                                        const Address& server) const {
    const std::shared_ptr<DatagramReceiver> group =
        open_udp_receiver(services_->refresh.value(), options_->socket_buffer);
    return [&service, group, blank = blank_request(), timeout = services_->server_timeout,
            session = share("snapshot", server, service.make_session, service.login)](
               const ColdThread& thread, const ServiceRequest& wanted) {
      const ServiceRequest request{wanted.kind, wanted.range, blank.product, blank.channel};
      RefreshGroup answers(thread, *group, *session, request, timeout);
      return service.read_answer(answers, request);
    };
  }

 private:
  [[nodiscard]] ServerAddress timed(const Address& server) const {
    return {server, services_->server_timeout};
  }
  [[nodiscard]] ServiceRequest blank_request() const {
    return {.product = services_->product.value_or(0), .channel = services_->channel.value_or(0)};
  }
  [[nodiscard]] Login login_for(std::span<const LoginField> fields) const {
    return fields.empty() ? Login() : read_login(services_->login_file.value(), fields);
  }
  [[nodiscard]] std::shared_ptr<SharedSession> share(const std::string& key, const Address& server,
                                                     MakeRequestSession make,
                                                     std::span<const LoginField> fields) const {
    return SharedSession::with(timed(server), make, login_for(fields),
                               teller_for(key, server, /*is_shared=*/true));
  }

  const UdpFeedOptions* options_;
  const ServiceOptions* services_;
  const FeedInput* input_;
};

}  // namespace

RecoveryLink open_recovery(const UdpFeedOptions& options, const FeedInput& input) {
  const Protocol* const named = protocol_named_by(input.options);
  const std::optional<Address>& snapshot = options.services.snapshot;
  const LinkMaker maker(options, input);
  RecoveryLink link;
  if (options.recover) {
    maker.add_replay(link, replay_service_of(named), *options.recover);
  }
  if (snapshot) {
    const SnapshotService& service = *named->snapshots;
    link.calls.snapshots = std::make_shared<SnapshotFetcher>(
        service.fetch != nullptr ? maker.fetch_by_tcp(service, *snapshot)
                                 : maker.fetch_from_group(service, *snapshot),
        maker.teller_for("snapshot", snapshot));
  }
  if ((options.recover || snapshot) && options.services.say) {
    link.calls.complain =
        std::bind_front(&Complaints::post,
                        std::make_shared<Complaints>(maker.teller_for("recover", options.recover),
                                                     maker.teller_for("snapshot", snapshot)));
  }
  return link;
}

}  // namespace tapeline::feeds
