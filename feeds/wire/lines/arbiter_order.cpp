// Delivers what is next, holds what is early, and gives up what is waited for too long.

#include <algorithm>
#include <limits>

#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {

void LineArbiter::take(const LinePacket& packet, Epoch& epoch) {
  const Frame& frame = *packet.frame;
  const std::uint64_t end = end_of(frame);
  const std::uint64_t current = epochs_.current().id;
  // Anybody may ask for messages from before a late join, which are not missing.
  if (frame.sequence < epoch.first && !frame.messages.empty() &&
      frame.kind != Frame::Kind::retransmission) {
    lose(epoch, frame.sequence, epoch.first, *packet.arrival);
    epoch.first = frame.sequence;
  }
  if (epoch.id < current && end > epoch.next) {
    lose(epoch, epoch.next, end, *packet.arrival);
    epoch.next = end;
  }
  if (frame.sequence < epoch.next) {
    count_old(packet, epoch, std::min(end, epoch.next));
  }
  const std::uint64_t first = std::max(frame.sequence, epoch.next);
  if (epoch.id < current || end < first) {
    return;
  }
  if (epoch.id == current && first == epoch.next && held_.empty()) {
    deliver(packet, first);
    announce_any_end();
    return;
  }
  const std::int64_t since = options_.longest_lag ? now_ : came_;
  const bool is_timed = !frame.messages.empty() || options_.trusts_heartbeats;
  const bool is_join = epoch.joined_midway && held_.empty();
  const auto wait = is_join ? options_.gap_wait : std::max(options_.gap_wait, options_.reply_wait);
  const std::int64_t due = is_timed ? after(since, wait.count()) : never;
  lines_[packet.line].counts.duplicates += held_.add(packet, {epoch.id, first}, due);
  release();
  while (held_.entries().size() > options_.most_held_packets ||
         held_.bytes() > options_.most_held_bytes) {
    give_up_oldest_gap();
  }
}

void LineArbiter::count_old(const LinePacket& packet, const Epoch& epoch, std::uint64_t end) {
  const std::uint64_t first = packet.frame->sequence;
  const std::uint64_t late = lost_.take({epoch.id, first}, end);
  lines_[packet.line].counts.duplicates += end - first - late;
  counts_.too_late += late;
}

void LineArbiter::announce(const Epoch& epoch) {
  announced_ = epoch.id;
  listener_->on_session_start(epoch.session);
}

void LineArbiter::announce_any_end() {
  const Epoch& epoch = epochs_.current();
  if (epoch.ended && epoch.next == epoch.end && end_announced_ != epoch.id) {
    end_announced_ = epoch.id;
    listener_->on_session_end();
  }
}

void LineArbiter::release() {
  for (announce_any_end(); !held_.empty(); announce_any_end()) {
    const auto& [first, entry] = held_.front();
    const Epoch& epoch = epochs_.current();
    if (first == Position{epoch.id, epoch.next}) {
      deliver(entry.copy.view(), first.sequence);
      held_.pop_front();
    } else if (first.epoch != epoch.id && epoch.ended) {
      leave_epoch();
    } else {
      return;
    }
  }
}

void LineArbiter::give_up_oldest_gap() {
  const auto& [first, entry] = held_.front();
  while (epochs_.current().id != first.epoch) {
    leave_epoch();
  }
  Epoch& epoch = epochs_.current();
  if (epoch.joined_midway) {
    epoch.first = first.sequence;
    start_due_ = Epoch::unsent;
    if (epoch.first > 1) {
      listener_->on_late_join(epoch.first);
    }
  } else if (epoch.next < first.sequence) {
    if (epoch.id != announced_) {
      announce(epoch);
    }
    // A reset may leap over numbers that were never used.
    if (entry.copy.frame().kind != Frame::Kind::reset) {
      lose(epoch, epoch.next, first.sequence, *entry.copy.view().arrival);
    }
  }
  epoch.next = first.sequence;
  release();
}

void LineArbiter::leave_epoch() {
  epochs_.advance();
  counts_.restarts += counts_.messages > 0 ? 1 : 0;
}

void LineArbiter::lose(const Epoch& epoch, std::uint64_t first, std::uint64_t end,
                       const Arrival& revealed_by) {
  counts_.missing +=
      std::min(end - first, std::numeric_limits<std::uint64_t>::max() - counts_.missing);
  lost_.add({epoch.id, first}, end);
  listener_->on_gap(epoch.id, {first, end - 1}, revealed_by);
}

void LineArbiter::expire(std::int64_t now) {
  while (due() < std::min(now, expiry_limit_)) {
    now_ = std::max(now_, due());
    if (witness_due_ <= gap_due()) {
      stop_waiting_before(witness_due_ + 1);
    } else {
      give_up_oldest_gap();
      review();
    }
  }
}

void LineArbiter::decide_suspects() {
  stop_waiting();
  came_ = now_;
  for (Line& line : lines_) {
    if (line.suspect.doubt != Placement::Doubt::none) {
      decide_last_suspect(line);
    }
  }
}

void LineArbiter::finish() {
  decide_suspects();
  while (!held_.empty()) {
    give_up_oldest_gap();
  }
}

}  // namespace tapeline::feeds
