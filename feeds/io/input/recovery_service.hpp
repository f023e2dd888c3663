#pragma once

// What a venue says about its recovery services. A replay returns lost messages, trades included.
// A snapshot returns only the present names, orders and books. Nothing here has a socket or a
// thread: feeds/wire/recovery gives those to a client, and feeds/wire/replay to a server.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/stream_report.hpp>

#include "feeds/io/input/protocol.hpp"
#include "feeds/io/input/served_stream.hpp"
#include "feeds/io/input/snapshot.hpp"

namespace tapeline::feeds {

struct MessageRange {
  Frame::Session session{};
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

struct ServiceRequest {
  enum class Kind : std::uint8_t {
    replay,
    snapshot,
    names,  ///< A snapshot for a run that keeps no books.
  };

  Kind kind = Kind::replay;
  /// For a snapshot, `first` is the earliest message that the client could go on from.
  MessageRange range{};
  /// For a server that several channels share.
  std::uint8_t product = 0;
  std::uint8_t channel = 0;
};

/// A server has refused, hung, closed or lied. Its text says why and what to do, and holds nothing
/// of a login or of what the server sent.
class ServiceFault : public std::runtime_error {
 public:
  explicit ServiceFault(const std::string& sentences, bool is_final = false)
      : std::runtime_error(sentences), is_final_(is_final) {}
  /// For a server that has sent what it should not. `what` follows "it sent".
  [[nodiscard]] static ServiceFault sent(const std::string& what) {
    return ServiceFault("it sent " + what + ". Check that this is the address of that service.");
  }

  /// Asking again would only be refused again.
  [[nodiscard]] bool is_final() const noexcept { return is_final_; }

 private:
  bool is_final_;
};

/// One line of a login_file=.
struct LoginField {
  std::string_view key;
  std::size_t width;
};
/// It has every field that its service lists.
using Login = std::map<std::string_view, std::string>;

/// Counts requests by the day, which turns at 05:00 UTC, when New York's markets are shut.
class Quota {
 public:
  explicit Quota(std::uint64_t most_a_day) noexcept : most_(most_a_day) {}

  [[nodiscard]] bool is_spent(std::int64_t now) const noexcept {
    return day_ == day_of(now) && used_ >= most_;
  }
  void use(std::int64_t now, std::uint64_t count = 1) noexcept {
    used_ = (day_ == day_of(now) ? used_ : 0) + count;
    day_ = day_of(now);
  }
  void use_up(std::int64_t now) noexcept { use(now, most_); }

 private:
  [[nodiscard]] static std::int64_t day_of(std::int64_t now) noexcept {
    return ((now / 3'600'000'000'000) - 5) / 24;
  }

  std::uint64_t most_;
  std::uint64_t used_ = 0;
  std::int64_t day_ = 0;
};

/// A TCP connection, for code that may wait. Each call throws ServiceFault if the server has
/// closed it, or has been waited for too long since the last renew().
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  virtual void send(std::string_view bytes) = 0;
  /// Exactly so many bytes, which are valid until the next call.
  [[nodiscard]] virtual std::string_view read(std::size_t size) = 0;
  /// The answer has moved on, which a heartbeat does not show.
  virtual void renew() = 0;
  /// From now on this is sent after each second in which nothing else was.
  virtual void keep_alive(std::string_view heartbeat) = 0;
};

/// The same for a multicast group on which a server answers.
class AnswerGroup {
 public:
  AnswerGroup() = default;
  AnswerGroup(const AnswerGroup&) = delete;
  AnswerGroup& operator=(const AnswerGroup&) = delete;
  virtual ~AnswerGroup() = default;

  [[nodiscard]] virtual std::string_view next_datagram() = 0;
  virtual void renew() = 0;
};

/// The client's side of a connection that stays open, and that carries only requests and their
/// acknowledgements. It outlives each connection, as the quotas do.
class RequestSession {
 public:
  struct Output {
    std::string bytes{};              ///< For the server.
    std::vector<std::string> news{};  ///< For the user.
  };

  RequestSession() = default;
  RequestSession(const RequestSession&) = delete;
  RequestSession& operator=(const RequestSession&) = delete;
  virtual ~RequestSession() = default;

  virtual void on_connect() = 0;
  /// What a connection begins with, such as a login.
  [[nodiscard]] virtual std::string greeting() const { return {}; }
  /// What is sent after each second in which nothing else was.
  [[nodiscard]] virtual std::string heartbeat() const { return {}; }
  /// Whether a refusal or a quota rules the request out. If so, ask() does nothing.
  [[nodiscard]] virtual bool is_barred(const ServiceRequest& request, std::int64_t now) const = 0;
  virtual void ask(const ServiceRequest& request, std::int64_t now, Output& output) = 0;
  /// Returns how many of the bytes it has used. Throws ServiceFault, and after a final one no
  /// other connection is made.
  virtual std::size_t receive(std::string_view bytes, std::int64_t now, Output& output) = 0;
  [[nodiscard]] virtual std::size_t unacknowledged() const = 0;
};
using MakeRequestSession = std::unique_ptr<RequestSession> (*)(const Login& login);

/// How much a replay service may be asked at once.
struct ReplayPace {
  /// 0 if a request is answered by one datagram, with as many messages as fit.
  std::uint64_t most_per_request = 0;
  std::size_t most_in_flight = 32;
  std::int64_t least_wait = 0;  ///< Nanoseconds before a request is repeated.
};

/// Its answers are packets of the feed's own transport. The ways that it cannot be asked are null.
struct ReplayService {
  using Room = std::array<char, 32>;
  using TakePacket = std::function<void(std::string_view packet)>;

  ReplayPace pace{};
  /// How many of a channel's latest messages it keeps, or 0 if it has the whole session.
  std::uint64_t reach = 0;
  /// By UDP.
  std::string_view (*write_request)(const MessageRange& range, Room& room) = nullptr;
  /// By a TCP connection for each request, if tcp:// says so or there is no other way. Throws
  /// ServiceFault unless all of the range comes.
  void (*fetch)(Connection& server, const MessageRange& range, const Login& login,
                const TakePacket& take) = nullptr;
  /// By a shared connection, with the answers on a group that other clients' answers come to too.
  MakeRequestSession make_session = nullptr;
  /// The messages that a packet on that group says the server does not have.
  std::optional<Gap> (*unavailable)(const Frame& frame) = nullptr;
  std::span<const LoginField> login{};
  Serve serve = nullptr;
  /// Its requests, and those for the feed's snapshots, must say which product and channel they
  /// mean.
  bool needs_channel_ids = false;
  /// The packets on its group say that they are retransmissions. If not, they look like the feed's.
  bool marks_answers = true;
};

/// It has either `fetch`, or `make_session` and `read_answer`. They throw ServiceFault.
struct SnapshotService {
  Snapshot (*fetch)(Connection& server, const ServiceRequest& request,
                    const Login& login) = nullptr;
  MakeRequestSession make_session = nullptr;
  Snapshot (*read_answer)(AnswerGroup& group, const ServiceRequest& request) = nullptr;
  std::span<const LoginField> login{};
  std::optional<std::uint64_t> most_a_day{};  ///< For `fetch`.
  std::unique_ptr<MarketImage> (*make_image)() = nullptr;
  Serve serve = nullptr;
};

extern const ReplayService mold_replay;

/// The service that recover= means for a feed, which is MoldUDP64's unless the feed has its own.
[[nodiscard]] inline const ReplayService& replay_service_of(const Protocol* named) noexcept {
  return named != nullptr && named->transport->replay != nullptr ? *named->transport->replay
                                                                 : mold_replay;
}

}  // namespace tapeline::feeds
