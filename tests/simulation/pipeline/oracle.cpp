#include "simulation/pipeline/oracle.hpp"

#include <algorithm>
#include <utility>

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
  require_of(message,
             trade.ts_event == message.venue_time && trade.seq == message.sequence &&
                 trade.price == std::int64_t{price_of(id)} * 100'000 &&
                 trade.size == std::int64_t{size_of(id)} * Trade::size_scale &&
                 line.symbol == symbol_of(id),
             "is altered");
}

void check_venue(const Market& market, std::uint32_t number, const Outcome& outcome,
                 Coverage& coverage) {
  const Outcome::OfVenue& report = outcome.venues[number];
  const auto from_here = [&](auto start) {
    return std::ranges::find(start, outcome.merged.end(), number, &Outcome::Line::venue);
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
  coverage["resets"] += report.restarts;
}

void check_order(const Market& market, const Outcome& outcome, Coverage& coverage) {
  const bool may_flag = outcome.has_hold || std::ranges::any_of(market.venues, &Venue::clock_jumps);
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
  }
  check_order(market, outcome, coverage);
  check_delivery(outcome, coverage);
}

}  // namespace tapeline::simulation::pipeline
