#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/status_board.hpp>
#include <tapeline/feeds/detail/text/csv_record.hpp>
#include <tapeline/feeds/detail/text/utf8.hpp>
#include <tapeline/feeds/detail/trades/symbols.hpp>
#include <tapeline/feeds/detail/trades/trade_outlet.hpp>

namespace tapeline::feeds {
namespace {

template <class Number>
Number or_refuse(std::optional<Number> number, const FeedInput& input) {
  if (!number) {
    throw FeedError(
        fmt::format("{}: {} The input may be damaged; if not, merge fewer days at once.",
                    input.name, too_many_names()));
  }
  return *number;
}

}  // namespace

std::size_t TradeQueue::take(std::span<Trade> out) noexcept {
  const std::size_t count = std::min(out.size(), trades_.size() - given_);
  std::ranges::copy(waiting().first(count), out.begin());
  drop(count);
  return count;
}

std::uint32_t TradeOutlet::instrument(std::string_view venue, std::string_view symbol) {
  return or_refuse(schema_->names->add_instrument(options().venue.value_or(as_utf8(venue)),
                                                  as_utf8(symbol), input_->number, stream_),
                   *input_);
}

std::uint32_t TradeOutlet::share(std::string_view venue, std::string_view symbol) {
  return options().native_symbols ? instrument(venue, symbol)
                                  : instrument(venue, nasdaq_spelling(symbol));
}

std::uint32_t TradeOutlet::unnamed(std::string_view venue, std::uint64_t index) {
  return instrument(venue, fmt::format("#{}", index));
}

std::uint16_t TradeOutlet::conditions(std::string_view text) {
  return exact_conditions(trimmed(text));
}

std::uint16_t TradeOutlet::exact_conditions(std::string_view text) {
  return or_refuse(schema_->names->add_conditions(as_utf8(text)), *input_);
}

void TradeOutlet::emit(Trade trade) {
  if (options().clock_offset != 0) {
    trade.ts_event = corrected(trade.ts_event);
    trade.ts_recv = trade.knows(TradeField::ts_recv) ? corrected(trade.ts_recv) : 0;
  }
  if (schema_->needs_ts_recv && !trade.knows(TradeField::ts_recv)) [[unlikely]] {
    throw FeedError(fmt::format(
        "{}: trade {} has no receive time, which --key ts_recv and --max-ahead need. Leave them "
        "out.",
        input_->name, tally_.all() + 1));
  }
  if (!is_wanted(trade)) {
    filter();
    return;
  }
  if (std::exchange(gap_due_, false)) {
    trade.set(TradeFlag::gap);
  }
  queue_->push(trade);
  ++tally_.taken;
}

void TradeOutlet::reject(FeedInput& origin, std::uint64_t offset, std::string_view cause,
                         std::string_view message) {
  ++tally_.rejected;
  const std::string reason = fmt::format("byte {}: {}", offset, cause);
  if (origin.reject) {
    origin.reject(0, reason, in_hex(message));
  } else {
    origin.findings.loss(reason +
                         " It was left out. Keep such messages with --rejects FILE, or pass "
                         "--allow-loss.");
  }
}

void TradeOutlet::report(Status status) const {
  const bool is_of_a_symbol = status.kind == StatusKind::halt || status.kind == StatusKind::resume;
  if (wants_statuses() &&
      (!is_of_a_symbol ||
       schema_->selection.keeps_symbol(schema_->names->instrument(status.instrument).symbol))) {
    status.ts_recv = corrected(status.ts_recv);
    schema_->statuses->post(status);
  }
}

std::int64_t TradeOutlet::progress() const noexcept {
  std::int64_t time = 0;
  const bool unusable =
      progress_ == no_progress || __builtin_add_overflow(progress_, options().clock_offset, &time);
  return unusable ? no_progress : time;
}

bool TradeOutlet::is_wanted(const Trade& trade) const {
  const Selection<std::int64_t>& selection = schema_->selection;
  return selection.keeps_all() ||
         (selection.keeps_key(trade.*schema_->key) &&
          selection.keeps_symbol(schema_->names->instrument(trade.instrument).symbol));
}

std::int64_t TradeOutlet::corrected(std::int64_t time) const {
  if (__builtin_add_overflow(time, options().clock_offset, &time)) [[unlikely]] {
    throw FeedError(
        fmt::format("{}: clock_offset= takes trade {} outside the years 1677 to 2262. Lower it.",
                    input_->name, tally_.all() + 1));
  }
  return time;
}

}  // namespace tapeline::feeds
