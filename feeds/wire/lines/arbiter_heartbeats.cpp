// A heartbeat that leaps ahead or ends a session has no messages to check it by. Beside another
// line, it is believed when that one says the same, falls silent, or leaves the session.

#include <algorithm>

#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {
namespace {

bool ends_session(const Frame& frame) { return frame.kind == Frame::Kind::end_of_session; }

}  // namespace

LineArbiter::Verdict LineArbiter::judge_heartbeat(const LinePacket& packet) const {
  const Frame& frame = *packet.frame;
  const Line& line = lines_[packet.line];
  if (!has_witness(line)) {
    return Verdict::admit;
  }
  const Placement placement = place(packet);
  const Epoch* const epoch = placement.is_plain() ? epochs_.find(placement.epoch) : nullptr;
  if (epoch != nullptr && frame.sequence <= epoch->end) {
    const bool is_in_step = epoch->id == line.progress.epoch && frame.sequence == line.progress.end;
    if (!ends_session(frame)) {
      // It cannot mend a break, or the packets after it would be believed on its word.
      return is_in_step ? Verdict::admit : Verdict::old;
    }
    if (frame.sequence < epoch->end || epoch->ended) {
      return frame.sequence < epoch->end ? Verdict::old : Verdict::admit;
    }
  }
  // A packet that was sent later had got less far.
  const Epoch* const named = epochs_.find(placement.epoch);
  if (placement.kind == Placement::Kind::known && named != nullptr && frame.sequence > named->end &&
      frame.sent && named->end_sent > after(*frame.sent, usual_skew)) {
    return Verdict::old;
  }
  const auto says_so_too = [&](const Line& other) {
    const Frame& theirs = other.heartbeat.copy.frame();
    return &other != &line && other.heartbeat_due != never && theirs.session == frame.session &&
           theirs.sequence == frame.sequence && (ends_session(theirs) || !ends_session(frame));
  };
  const bool is_left_behind =
      epoch != nullptr && epoch->id != epochs_.all().back().id && !epoch->ended;
  return is_left_behind || std::ranges::any_of(lines_, says_so_too) ? Verdict::admit
                                                                    : Verdict::wait_as_heartbeat;
}

// A line's latest says all that its earlier ones did, unless it is late or of another session.
void LineArbiter::keep_heartbeat(const LinePacket& packet, std::int64_t came) {
  Line& line = lines_[packet.line];
  const Frame& frame = *packet.frame;
  Unconfirmed& kept = line.heartbeat;
  if (line.heartbeat_due == never) {
    line.heartbeat_due = after(came, heartbeat_wait());
  } else if (kept.frame().session != frame.session
                 ? epochs_.latest_of(kept.frame().session) != nullptr
                 : frame.sequence < kept.frame().sequence &&
                       (!outdates(frame, came, kept) ||
                        place(packet).kind == Placement::Kind::restart)) {
    return;
  }
  kept.copy.assign(packet, frame.sequence, frame.sequence);
  kept.came = came;
}

bool LineArbiter::outdates(const Frame& frame, std::int64_t came,
                           const Unconfirmed& heartbeat) const noexcept {
  return frame.sent ? frame.sent > heartbeat.frame().sent
                    : came > after(heartbeat.came, longest_reordering());
}

bool LineArbiter::review_heartbeat(Line& line) {
  if (line.heartbeat_due == never) {
    return false;
  }
  const Verdict verdict = judge_heartbeat(line.heartbeat.copy.view());
  if (verdict == Verdict::admit) {
    believe_heartbeat(line);
  } else if (verdict == Verdict::old) {
    line.heartbeat_due = never;
    line.progress.end_time.reset();
  }
  return verdict != Verdict::wait_as_heartbeat;
}

// Before a packet is admitted. If it leaves the session, nothing more will bear a heartbeat out.
void LineArbiter::settle_heartbeats_before(const LinePacket& packet, std::int64_t came) {
  const auto has_one = [](const Line& line) { return line.heartbeat_due != never; };
  if (std::ranges::none_of(lines_, has_one)) {
    return;
  }
  const Frame& frame = *packet.frame;
  const Placement placement = place(packet);
  const LineProgress& progress = lines_[packet.line].progress;
  if (placement.kind == Placement::Kind::restart) {
    believe_heartbeats_sent_before(frame.sent);
  }
  if (!placement.is_plain() || placement.epoch != progress.epoch || end_of(frame) < progress.end) {
    return;
  }
  for (Line& line : lines_) {
    const Frame& heartbeat = line.heartbeat.frame();
    const bool is_later = &line == &lines_[packet.line]
                              ? outdates(frame, came, line.heartbeat)
                              : heartbeat.sent && frame.sent > after(*heartbeat.sent, usual_skew);
    if (has_one(line) && is_later &&
        (end_of(frame) < heartbeat.sequence || frame.session != heartbeat.session)) {
      dismiss_heartbeat(line);
    }
  }
}

void LineArbiter::time_out_heartbeat(Line& line) {
  // A packet this long after the time-out shows a step of the host's clock, and not a long wait.
  if (now_ > after(line.heartbeat_due, long_silence)) {
    line.heartbeat_due = after(now_, heartbeat_wait());
    return;
  }
  // A line that is about to leave the session contradicts nothing, and its packet will settle this.
  for (const Line& other : lines_) {
    if (!other.unconfirmed.empty() &&
        other.unconfirmed.front().frame().session != line.heartbeat.frame().session) {
      line.heartbeat_due = after(after(other.unconfirmed.front().came, witness_wait()), 1);
      return;
    }
  }
  const std::int64_t since = line.heartbeat_due - heartbeat_wait();
  mark_absent_since(after(since, heartbeat_interval), line);
  if (has_witness(line)) {
    dismiss_heartbeat(line);
  } else {
    believe_heartbeat(line);
  }
}

// The lowest goes first, since it may be the true end of a session that another leaps past.
void LineArbiter::believe_heartbeats_sent_before(std::optional<std::int64_t> sent) {
  const auto order = [sent](const Line& line) {
    const Frame& frame = line.heartbeat.frame();
    return std::pair(line.heartbeat_due == never || (sent && frame.sent >= sent), frame.sequence);
  };
  for (;;) {
    Line& line = *std::ranges::min_element(lines_, {}, order);
    if (order(line).first) {
      return;
    }
    const Placement placement = place(line.heartbeat.copy.view());
    const Epoch* const epoch =
        placement.kind == Placement::Kind::known ? epochs_.find(placement.epoch) : nullptr;
    if (epoch == nullptr) {
      line.heartbeat_due = never;
    } else if (epoch->ended && line.heartbeat.frame().sequence != epoch->end) {
      dismiss_heartbeat(line);
    } else {
      believe_heartbeat(line);
    }
  }
}

void LineArbiter::believe_heartbeat(Line& line) {
  line.heartbeat_due = never;
  came_ = line.heartbeat.came;
  if (believe_or_suspect(line.heartbeat.copy.view()) == Outcome::in_step) {
    listener_->on_in_step(line.heartbeat.copy.view());
  }
}

void LineArbiter::dismiss_heartbeat(Line& line) {
  line.heartbeat_due = never;
  line.progress.end_time.reset();
  listener_->on_stray(line.heartbeat.copy.view(),
                      "it is a heartbeat that the packets after it contradict", true);
}

}  // namespace tapeline::feeds
