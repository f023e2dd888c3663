// How a LiveStream carries on from an earlier run, and says how far it has got itself.

#include <algorithm>
#include <limits>
#include <utility>

#include "feeds/wire/live/live_stream.hpp"

namespace tapeline::feeds {

void LiveStream::recall(std::optional<std::size_t> line, const ReceivedDatagram& datagram) {
  clock_.read(std::max(datagram.time, clock_.now()));
  const Arrival arrival = arrival_of(datagram);
  const std::size_t place = line.value_or(recovery_ ? lines_.size() - 1 : 0);
  if (!split(place, datagram.bytes) || !is_settled_) {
    return;
  }
  if (std::exchange(recall_, Recall::under_way) == Recall::none) {
    live_from_ = std::numeric_limits<std::uint64_t>::max();
    decoder_->catch_up(*live_from_, resumed_after().value_or(0));
  }
  if (line) {
    static_cast<void>(arbiter_->receive({place, &frame_, &arrival}, now_));
  } else if (!frame_.messages.empty()) {
    arbiter_->fill({place, &frame_, &arrival}, now_);
  }
  if (arbiter_->witness_due() < now_) {
    arbiter_->stop_waiting_before(now_);
  }
  // A later run may have recovered a gap, and a server may still fill one that none did.
  if (recovery_ && arbiter_->is_half_full()) {
    arbiter_->give_up_oldest_gap();
  } else if (!recovery_ && arbiter_->gap_due() < now_) {
    give_up_gaps(now_);
  }
}

void LiveStream::end_recall() {
  for (LineReport& line : lines_) {
    line = {line.address};
  }
  malformed_last_on_.reset();
  doubtful_ = conflicts_ = 0;
  clock_ = {};
  if (recall_ == Recall::under_way) {
    recall_ = Recall::done;
    live_from_.reset();
    health_ = Health::unheard;
    has_just_ended_ = false;
  }
}

void LiveStream::join() {
  if (!is_settled_) {
    return;
  }
  // Numbers that have started again have nothing to do with the recordings'.
  if (resumed_after() && frame_.sequence <= *resumed_after()) {
    resume_after({});
  }
  const bool has_recalled = recall_ == Recall::done && !arbiter_->epochs().empty();
  const bool is_behind = has_recalled ? frame_.sequence > arbiter_->epochs().current().next
                                      : options_.from_first && frame_.sequence > 1;
  live_from_ = is_behind ? frame_.sequence : 0;
  // The recordings may have been cut inside their last message.
  decoder_->catch_up(*live_from_, is_behind ? resumed_after().value_or(0) : 0);
  if (has_recalled && first_owed_ != 0) {
    post({.first = first_owed_,
          .last = first_owed_ - 1,
          .reason = selection_,
          .kind = StatusKind::position});
  }
  if (std::exchange(has_recalled_loss_, false)) {
    want_snapshot();
  }
}

void LiveStream::begin_position() {
  if (first_owed_ != 0 && recall_ != Recall::under_way) {
    forgo_snapshot();
    post_position();
    resume_after({});
    live_from_ = 0;
    decoder_->catch_up(0, 0);
  }
  const std::uint64_t joined_at = std::max<std::uint64_t>(std::exchange(joined_at_, 0), 1);
  first_owed_ = next_owed_ = resumed_after().value_or(joined_at - 1) + 1;
  post_position();
}

void LiveStream::post_position() const noexcept {
  if (first_owed_ != 0) {
    post({.first = first_owed_,
          .last = next_owed_ - 1,
          .reason = selection_,
          .kind = StatusKind::position});
  }
}

}  // namespace tapeline::feeds
