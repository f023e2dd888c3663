// How a LiveStream carries on from an earlier run, and says how far it has got itself.

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/status_board.hpp"
#include "feeds/wire/live/live_stream.hpp"

namespace tapeline::feeds {
namespace {

/// Tapes keep it, so it must be the same in every release.
std::string id_of(const Frame::Session& session) {
  return fmt::format("{:x}", hash_of({session.data(), session.size()}));
}

/// A feed may repeat its latest message, as it does the end of its day.
bool steps_back(const Frame& frame, std::uint64_t last) noexcept {
  const bool is_repeat = frame.sequence == last && last > 1 && frame.messages.size() == 1;
  return frame.sequence <= last && !is_repeat;
}

}  // namespace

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
  if (line && frame_.kind == Frame::Kind::data) {
    start_from_position();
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
    has_news_ = true;  // The killed run may have left a hole open.
    recalled_messages_ = arbiter_->counts().messages;
  }
}

void LiveStream::join() {
  if (!is_settled_) {
    return;
  }
  if (recorded_ != nullptr &&
      (is_named(frame_.session) ? id_of(frame_.session) != recorded_->latest.name.session
                                : steps_back(frame_, recorded_->latest.last))) {
    if (!recorded_->latest.name.has_closed) {
      input_->findings.loss(fmt::format(
          "its session changed while no handler ran, so any messages of the last one after {} are "
          "missing. Get them from another recording, or pass <<allow-loss>>.",
          recorded_->latest.last));
    }
    forget_recordings();
    resume_after(0);
  }
  const bool has_recalled = recall_ == Recall::done && !arbiter_->epochs().empty();
  const bool is_behind =
      has_recalled ? frame_.sequence > arbiter_->epochs().current().next
                   : (start_from_position() || options_.from_first) && frame_.sequence > 1;
  live_from_ = is_behind ? frame_.sequence : 0;
  if (is_behind && recovery_) {
    recovery_->catch_up();
  }
  // The recordings may have been cut inside their last message.
  decoder_->catch_up(*live_from_, is_behind ? resumed_after().value_or(0) : 0);
  post_position(first_owed_ - 1);
  if (std::exchange(has_recalled_loss_, false)) {
    want_snapshot();
  }
}

// A server that keeps only the latest messages cannot rebuild the day, so a snapshot must.
bool LiveStream::start_from_position() {
  const std::uint64_t reach =
      recovery_ && transport_->replay != nullptr ? transport_->replay->reach : 0;
  const std::optional<std::uint64_t> last = resumed_after();
  if (reach == 0 || !last || !arbiter_->is_new() ||
      (options_.from_first && frame_.sequence <= reach)) {
    return false;
  }
  const std::uint64_t first = std::max<std::uint64_t>(std::min(*last, frame_.sequence), 1);
  arbiter_->start_from(first);
  if (first > 1) {
    want_snapshot();
    decoder_->join_late();
  }
  return true;
}

void LiveStream::forget_recordings() noexcept {
  recorded_ = nullptr;
  decoder_->skip_recorded(nullptr);
}

void LiveStream::begin_position(const Frame::Session& session) {
  const bool follows_another = first_owed_ != 0 && recall_ != Recall::under_way;
  if (follows_another) {
    forgo_snapshot();
    post_position();
    forget_recordings();
    resume_after({});
    live_from_ = 0;
    decoder_->catch_up(0, 0);
  }
  PositionName name{.selection = schema_->selection_name, .is_resumed = recorded_ != nullptr};
  if (is_named(session)) {
    name.session = id_of(session);
  } else if (recorded_ != nullptr) {
    name.session = recorded_->latest.name.session;
  } else if (const Epoch& epoch = arbiter_->epochs().current();
             epoch.lowest == 1 && epoch.lowest_sent != Epoch::unsent) {
    name.session = fmt::format("{:x}", epoch.lowest_sent);
  } else if (follows_another || resumed_after()) {
    name.session = fmt::format("{:x}", now_);  // It is known only not to be the last.
  }
  const bool is_recorded = recorded_ != nullptr && !schema_->may_pass_held_trades &&
                           recorded_->latest.name.session == name.session &&
                           recorded_->latest.name.selection == name.selection;
  decoder_->skip_recorded(is_recorded ? recorded_ : nullptr);
  TradeOutlet outlet(*input_, *schema_, *queue_);
  position_reason_ = outlet.exact_conditions(name.text());
  name.has_closed = true;
  closed_reason_ = outlet.exact_conditions(name.text());
  if (!is_named(session) && recorded_ != nullptr && recorded_->latest.name.has_closed) {
    position_reason_ = closed_reason_;
  }
  const std::uint64_t joined_at = std::max<std::uint64_t>(std::exchange(joined_at_, 0), 1);
  first_owed_ = resumed_after().value_or(joined_at - 1) + 1;
  next_owed_ = first_owed_;
  // Its first packets may have waited, and a tape tells them from the last session's by this time.
  post_position(first_owed_ - 1, follows_another ? std::optional(last_arrival_ + 1) : std::nullopt);
}

void LiveStream::post_position(std::uint64_t last,
                               std::optional<std::int64_t> time) const noexcept {
  if (first_owed_ != 0 && schema_->statuses != nullptr) {
    schema_->statuses->post({time.value_or(clock_.utc(now_)), first_owed_, last, name_,
                             position_reason_, StatusKind::position});
  }
}

}  // namespace tapeline::feeds
