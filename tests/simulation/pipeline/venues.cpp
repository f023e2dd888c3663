// A Pillar reset that is lost together with the packets after it cannot be told from the bytes, so
// they always arrive, after a lull in which the last session's have. Resets are told by the stamps
// of packets, so those are true, and only the times of messages jump. A session with a name may
// lose its start instead of its end, since any two packets show it.

#include "simulation/pipeline/venues.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "feeds/lines/datagrams.hpp"
#include "feeds/pillar/channel.hpp"
#include "simulation/pipeline/orders.hpp"

namespace tapeline::simulation::pipeline {
namespace {

using test::big_endian;
using test::little_endian;

constexpr std::size_t opening_messages = 4;

/// A trade, or else a message that only tells the time. No two are alike, as on a real feed.
std::string encode(std::string_view feed, bool is_trade, std::uint64_t id,
                   std::int64_t venue_time) {
  const auto time = static_cast<std::uint64_t>(venue_time);
  if (feed == "itch") {
    const std::string head = big_endian(id % 3 == 0 ? 1 : 2, 2) + big_endian(0, 2) +
                             big_endian(time - static_cast<std::uint64_t>(midnight), 6);
    return !is_trade ? "D" + head + big_endian(id, 8)
                     : "P" + head + big_endian(0, 8) + "B" + big_endian(size_of(id), 4) +
                           padded_symbol(id) + big_endian(price_of(id), 4) + big_endian(id, 8);
  }
  if (feed == "iex") {
    return (!is_trade ? "Q" : "T") + little_endian(0, 1) + little_endian(time, 8) +
           padded_symbol(id) + little_endian(size_of(id), 4) + little_endian(price_of(id), 8) +
           little_endian(id, !is_trade ? 12 : 8);
  }
  const std::string head = little_endian(time / second, 4) + little_endian(time % second, 4) +
                           little_endian(id % 3 == 0 ? 1 : 2, 4) + little_endian(0, 4);
  return !is_trade ? test::pillar_message(223, head + little_endian(id, 16))
                   : test::pillar_message(220, head + little_endian(id, 4) +
                                                   little_endian(price_of(id), 4) +
                                                   little_endian(size_of(id), 4) + "@   ");
}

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

  Venue finish() && {
    Random& random = *random_;
    venue_.feed = random.pick<const char*>({"itch", "itch", "pillar", "iex"});
    venue_.has_server = venue_.feed == "itch" && random.one_in(2);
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
    // A Pillar reset leaves the orders where they are.
    if (venue_.feed != "pillar") {
      orders_ = {};
    }
    session.name = "DAY" + std::to_string(venue_.sessions.size());
    session.may_lose_start =
        venue_.feed != "pillar" && venue_.sessions.size() > 1 && random_->one_in(2);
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
    Message& message = session.messages.emplace_back(Message{{}, time, venue_time});
    message.tops = orders_.tops();
    if (venue_.feed == "pillar" && place < 3) {
      namespace nyse = testing::pillar;
      message.bytes =
          place == 0 ? test::pillar_message(1, little_endian(std::uint64_t(time), 8) + "\x0b\x01")
                     : nyse::mapping(std::uint32_t(place), symbol_of(place + 2));
      return;
    }
    if (market_->has_quotes &&
        (place == opening_messages - 1 || (place >= opening_messages && !random_->one_in(3)))) {
      message.bytes = orders_.change(venue_.feed, next_id_++, venue_time, *random_);
      message.tops = orders_.tops();
      return;
    }
    message.trade_id =
        !market_->has_quotes && place >= opening_messages && random_->one_in(3) ? 0 : next_id_;
    message.bytes = encode(venue_.feed, message.trade_id != 0, next_id_++, venue_time);
  }

  void add_line() {
    const std::int64_t wait = market_->gap_wait;
    const Path path{random_->pick<std::size_t>({1, 3, 8}), random_->pick<std::size_t>({0, 20, 4}),
                    random_->pick<std::size_t>({0, 8}), random_->pick<std::size_t>({0, 15, 4}),
                    random_->pick<std::int64_t>({0, wait / 4, wait + wait / 2})};
    std::vector<Datagram>& line = venue_.lines.emplace_back();
    for (std::size_t number = 0; number < venue_.sessions.size(); ++number) {
      const std::vector<Message>& messages = venue_.sessions[number].messages;
      for (std::size_t first = 0, end = 0; first < messages.size(); first = end) {
        const std::size_t most = first + 1 + random_->below(path.most_packed);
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
    const std::string bytes = packet_of(number, first + 1, last.sent, bytes_of(messages));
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

  [[nodiscard]] std::string packet_of(std::size_t number, std::uint64_t sequence, std::int64_t sent,
                                      const test::Messages& messages) const {
    const Session& session = venue_.sessions[number];
    if (venue_.feed == "iex") {
      return test::iex_packet(std::uint32_t(number + 1), sequence, sent, messages);
    }
    if (venue_.feed == "itch") {
      const bool ends = sequence > session.messages.size() && number + 1 < venue_.sessions.size();
      return ends ? test::mold_end_of_session(session.name, sequence)
                  : test::mold_packet(session.name, sequence, messages);
    }
    using enum test::PillarFlag;
    const test::PillarFlag flag = sequence == 1 ? reset : original;
    return test::pillar_packet(messages.empty() ? heartbeat : flag, sequence, sent, messages);
  }

  Random* random_;
  const Market* market_;
  std::uint64_t next_id_;
  std::int64_t clock_error_ = 0;
  Orders orders_;
  Venue venue_;
};

std::uint64_t number_in(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) {
    number = number << 8U | static_cast<unsigned char>(byte);
  }
  return number;
}

}  // namespace

Market make_market(Random& random, bool has_quotes) {
  Market market{.gap_wait = random.pick({millisecond, 10 * millisecond}), .has_quotes = has_quotes};
  market.calm_at = opening + random.pick({24, 60}) * market.gap_wait;
  for (auto left = random.pick<std::uint64_t>({1, 2, 2, 3, 4}); left > 0; --left) {
    market.venues.push_back(VenueMaker(random, market, left * 10'000).finish());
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
    text += "venue " + std::to_string(number++) + ": " + venue.feed +
            (venue.has_server ? ", with a server\n" : "\n");
    for (const auto& [arrival, row] : rows) {
      text += "  " + std::to_string(arrival) + " " + row + "\n";
    }
  }
  return text;
}

std::string reply_to(const Venue& venue, std::string_view request, std::int64_t now,
                     Random& random) {
  const std::string_view name = request.substr(0, request.find(' '));
  const auto session = std::ranges::find(venue.sessions, name, &Session::name);
  require_that(session != venue.sessions.end(), "a request names no session of the venue");
  const std::uint64_t first = number_in(request.substr(10, 8));
  const std::uint64_t count =
      std::min<std::uint64_t>(number_in(request.substr(18)), 1 + random.below(9));
  require_that(first >= 1 && first + count - 1 <= session->messages.size() &&
                   session->messages[first + count - 2].sent <= now,
               "a request asks for messages that have not been sent");
  return test::mold_packet(session->name, first,
                           bytes_of(std::span(session->messages).subspan(first - 1, count)));
}

}  // namespace tapeline::simulation::pipeline
