// The client's side of the TCP connection to NYSE's request server.

#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "feeds/venues/pillar/image.hpp"
#include "feeds/venues/pillar/requests.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::feeds {
namespace pillar {
namespace {

constexpr std::array<LoginField, 1> request_login{{{"source_id", source_id_size}}};
constexpr std::size_t response_size = 29;

class Session final : public RequestSession {
 public:
  explicit Session(const Login& login) {
    wire::append_padded(source_id_, login.at("source_id"), source_id_size, '\0');
  }

  void on_connect() override {
    sequence_ = 0;
    open_.clear();
  }

  [[nodiscard]] bool is_barred(const ServiceRequest& request, std::int64_t now) const override {
    return is_refused_ || unknown_channels_.contains({request.product, request.channel}) ||
           quotas_.at(static_cast<std::size_t>(request.kind)).is_spent(now);
  }

  void ask(const ServiceRequest& request, std::int64_t now, Output& output) override {
    if (is_barred(request, now)) {
      return;
    }
    send(message_for(request), now, output);
    open_[sequence_] = request;
    quota_of(request).use(now);
    if (quota_of(request).is_spent(now)) {
      output.news.push_back(spent(request));
    }
  }

  std::size_t receive(std::string_view bytes, std::int64_t now, Output& output) override {
    if (bytes.size() < packet_header_size) {
      return 0;
    }
    const std::size_t size = wire::little<std::uint16_t>(bytes, 0);
    if (size > largest_packet + 100) {  // Earlier versions allowed that much more.
      throw ServiceFault::sent("something other than Pillar packets");
    }
    if (bytes.size() < size) {
      return 0;
    }
    if (const std::string_view fault = pillar_transport.split(bytes.substr(0, size), frame_);
        !fault.empty()) {
      throw ServiceFault::sent(fmt::format("a packet that cannot be read, as {}", fault));
    }
    if (static_cast<Flag>(bytes[2]) == Flag::heartbeat) {
      send(message_of(Type::heartbeat_response, source_id_), now, output);
    }
    for (const std::string_view message : frame_.messages) {
      if (Message{message}.type() == Type::request_response) {
        take_response({message}, now, output);
      } else if (Message{message}.type() == Type::unavailable) {
        output.news.emplace_back("it does not have some messages that it was asked for.");
      }
    }
    return size;
  }

  [[nodiscard]] std::size_t unacknowledged() const override { return open_.size(); }

 private:
  [[nodiscard]] Quota& quota_of(const ServiceRequest& request) {
    return quotas_.at(static_cast<std::size_t>(request.kind));
  }

  [[nodiscard]] static std::string spent(const ServiceRequest& request) {
    return fmt::format(
        "the day's quota of {} requests is spent, so no more are made today. Restart with NYSE's "
        "other request server, or ask NYSE for more.",
        request.kind == ServiceRequest::Kind::replay ? "retransmission" : "refresh");
  }

  [[nodiscard]] std::string message_for(const ServiceRequest& request) const {
    const std::string asker =
        source_id_ + static_cast<char>(request.product) + static_cast<char>(request.channel);
    std::string body;
    if (request.kind == ServiceRequest::Kind::replay) {
      wire::append_little<std::uint32_t>(body, request.range.first);
      wire::append_little<std::uint32_t>(body, request.range.first + request.range.count - 1);
      return message_of(Type::retransmission_request, body + asker);
    }
    wire::append_little<std::uint32_t>(body, 0);  // Every symbol.
    return request.kind == ServiceRequest::Kind::snapshot
               ? message_of(Type::refresh_request, body + asker)
               : message_of(Type::mapping_request, body + asker + '\0');
  }

  void send(const std::string& message, std::int64_t now, Output& output) {
    output.bytes += packet_of(Flag::original, ++sequence_, now, std::array{message});
  }

  void take_response(const Message& response, std::int64_t now, Output& output) {
    if (response.bytes.size() < response_size) {
      throw ServiceFault::sent("a response that is too short");
    }
    const auto open = open_.extract(response.at(4));
    if (const char status = response.bytes[28]; open && status != '0') {
      output.news.push_back(refuse(status, open.mapped(), now));
    }
  }

  /// Bars what the status rules out, and returns what to tell the user.
  std::string refuse(char status, const ServiceRequest& request, std::int64_t now) {
    switch (status) {
      case '1':
        is_refused_ = true;
        return "it refused the SourceID, so nothing more is asked. Correct source_id= in the login "
               "file, check that NYSE knows this host's address, and restart.";
      case '4':
      case '5':
        quota_of(request).use_up(now);
        return spent(request);
      case '6':
        return "it no longer has messages as old as those asked for. Add snapshot= to make the "
               "books whole.";
      case '7':
      case '8':
        unknown_channels_.insert({request.product, request.channel});
        return fmt::format(
            "it does not serve product={},channel={}, so nothing more is asked for that. Correct "
            "{}=, and restart.",
            request.product, request.channel, status == '7' ? "channel" : "product");
      default:
        // NYSE locks out a client that is rejected often.
        is_refused_ = true;
        return "it did not understand a request, so nothing more is asked. Check that it is a "
               "Pillar request server.";
    }
  }

  std::string source_id_;
  std::uint32_t sequence_ = 0;
  std::map<std::uint32_t, ServiceRequest> open_;  // By the number of their packets.
  std::array<Quota, 3> quotas_{Quota(10'000), Quota(500), Quota(500)};  // By kind of request.
  std::set<std::pair<std::uint8_t, std::uint8_t>> unknown_channels_;
  bool is_refused_ = false;
  Frame frame_;
};

std::optional<Gap> unavailable_in(const Frame& frame) {
  const Message message{frame.messages.empty() ? std::string_view() : frame.messages.front()};
  if (message.bytes.size() < 12 || message.type() != Type::unavailable) {
    return std::nullopt;
  }
  return Gap{message.at(4), message.at(8)};
}

}  // namespace

std::unique_ptr<RequestSession> make_request_session(const Login& login) {
  return std::make_unique<Session>(login);
}

}  // namespace pillar

// Each request counts against a quota, so none is repeated in a hurry.
const ReplayService pillar_retransmission{.pace = {.most_per_request = pillar::most_per_request,
                                                   .most_in_flight = 4,
                                                   .least_wait = 100'000'000},
                                          .make_session = pillar::make_request_session,
                                          .unavailable = pillar::unavailable_in,
                                          .login = pillar::request_login,
                                          .serve = pillar::serve_request,
                                          .needs_channel_ids = true};

const SnapshotService pillar_refresh{.make_session = pillar::make_request_session,
                                     .read_answer = pillar::read_refresh,
                                     .login = pillar::request_login,
                                     .make_image = pillar::make_image,
                                     .serve = pillar::serve_request};

}  // namespace tapeline::feeds
