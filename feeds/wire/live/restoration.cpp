#include "feeds/wire/live/restoration.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t journal_size = std::size_t{128} << 20U;
constexpr std::int64_t longest_snapshot_lead = 10'000'000'000;

}  // namespace

Restoration::Restoration(const RecoveryCalls& calls, StreamDecoder& decoder,
                         std::int64_t longest_hold, Decode decode)
    : calls_(&calls),
      fetcher_(calls.snapshots.get()),
      decoder_(&decoder),
      longest_hold_(longest_hold),
      decode_(std::move(decode)),
      journal_(journal_size) {}

void Restoration::on_loss(bool has_given_nothing) {
  stop_holding();
  is_active_ = fetcher_->state() != SnapshotFetcher::State::refused;
  is_holding_ = is_active_ && has_given_nothing;
  has_journal_ = false;
}

void Restoration::cancel() {
  stop_holding();
  is_active_ = false;
  asked_from_ = 0;
}

void Restoration::restart_journal(std::uint64_t next) {
  journal_.restart(next);
  decoded_below_ = next;
  has_journal_ = true;
}

void Restoration::stop_holding() {
  is_holding_ = false;
  hold_due_ = never;
  decode_below(journal_.end());
}

void Restoration::decode_below(std::uint64_t end) {
  if (end > decoded_below_) {
    journal_.for_each(std::exchange(decoded_below_, end), end, decode_);
  }
}

bool Restoration::keep(const Delivery& delivery, std::int64_t now) {
  if (delivery.sequence == 0) {  // With no numbers, no snapshot can be placed.
    cancel();
    return false;
  }
  if (!has_journal_) {
    restart_journal(delivery.sequence);
  }
  if (!journal_.add(delivery)) {
    calls_->complain(Complaint::snapshot_too_slow);
    stop_holding();
    restart_journal(delivery.sequence + delivery.messages.size());
  }
  if (is_holding_) {
    hold_due_ = std::min(hold_due_, after(now, longest_hold_));
  } else {
    decoded_below_ = journal_.end();
  }
  return is_holding_;
}

void Restoration::pass_time(std::int64_t now, const Epoch& epoch, const Arrival& arrival) {
  using State = SnapshotFetcher::State;
  if (!has_journal_) {
    restart_journal(epoch.next);
  }
  const State state = fetcher_->state();
  if (state == State::failed || now >= hold_due_) {
    stop_holding();
  }
  if (state == State::refused) {
    cancel();
  } else if (state == State::ready) {
    // A feed that has sent so much is only waiting for a replay.
    feed_due_ = fetcher_->snapshot().newest_next <= epoch.end ? never : feed_due_;
    consider(fetcher_->snapshot(), now, arrival);
  } else if (state != State::fetching) {
    using Kind = ServiceRequest::Kind;
    asked_from_ = journal_.first();
    feed_due_ = never;
    fetcher_->ask({decoder_->books() != nullptr ? Kind::snapshot : Kind::names,
                   {epoch.session, asked_from_, 0}});
  }
}

void Restoration::consider(const Snapshot& snapshot, std::int64_t now, const Arrival& arrival) {
  const bool is_too_old = snapshot.oldest_next != 0 && snapshot.oldest_next < journal_.first();
  if (asked_from_ == 0 || is_too_old) {
    // It is not the server's fault if there has been another gap since the request.
    if (snapshot.oldest_next < asked_from_) {
      calls_->complain(Complaint::snapshot_too_old);
    }
  } else if (snapshot.newest_next <= journal_.end()) {
    is_active_ = false;
    apply(snapshot, arrival);
  } else {
    feed_due_ = std::min(feed_due_, after(now, longest_snapshot_lead));
    if (now < feed_due_) {
      return;
    }
    calls_->complain(Complaint::snapshot_too_new);
  }
  fetcher_->release();
}

void Restoration::apply(const Snapshot& snapshot, const Arrival& arrival) {
  BookKeeper* const books = decoder_->books();
  if (books != nullptr) {
    books->begin_restoring();
  }
  const auto finish = [&] {
    if (books != nullptr) {
      books->end_restoring(arrival.time, decoded_below_ - 1);
    }
    stop_holding();
  };
  try {
    // Held trades from before the snapshot are real, and it has their names and most of their
    // prices. They spoil its books, so it is loaded again.
    if (decoded_below_ < snapshot.newest_next) {
      load(snapshot, arrival);
      decode_below(snapshot.newest_next);
    }
    load(snapshot, arrival);
  } catch (const FeedError&) {
    decoder_->on_gap();
    finish();
    throw;
  }
  finish();
}

void Restoration::load(const Snapshot& snapshot, const Arrival& arrival) {
  SnapshotDecoder* const target = decoder_->snapshot_decoder();
  if (target == nullptr) {
    return;
  }
  const auto restore = [&](std::string_view message) {
    decoder_->restore(*target, {{&message, 1}, 0, {}, /*restates=*/true, arrival});
  };
  target->start_snapshot();
  snapshot.for_each(restore);
  journal_.for_each(snapshot.oldest_next, decoded_below_, [&](const Delivery& delivery) {
    std::uint64_t sequence = delivery.sequence;
    for (const std::string_view message : delivery.messages) {
      if (snapshot.is_followed_by(sequence++, message)) {
        restore(message);
      }
    }
  });
}

}  // namespace tapeline::feeds
