// The client of Cboe's gap request proxy. One connection serves all of a venue's units, and the
// messages come back on each unit's gap group.

#include <deque>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/io/input/trading_date.hpp"
#include "feeds/venues/cboe/services.hpp"
#include "feeds/venues/cboe/unit_header.hpp"
#include "feeds/venues/cboe/venue.hpp"

namespace tapeline::feeds {
namespace cboe {
namespace {

constexpr LoginField gap_session_field{"gap_session", 4};
constexpr std::array gap_login{gap_session_field, user_field, password_field};

/// Allows so many requests in any period of a given length, wherever the server's own periods
/// begin.
class RateLimit {
 public:
  RateLimit(std::size_t most, std::int64_t period) noexcept : most_(most), period_(period) {}

  [[nodiscard]] bool is_spent(std::int64_t now) const noexcept {
    return times_.size() == most_ && now - times_.front() < period_;
  }
  void use(std::int64_t now) {
    times_.push_back(now);
    if (times_.size() > most_) {
      times_.pop_front();
    }
  }
  void use_up(std::int64_t now) { times_.assign(most_, now); }

 private:
  std::size_t most_;
  std::int64_t period_;
  std::deque<std::int64_t> times_;  // Of the latest requests.
};

class GapSession final : public RequestSession {
 public:
  explicit GapSession(const Login& login) : login_(login_block_of(login, gap_session_field)) {}

  void on_connect() override {
    is_logged_in_ = false;
    unanswered_ = 0;
    waiting_.clear();
  }
  [[nodiscard]] std::string greeting() const override { return login_; }
  [[nodiscard]] std::string heartbeat() const override { return tcp_block_of(); }

  [[nodiscard]] bool is_barred(const ServiceRequest& request, std::int64_t now) const override {
    return unknown_units_.contains(channel_of(request.range.session)) || in_a_day_.is_spent(now) ||
           in_a_minute_.is_spent(now) || in_a_second_.is_spent(now);
  }

  void ask(const ServiceRequest& request, std::int64_t now, Output& output) override {
    constexpr std::size_t most_waiting = 64;
    if (is_barred(request, now) || (!is_logged_in_ && waiting_.size() == most_waiting)) {
      return;
    }
    if (!is_logged_in_) {
      waiting_.push_back(request);
      return;
    }
    // A range that runs over the wrap is asked for up to it. Its rest is still missing afterwards.
    const std::uint32_t first = on_the_wire(request.range.first);
    std::string body(1, static_cast<char>(channel_of(request.range.session)));
    wire::append_little<std::uint32_t>(body, first);
    wire::append_little<std::uint16_t>(body,
                                       std::min(request.range.count, highest_sequence - first + 1));
    output.bytes += tcp_block_of(message_of(Type::gap_request, body));
    ++unanswered_;
    in_a_second_.use(now);
    in_a_minute_.use(now);
    in_a_day_.use(now);
    if (in_a_day_.is_spent(now) || in_a_minute_.is_spent(now)) {
      output.news.push_back(spent(in_a_day_.is_spent(now) ? "day" : "minute"));
    }
  }

  std::size_t receive(std::string_view bytes, std::int64_t now, Output& output) override {
    const std::string_view block = first_block_in(bytes);
    if (block.empty()) {
      return 0;
    }
    for (const std::string_view one : messages_from_server(block)) {
      if (const Message message(one); message.type() == Type::login_response) {
        require_acceptance(message, gap_session_field);
        is_logged_in_ = true;
        for (const ServiceRequest& request : std::exchange(waiting_, {})) {
          ask(request, now, output);
        }
      } else if (message.type() == Type::gap_response) {
        require_size(message, 10);
        unanswered_ -= unanswered_ > 0 ? 1 : 0;
        if (one[9] != 'A') {
          output.news.push_back(refuse(one[9], static_cast<std::uint8_t>(one[2]), now));
        }
      }
    }
    return block.size();
  }

  [[nodiscard]] std::size_t unacknowledged() const override {
    return is_logged_in_ ? unanswered_ : 1;
  }

 private:
  [[nodiscard]] static std::string spent(std::string_view period) {
    return fmt::format(
        "the quota of gap requests for a {} is spent, so no more are made until that has passed. "
        "Add "
        "line_b=, so that fewer are needed, and snapshot=, to make the books whole.",
        period);
  }

  /// Bars what the status rules out, and returns what to tell the user.
  std::string refuse(char status, std::uint8_t unit, std::int64_t now) {
    switch (status) {
      case 'D':
        in_a_day_.use_up(now);
        return spent("day");
      case 'M':
        in_a_minute_.use_up(now);
        return spent("minute");
      case 'S':
        in_a_second_.use_up(now);
        return spent("second");
      case 'O':
        return "it does not have the messages that were asked for. Add snapshot= to make the books "
               "whole.";
      case 'I':
        unknown_units_.insert(unit);
        return fmt::format(
            "it does not serve unit {}, so nothing more is asked for that. Check that it is this "
            "venue's proxy.",
            unit);
      case 'U':
        return fmt::format("it cannot serve unit {} at present. Try the venue's other proxy.",
                           unit);
      default:
        return "it refused a request. Check that it is a Cboe gap request proxy.";
    }
  }

  std::string login_;
  bool is_logged_in_ = false;
  std::size_t unanswered_ = 0;
  std::vector<ServiceRequest> waiting_;  // For the login to be accepted.
  RateLimit in_a_second_{320, one_second};
  RateLimit in_a_minute_{1500, 60 * one_second};
  Quota in_a_day_{100'000};
  std::set<std::uint8_t> unknown_units_;
};

}  // namespace
}  // namespace cboe

// Each request counts against a quota, so none is repeated in a hurry.
const ReplayService pitch_gap_proxy{
    .pace = {.most_per_request = cboe::most_per_request,
             .most_in_flight = 8,
             .least_wait = 100'000'000},
    .reach = 1'000'000,
    .make_session = [](const Login& login) -> std::unique_ptr<RequestSession> {
      return std::make_unique<cboe::GapSession>(login);
    },
    .login = cboe::gap_login,
    .serve = cboe::serve,
    .marks_answers = false};

}  // namespace tapeline::feeds
