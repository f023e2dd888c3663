#include "simulation/pipeline/oracle.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <tapeline/core/quote.hpp>

namespace tapeline::simulation::pipeline {
namespace {

bool is_flagged(const Trade& trade) {
  return trade.has(TradeFlag::late) || trade.has(TradeFlag::bad_time);
}

/// A message, and where it is in its venue's day.
struct Placed : Message {
  std::uint32_t venue;
  std::string_view session;
  std::uint64_t sequence;
};

void require_of(const Placed& trade, bool holds, const char* failure) {
  if (!holds) {
    throw Violation("venue " + std::to_string(trade.venue) + ", " + std::string(trade.session) +
                    " " + std::to_string(trade.sequence) + ": the trade " + failure);
  }
}

void check_fields(const Placed& message, const Outcome::Line& line) {
  const std::uint64_t id = message.trade_id;
  const Trade& trade = line.trade;
  const std::int64_t error = trade.ts_event - message.venue_time;
  require_of(message,
             (trade.has(TradeFlag::time_inferred) ? error % second : error) == 0 &&
                 trade.seq == message.sequence &&
                 trade.price == std::int64_t{price_of(id)} * 100'000 &&
                 trade.size == std::int64_t{size_of(id)} * Trade::size_scale &&
                 line.symbol == symbol_of(id),
             "is altered");
}

void check_venue(const Market& market, std::uint32_t number, const Outcome& outcome,
                 Coverage& coverage) {
  const Outcome::OfVenue& report = outcome.venues[number];
  const auto from_here = [&](auto start) {
    return std::find_if(start, outcome.merged.end(), [number](const Outcome::Line& line) {
      return line.venue == number && line.trade.is_trade();
    });
  };
  auto next = from_here(outcome.merged.begin());
  bool follows_loss = false;
  for (const Session& session : market.venues[number].sessions) {
    for (std::uint64_t sequence = 1; sequence <= session.messages.size(); ++sequence) {
      const Placed message{session.messages[sequence - 1], number, session.name, sequence};
      if (message.trade_id == 0) {
        continue;
      }
      if (next != outcome.merged.end() && next->trade.trade_id == message.trade_id) {
        check_fields(message, *next);
        require_of(
            message,
            !std::exchange(follows_loss, false) || sequence == 1 || next->trade.has(TradeFlag::gap),
            "follows a loss with no flag");
        next = from_here(next + 1);
        continue;
      }
      require_of(message, message.sent < market.calm_at, "is lost after the faults have stopped");
      require_of(message, !message.is_timely || outcome.host_clock_jumps,
                 "is lost, though it came in time");
      // What no packet told of, at the end of a session, nobody could report.
      if (sequence < session.revealed_end) {
        const bool is_reported = std::ranges::any_of(report.gaps, [sequence](const Status& gap) {
          return gap.first <= sequence && sequence <= gap.last;
        });
        require_of(message, is_reported && !report.losses.empty(), "is lost with no report");
        follows_loss = true;
        ++coverage["losses"];
      }
    }
    follows_loss = false;
  }
  require_that(next == outcome.merged.end(), "a trade is made up, repeated or out of its turn");
  require_that(report.missing > 0 || report.losses.empty() || outcome.host_clock_jumps,
               "a loss is reported, and none is missing");
  coverage["recoveries"] += report.recovered;
  coverage["recoveries of " + std::string(market.venues[number].dialect->name)] += report.recovered;
  coverage["messages of " + std::string(market.venues[number].dialect->name)] +=
      market.venues[number].sessions.back().messages.size();
  coverage["resets"] += report.restarts;
}

// A quote that no message brings about has the number of the last that gave any.
bool was_ever_true(const Venue& venue, const std::string& symbol, const Top& top,
                   std::uint64_t sequence) {
  const bool is_new_session = top == Top{} && venue.sessions.size() > 1 &&
                              venue.dialect->sessions != Dialect::Sessions::unnamed_keeping_orders;
  return is_new_session || std::ranges::any_of(venue.sessions, [&](const Session& session) {
           return sequence <= session.messages.size() &&
                  session.messages[sequence - 1].tops.at(symbol) == top;
         });
}

void check_quotes(const Venue& venue, std::uint32_t number, const Outcome& outcome,
                  Coverage& coverage) {
  std::map<std::string, std::optional<Top>> given{{"IBM", Top{}},
                                                  {"GE", Top{}}};  // Empty if stale.
  std::set<std::pair<std::uint64_t, Top>> all;
  for (const Outcome::Line& line : outcome.merged) {
    if (line.venue != number || line.trade.is_trade()) {
      continue;
    }
    const Quote quote = quote_in(line.trade);
    const Top top{quote.bid.price / 100'000, quote.bid.size / Trade::size_scale,
                  quote.ask.price / 100'000, quote.ask.size / Trade::size_scale};
    const bool is_stale = quote.flags.has(QuoteFlag::stale);
    require_that(is_stale || was_ever_true(venue, line.symbol, top, quote.seq.value()),
                 "a quote is wrong, and not stale");
    given[line.symbol] = is_stale ? std::nullopt : std::optional(top);
    all.emplace(quote.seq.value(), top);
    ++coverage[is_stale ? "stale quotes" : "true quotes"];
  }
  const bool has_missed = outcome.venues[number].missing > 0;
  const bool has_one_session = venue.sessions.size() == 1;
  for (const auto& [symbol, top] : venue.sessions.back().messages.back().tops) {
    // A market that has always seemed empty has no quote to flag.
    const bool claims_nothing =
        !given[symbol] || (given[symbol] == Top{} && (has_missed || !has_one_session));
    require_that(claims_nothing || given[symbol] == top,
                 "the last quote is out of date, and not stale");
    require_that(given[symbol] || has_missed || !has_one_session || outcome.host_clock_jumps,
                 "a quote stays stale for no cause");
    const std::vector<Message>& messages = venue.sessions.front().messages;
    for (std::size_t place = 1; has_one_session && !has_missed && place < messages.size();
         ++place) {
      const Top now = messages[place].tops.at(symbol);
      require_that(now == messages[place - 1].tops.at(symbol) || all.contains({place + 1, now}),
                   "a quote is lost");
    }
  }
}

void check_order(const Market& market, const Outcome& outcome, Coverage& coverage) {
  // A second that is inferred from a wrong clock is wrong too.
  const auto infers_seconds = [](const Venue& venue) { return venue.dialect->second != nullptr; };
  const bool may_flag =
      outcome.has_hold || std::ranges::any_of(market.venues, &Venue::clock_jumps) ||
      (outcome.host_clock_jumps && std::ranges::any_of(market.venues, infers_seconds));
  std::pair<std::int64_t, std::uint32_t> last{};
  std::uint64_t late = 0;
  for (const auto& [trade, venue, symbol] : outcome.merged) {
    late += trade.has(TradeFlag::late) ? 1U : 0U;
    coverage["bad times"] += trade.has(TradeFlag::bad_time) ? 1U : 0U;
    require_that(may_flag || !is_flagged(trade), "a trade is flagged for no cause");
    if (!is_flagged(trade)) {
      require_that(trade.ts_event >= last.first, "a trade is silently out of order");
      require_that(outcome.has_hold || std::pair(trade.ts_event, venue) >= last,
                   "a tie is out of order");
      last = {trade.ts_event, venue};
    }
  }
  require_that(late == outcome.late, "the late trades are miscounted");
  coverage["late trades"] += late;
}

void check_delivery(const Outcome& outcome, Coverage& coverage) {
  std::vector<Trade> kept;
  for (const Outcome::Line& line : outcome.merged) {
    if (is_kept(line.trade)) {
      kept.push_back(line.trade);
    }
  }
  require_that(outcome.sent == kept, "the region or the batcher has changed the tape");
  require_that(!outcome.has_hold || outcome.sent_before_stop == kept.size(),
               "trades wait on after the faults have stopped");
  const Ledger& ledger = outcome.ledger;
  require_that(ledger.balanced() && ledger.in == outcome.merged.size() &&
                   ledger.out == kept.size() && ledger.rejected + ledger.dropped == 0,
               "the ledger is wrong");
  coverage["trades"] += kept.size();
  coverage["retries"] += outcome.retries;
  coverage["host clock jumps"] += outcome.host_clock_jumps ? 1U : 0U;
}

}  // namespace

void check(const Market& market, const Outcome& outcome, Coverage& coverage) {
  for (std::uint32_t venue = 0; venue < market.venues.size(); ++venue) {
    check_venue(market, venue, outcome, coverage);
    if (market.has_quotes) {
      check_quotes(market.venues[venue], venue, outcome, coverage);
    }
  }
  check_order(market, outcome, coverage);
  check_delivery(outcome, coverage);
}

}  // namespace tapeline::simulation::pipeline
