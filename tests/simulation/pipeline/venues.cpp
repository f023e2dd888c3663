// A reset that is lost together with the packets after it cannot be told from the bytes, so
// they always arrive, after a lull in which the last session's have. Resets are told by the stamps
// of packets, so those are true, and only the times of messages jump. A session with a name may
// lose its start instead of its end, since any two packets show it.

#include "simulation/pipeline/venues.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "feeds/io/input/catalogue.hpp"
#include "simulation/pipeline/orders.hpp"

namespace tapeline::simulation::pipeline {
namespace {

constexpr std::size_t opening_messages = 4;

test::Messages bytes_of(std::span<const Message> messages) {
  test::Messages all;
  for (const Message& message : messages) {
    all.push_back(message.bytes);
  }
  return all;
}

class VenueMaker {
 public:
  VenueMaker(Random& random, const Market& market, std::uint64_t first_id)
      : random_(&random), market_(&market), next_id_(first_id) {}

  Venue finish(Feeds feeds) && {
    Random& random = *random_;
    const Dialect& dialect = dialects()[random.below(feeds == Feeds::all ? dialects().size() : 4)];
    venue_.dialect = &dialect;
    venue_.has_server =
        (feeds == Feeds::all ? dialect.has_replay : dialect.feed == "itch") && random.one_in(2);
    venue_.clock_jumps = random.one_in(5);
    const auto sessions = random.pick<std::int64_t>({1, 1, 2, 3});
    const std::int64_t length = (market_->calm_at - opening) / sessions;
    for (std::int64_t number = 0; number < sessions; ++number) {
      const std::int64_t start = opening + number * length;
      add_session(start, start + length - 5 * market_->gap_wait);
    }
    for (int left = 8; left > 0; --left) {
      add_message(venue_.sessions.back(), market_->calm_at + (9 - left) * market_->gap_wait / 8);
    }
    for (auto lines = random.pick({1, 2, 2}); lines > 0; --lines) {
      add_line();
    }
    return std::move(venue_);
  }

 private:
  struct Path {
    std::size_t most_packed;
    std::size_t loss_odds;
    std::size_t repeat_odds;
    std::size_t delay_odds;
    std::int64_t lag;
  };

  void add_session(std::int64_t start, std::int64_t end) {
    Session& session = venue_.sessions.emplace_back();
    const Dialect& dialect = *venue_.dialect;
    if (dialect.sessions != Dialect::Sessions::unnamed_keeping_orders) {
      orders_ = {};
    }
    session.name = "DAY" + std::to_string(venue_.sessions.size());
    session.may_lose_start = dialect.sessions == Dialect::Sessions::named &&
                             venue_.sessions.size() > 1 && random_->one_in(2);
    const auto pace = (end - start) / random_->pick({5, 20, 40});
    for (std::int64_t time = start; time < end; time += 1 + random_->up_to(2 * pace)) {
      if (venue_.clock_jumps && random_->one_in(15)) {
        clock_error_ = random_->pick<std::int64_t>({0, -pace, 3 * pace, -2 * second, 2 * second});
      }
      do {
        add_message(session, time);
      } while (session.messages.size() < opening_messages || random_->one_in(3));
    }
  }

  void add_message(Session& session, std::int64_t time) {
    // Coarse times make ties between venues.
    const std::int64_t venue_time = (time + clock_error_) / (20 * microsecond) * 20 * microsecond;
    const std::size_t place = session.messages.size();
    const Dialect& dialect = *venue_.dialect;
    const auto add = [&](std::string bytes) -> Message& {
      return session.messages.emplace_back(Message{.bytes = std::move(bytes),
                                                   .sent = time,
                                                   .venue_time = venue_time,
                                                   .tops = orders_.tops()});
    };
    if (const test::Messages first = dialect.opening != nullptr && place < opening_messages
                                         ? dialect.opening(std::uint64_t(time))
                                         : test::Messages();
        place < first.size()) {
      add(first[place]);
      second_ = time / second;
      return;
    }
    const auto stamp = static_cast<std::uint64_t>(venue_time);
    if (dialect.second != nullptr &&
        std::exchange(second_, venue_time / second) != venue_time / second) {
      add(dialect.second(stamp));
    }
    const bool has_quotes = market_->has_quotes && dialect.change != nullptr;
    if (has_quotes &&
        (place == opening_messages - 1 || (place >= opening_messages && !random_->one_in(3)))) {
      add(dialect.change(orders_.change(next_id_, venue_time, *random_)));
    } else if (!has_quotes && place >= opening_messages && random_->one_in(3)) {
      add(dialect.filler(next_id_, stamp));
    } else {
      add(dialect.trade(next_id_, stamp)).trade_id = next_id_;
    }
    ++next_id_;
  }

  void add_line() {
    const std::int64_t wait = market_->gap_wait;
    const Path path{random_->pick<std::size_t>({1, 3, 8}), random_->pick<std::size_t>({0, 20, 4}),
                    random_->pick<std::size_t>({0, 8}), random_->pick<std::size_t>({0, 15, 4}),
                    random_->pick<std::int64_t>({0, wait / 4, wait + wait / 2})};
    venue_.longest_lag = std::max(venue_.longest_lag, path.lag);
    std::vector<Datagram>& line = venue_.lines.emplace_back();
    for (std::size_t number = 0; number < venue_.sessions.size(); ++number) {
      const std::vector<Message>& messages = venue_.sessions[number].messages;
      for (std::size_t first = 0, end = 0; first < messages.size(); first = end) {
        const std::size_t packed = 1 + random_->below(path.most_packed);
        const std::size_t most = first + (first == 0 && venue_.dialect->opens_alone ? 1 : packed);
        while (end < std::min(most, messages.size()) &&
               messages[end].sent == messages[first].sent) {
          ++end;
        }
        send(line, path, number, first, end);
        if (end == messages.size() || random_->one_in(8)) {
          send(line, path, number, end, end);
        }
      }
    }
    std::ranges::stable_sort(line, {}, &Datagram::arrival);
  }

  /// With no messages it is a heartbeat, or the end of a session.
  void send(std::vector<Datagram>& line, const Path& path, std::size_t number, std::size_t first,
            std::size_t end) {
    Session& session = venue_.sessions[number];
    const Message& last = session.messages[end - 1];
    const bool shows_session =
        session.may_lose_start ? end == session.messages.size() : first < opening_messages;
    const bool is_sure = shows_session || last.sent >= market_->calm_at;
    if (!is_sure && random_->one_in(path.loss_odds)) {
      return;
    }
    const auto messages = std::span(session.messages).subspan(first, end - first);
    const bool ends = first == session.messages.size() && number + 1 < venue_.sessions.size();
    const std::string bytes =
        venue_.dialect->packet({number, first + 1, last.sent, bytes_of(messages), ends});
    const std::string label =
        session.name + " " + std::to_string(first + 1) + "+" + std::to_string(end - first);
    do {
      const bool is_delayed = !is_sure && random_->one_in(path.delay_odds);
      const std::int64_t delay =
          path.lag + (is_delayed ? random_->up_to(2 * market_->gap_wait) : 0);
      line.push_back({last.sent + delay, bytes, label});
      for (Message& message : messages) {
        message.is_timely = message.is_timely || delay < market_->gap_wait;
      }
    } while (!is_sure && random_->one_in(path.repeat_odds));
    session.revealed_end = std::max<std::uint64_t>(session.revealed_end, end + 1);
  }

  Random* random_;
  const Market* market_;
  std::uint64_t next_id_;
  std::int64_t clock_error_ = 0;
  std::int64_t second_ = 0;  ///< The last that the feed has told.
  Orders orders_;
  Venue venue_;
};

/// The one that a request names, or if sessions have no names, the one that is open.
std::size_t session_asked_for(const Venue& venue, const Frame::Session& name, std::int64_t now) {
  const Dialect& dialect = *venue.dialect;
  for (std::size_t number = venue.sessions.size(); number-- > 0;) {
    Frame frame;
    static_cast<void>(feeds::catalogue()
                          .protocol_of(dialect.feed)
                          ->transport->split(dialect.packet({number, 1}), frame));
    if (frame.session == name &&
        (dialect.names_sessions() || venue.sessions[number].messages.front().sent <= now)) {
      return number;
    }
  }
  throw Violation("a request names no session of the venue");
}

}  // namespace

Market make_market(Random& random, bool has_quotes, Feeds feeds) {
  Market market{.gap_wait = random.pick({millisecond, 10 * millisecond}), .has_quotes = has_quotes};
  market.calm_at = opening + random.pick({24, 60}) * market.gap_wait;
  for (auto left = random.pick<std::uint64_t>({1, 2, 2, 3, 4}); left > 0; --left) {
    market.venues.push_back(VenueMaker(random, market, left * 10'000).finish(feeds));
    for (const std::vector<Datagram>& line : market.venues.back().lines) {
      market.last_arrival = std::max(market.last_arrival, line.back().arrival);
    }
  }
  return market;
}

std::string describe(const Market& market) {
  std::string text = "gaps wait " + std::to_string(market.gap_wait / microsecond) + "\n";
  for (std::size_t number = 0; const Venue& venue : market.venues) {
    std::multimap<std::int64_t, std::string> rows;
    for (char name = 'A'; const std::vector<Datagram>& line : venue.lines) {
      for (const Datagram& datagram : line) {
        rows.emplace((datagram.arrival - opening) / microsecond, name + (" " + datagram.label));
      }
      ++name;
    }
    text += "venue " + std::to_string(number++) + ": " + std::string(venue.dialect->name) +
            (venue.has_server ? ", with a server\n" : "\n");
    for (const auto& [arrival, row] : rows) {
      text += "  " + std::to_string(arrival) + " " + row + "\n";
    }
  }
  return text;
}

std::vector<std::string> replies_to(const Venue& venue, const feeds::MessageRange& range,
                                    bool whole, std::int64_t now, Random& random) {
  const std::size_t number = session_asked_for(venue, range.session, now);
  const std::vector<Message>& messages = venue.sessions[number].messages;
  const std::uint64_t end = range.first + range.count;
  // Until a line can have brought the restart, no reply shows which numbers it is of.
  if (!venue.dialect->names_sessions() && number > 0 &&
      now <= messages.front().sent + venue.longest_lag) {
    return {};
  }
  if (range.first == 0 || end - 1 > messages.size() || messages[end - 2].sent > now) {
    // The server's numbers may have started again since the gap.
    require_that(!venue.dialect->names_sessions() && number > 0,
                 "a request asks for messages that have not been sent");
    return {};
  }
  std::vector<std::string> replies;
  for (std::uint64_t first = range.first; first < end && (whole || replies.empty());) {
    const std::uint64_t count = std::min<std::uint64_t>(end - first, 1 + random.below(9));
    replies.push_back(
        venue.dialect->packet({.session = number,
                               .sequence = first,
                               .sent = messages[first + count - 2].sent,
                               .messages = bytes_of(std::span(messages).subspan(first - 1, count)),
                               .is_reply = true}));
    first += count;
  }
  return replies;
}

}  // namespace tapeline::simulation::pipeline
