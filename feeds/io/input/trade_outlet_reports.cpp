// What a TradeOutlet tells besides trades: statuses, losses, notes and the end of its stream.

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/text.hpp"
#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/status_board.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {

StreamEnd TradeOutlet::end_if_heard(std::optional<std::int64_t> heard) const noexcept {
  StreamEnd end{std::max({last_.ts_event, last_filtered_, progress()}), last_.ts_recv,
                last_.instrument};
  // Heartbeats have no time of the venue's, so the quiet is measured on the receiver's clock.
  if (std::int64_t quiet = 0; heard && last_.knows(TradeField::ts_recv) && *heard > last_.ts_recv &&
                              !__builtin_sub_overflow(*heard, last_.ts_recv, &quiet)) {
    end.ts_event = std::max(end.ts_event, after(last_.ts_event, quiet));
    end.ts_recv = *heard;
  }
  return end;
}

// A sorter may be long past the last record, and any other port must promise nothing new.
void TradeOutlet::tell_end(RecordTag tag, const StreamEnd& end, const StreamEnd& sorted_at) {
  const bool is_wanted =
      tag == RecordTag::last_quote ? schema_->needs_nbbo() : schema_->tells_ends && !has_told_end_;
  has_told_end_ = true;
  if (!is_wanted || tally_.taken == 0) {
    return;
  }
  Trade place = last_;
  if (schema_->losses == Losses::before_next_trade) {
    place.ts_event = sorted_at.ts_event;
    place.ts_recv = sorted_at.ts_recv;
  }
  queue_->push(end_record(end, tag, place));
}

void TradeOutlet::end_quotes(StreamEnd end, const StreamEnd& sorted_at) {
  tell_end(RecordTag::end_of_stream, end, end);
  if (books_) {
    for (const std::uint32_t instrument : books_->in_nbbo()) {
      end.instrument = in_this_session(instrument);
      tell_end(RecordTag::last_quote, end, sorted_at);
    }
  }
  if (relayed_quotes_) {
    relayed_quotes_->for_each_whole([&](const Trade& quote) {
      end.instrument = quote.instrument;
      end.is_of_nbbo = quote.tag() == RecordTag::nbbo;
      if (end.is_of_nbbo || !gives_way(quote)) {
        tell_end(RecordTag::last_quote, end, sorted_at);
      }
    });
  }
}

void TradeOutlet::give_waiting_losses(const Trade& neighbour) {
  for (const auto& [loss, occurrence] : waiting_losses_) {
    queue_->push(status_record(loss, neighbour, occurrence));
  }
  waiting_losses_.clear();
}

void TradeOutlet::finish(std::optional<std::int64_t> heard) {
  if (books_) {
    books_->finish();
  }
  const StreamEnd end = end_if_heard(heard);
  tell_end(RecordTag::end_of_stream, end, end);
  if (std::exchange(has_left_out_quotes_, false)) {
    note(
        "it also holds quotes, levels or the NBBO, which were filtered. Name those that you want "
        "with <<as>>.");
  }
  if (const std::uint64_t count = std::exchange(unnamed_left_out_, 0); count > 0) {
    note(fmt::format(
        "<<symbols>> left out {} trade{} with no known symbol, which may have been of "
        "those that you chose. To name them, read the day from its start, with no gaps.",
        count, count == 1 ? "" : "s"));
  }
  if (std::exchange(has_ineligible_sides_, false)) {
    note(
        "some of its quotes have ineligible sides, which are left out of the NBBO. If those are "
        "odd lots, the round lots behind them are not known: record with <<top=round-lot>>.");
  }
  give_waiting_losses(no_neighbour(std::numeric_limits<std::int64_t>::max()));
}

void TradeOutlet::relay(const Status& status) {
  input_->recordings.add(status, *schema_->names);
  // A position is true only of the tape that its own handler made.
  if (status.kind == StatusKind::position) {
    return;
  }
  // A feed's own gap was followed by stale quotes, but an output that dropped records knew of none.
  if (status.kind == StatusKind::gap &&
      schema_->names->conditions(status.reason) == dropped_reason) {
    lose_track();
  }
  if (is_loss(status.kind)) {
    input_->relayed.add(status, schema_->names->instrument(status.instrument).symbol,
                        schema_->names->conditions(status.reason) == dropped_reason);
  }
  report(status, is_loss(status.kind)
                     ? occurrences_[{status.instrument, status.ts_recv, status.first}]++
                     : 0);
}

void TradeOutlet::reject(FeedInput& origin, std::uint64_t offset, std::string_view cause,
                         std::string_view message) {
  ++tally_.rejected;
  tell([&origin, reason = fmt::format("byte {}: {}", offset, cause), bytes = std::string(message)] {
    if (origin.reject) {
      origin.reject(0, reason, in_hex(bytes));
    } else {
      origin.findings.loss(
          reason +
          " It was left out. Keep such messages with <<rejects=FILE>>, or pass <<allow-loss>>.");
    }
  });
}

void TradeOutlet::note(std::string sentence) const {
  tell([input = input_, text = std::move(sentence)] { input->findings.note(text); });
}

void TradeOutlet::loss(std::string sentence) const {
  tell([input = input_, text = std::move(sentence)] { input->findings.loss(text); });
}

void TradeOutlet::tell(std::function<void()> remark) const {
  postponed_ != nullptr ? postponed_->tell(std::move(remark)) : remark();
}

void TradeOutlet::report(Status status, std::uint32_t occurrence) {
  status.ts_recv = corrected(status.ts_recv);
  if ((status.kind == StatusKind::halt || status.kind == StatusKind::resume) &&
      !schema_->selection.keeps_symbol(schema_->names->instrument(status.instrument).symbol)) {
    return;
  }
  const bool is_record = is_loss(status.kind) || schema_->keeps_statuses_in_place;
  if (is_record && schema_->losses == Losses::at_once) {
    queue_->push(status_record(status, last_, occurrence));
  } else if (is_record && schema_->losses == Losses::before_next_trade) {
    waiting_losses_.emplace_back(status, occurrence);
  }
  if (schema_->statuses != nullptr) {
    schema_->statuses->post(status);
  }
}

}  // namespace tapeline::feeds
