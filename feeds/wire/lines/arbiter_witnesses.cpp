// A line whose numbers run on without a break is believed. After a break, which may be a loss or a
// false number, its packets wait while another line that is unbroken, a witness, can still send the
// same messages. So nothing that one line does can harm what a sound line brings.

#include <algorithm>
#include <tuple>

#include "feeds/io/input/session_name.hpp"
#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {
namespace {

// Most packets are confirmed before the first search for their messages, which is slow. The later
// ones come often enough that no message is forgotten between two of them.
constexpr std::uint64_t first_search = 16;
constexpr std::uint64_t later_searches = 1024;

bool opens_line(const Frame& frame, const LineProgress& line) {
  return line.epoch == 0 && frame.sequence == 1;
}

bool are_same(std::span<const std::string_view> a, std::span<const std::string_view> b,
              const Transport& transport) {
  const auto essence = [&](std::string_view message) { return transport.essence_of(message); };
  return std::ranges::equal(a, b, {}, essence, essence);
}

// Whether they share some numbers, and have the same messages under each.
bool agree(const Frame& a, const Frame& b, const Transport& transport) {
  const std::uint64_t first = std::max(a.sequence, b.sequence);
  const std::uint64_t end = std::min(end_of(a), end_of(b));
  return a.session == b.session && first < end &&
         are_same(std::span(a.messages).subspan(first - a.sequence, end - first),
                  std::span(b.messages).subspan(first - b.sequence, end - first), transport);
}

}  // namespace

LineArbiter::Outcome LineArbiter::receive_beside_others(const LinePacket& packet) {
  const Line& line = lines_[packet.line];
  Outcome outcome = Outcome::taken;
  const Verdict verdict = line.unconfirmed.empty() ? judge(packet) : Verdict::wait;
  if (verdict == Verdict::wait) {
    set_aside(packet);
  } else {
    outcome = carry_out(verdict, packet, now_);
  }
  review();
  return outcome;
}

void LineArbiter::set_aside(const LinePacket& packet) {
  Line& line = lines_[packet.line];
  const Frame& frame = *packet.frame;
  while (line.unconfirmed.bytes() > options_.most_unconfirmed_bytes) {
    const auto is_catching_up = [&](const Line& other) {
      return is_witness(other, line) && other.heard > line.unconfirmed.front().came;
    };
    if (std::ranges::any_of(lines_, is_catching_up)) {
      // The witness will bring these messages. If it does not, their number shows the gap.
      const Frame number{.session = frame.session, .sequence = end_of(frame), .sent = frame.sent};
      keep_heartbeat({packet.line, &number, packet.arrival}, now_);
      return;
    }
    stop_waiting_for_earliest();
  }
  const auto is_straggler = [this](const Unconfirmed& other) {
    const Placement placement = place(other.copy.view());
    const Epoch* const epoch = placement.is_plain() ? epochs_.find(placement.epoch) : nullptr;
    return epoch != nullptr && end_of(other.frame()) <= epoch->next;
  };
  const bool follows_restart = has_restart_waiting(line);
  const bool may_restart =
      frame.sequence == 1 && !frame.messages.empty() && !frame.sent && !is_named(frame.session);
  line.restarted = may_restart ? now_ : line.restarted;
  // With no name or time to tell them by, the packets before a restart are of the old numbers
  // unless they contradict those. The ones behind it are of the new, even where they run past the
  // old.
  const auto was_sent_before = [&](const Unconfirmed& other) {
    if (may_restart &&
        (follows_restart ||
         (!epochs_.empty() && place(other.copy.view()).is_plain() && line.progress.end > 1))) {
      return false;
    }
    return follows_restart ? frame.sequence < other.frame().sequence
                           : precedes(frame, other.frame());
  };
  Unconfirmed& added = line.unconfirmed.add(packet, [&](const Unconfirmed& other) {
    // A packet that is far ahead may be false, and must reach the front while that can be shown.
    return (now_ <= after(other.came, longest_reordering()) || is_straggler(other)) &&
           was_sent_before(other) &&
           (frame.sent || !is_far_past(other.frame().sequence, end_of(frame)));
  });
  added.came = now_;
  added.line_was_at = position_of(line);
  const bool is_contradicted = place(packet).agreement == Agreement::different;
  added.search_at = counts_.messages + (is_contradicted ? 0 : first_search);
}

bool LineArbiter::has_restart_waiting(const Line& line) noexcept {
  return !line.unconfirmed.empty() && line.unconfirmed.front().came <= line.restarted;
}

bool LineArbiter::may_have_restarted() const noexcept {
  return std::ranges::any_of(lines_, has_restart_waiting);
}

bool LineArbiter::is_witness(const Line& other, const Line& of_line) noexcept {
  return &other != &of_line && other.is_present;
}

bool LineArbiter::has_witness(const Line& line) const noexcept {
  return std::ranges::any_of(lines_, [&](const Line& other) { return is_witness(other, line); });
}

LineArbiter::Verdict LineArbiter::judge(const LinePacket& packet) {
  const Frame& frame = *packet.frame;
  const Line& line = lines_[packet.line];
  if (frame.kind == Frame::Kind::end_of_session && is_in_session_of(frame, line)) {
    note_end(packet);
  }
  if (frame.messages.empty()) {
    return judge_heartbeat(packet);
  }
  if (epochs_.empty()) {
    const bool starts_at_once =
        frame.sequence == 1 && !options_.longest_lag && line_with_earliest() == nullptr;
    return starts_at_once || !has_witness(line) ? Verdict::admit : Verdict::wait;
  }
  const auto is_borne_out_by_it = [&](const Line& other) {
    const Frame& suspect = other.suspect.copy.frame();
    return other.suspect.doubt != Placement::Doubt::none &&
           (agree(suspect, frame, *transport_) || follows(frame, suspect));
  };
  if (suspects_ > 0 && std::ranges::any_of(lines_, is_borne_out_by_it)) {
    return Verdict::admit;
  }
  const Placement placement = place(packet);
  // A reset may be repeated with a new time in it, but only as number 1.
  const bool fits =
      placement.is_plain() && (placement.agreement != Agreement::different || frame.sequence == 1);
  return fits ? judge_in_epoch(packet, placement) : judge_departure(packet, placement);
}

bool LineArbiter::is_in_session_of(const Frame& frame, const Line& line) const noexcept {
  const Epoch* const own = epochs_.find(line.progress.epoch);
  return own != nullptr && own->session == frame.session;
}

// For a packet that fits an epoch, and contradicts nothing in it.
LineArbiter::Verdict LineArbiter::judge_in_epoch(const LinePacket& packet,
                                                 const Placement& placement) const {
  const Frame& frame = *packet.frame;
  const Line& line = lines_[packet.line];
  const bool carries_on = placement.epoch == line.progress.epoch
                              ? frame.sequence == line.progress.end
                              : opens_line(frame, line.progress);
  if (carries_on || placement.agreement != Agreement::unknown) {
    return Verdict::admit;
  }
  if (has_witness(line)) {
    const Epoch* const epoch = epochs_.find(placement.epoch);
    if (epoch != nullptr && frame.sequence >= epoch->first && end_of(frame) <= epoch->next) {
      return Verdict::old;
    }
    if (epoch == nullptr || !is_past_hope_of_witness(frame, line, *epoch)) {
      return Verdict::wait;
    }
  }
  return is_misnumbered(packet) ? Verdict::misnumbered : Verdict::admit;
}

// For one that would restart the numbers, leap far, or replace messages that are known.
LineArbiter::Verdict LineArbiter::judge_departure(const LinePacket& packet,
                                                  const Placement& placement) const {
  const Frame& frame = *packet.frame;
  const Line& line = lines_[packet.line];
  const bool is_unbroken =
      is_in_session_of(frame, line)
          ? frame.sequence == line.progress.end
          : opens_line(frame, line.progress) && placement.kind == Placement::Kind::conflict;
  if (is_unbroken && placement.agreement == Agreement::different) {
    return is_misnumbered(packet) ? Verdict::misnumbered : Verdict::disagrees;
  }
  if (has_witness(line)) {
    return Verdict::wait;
  }
  return is_misnumbered(packet) ? Verdict::misnumbered : Verdict::admit;
}

// The witnesses have gone on without these messages, or have just lost some of their own.
bool LineArbiter::is_past_hope_of_witness(const Frame& frame, const Line& line,
                                          const Epoch& epoch) const noexcept {
  if (frame.sequence < (epoch.joined_midway ? epoch.lowest : epoch.first)) {
    return false;
  }
  const auto is_unbroken = [&](const Line& other) {
    return is_witness(other, line) && !other.has_just_lost;
  };
  return frame.sequence < epoch.end || epoch.id != epochs_.all().back().id ||
         (frame.sequence == epoch.next && std::ranges::none_of(lines_, is_unbroken));
}

LineArbiter::Outcome LineArbiter::carry_out(Verdict verdict, const LinePacket& packet,
                                            std::int64_t came) {
  Line& line = lines_[packet.line];
  switch (verdict) {
    case Verdict::admit:
      admit_copies_before(packet, came);
      settle_heartbeats_before(packet, came);
      line.has_just_lost = false;
      came_ = came;
      return believe_or_suspect(packet);
    case Verdict::disagrees:
      listener_->on_conflict(packet);
      came_ = came;
      return admit(packet,
                   {.epoch = line.progress.epoch != 0 ? line.progress.epoch : place(packet).epoch});
    case Verdict::old:
      // Nothing vouches for its number, so it says nothing of where its line has got to.
      if (!packet.frame->messages.empty()) {
        take(packet, epochs_.at(place(packet).epoch));
      }
      break;
    case Verdict::misnumbered:
      listener_->on_stray(
          packet, "another line has other messages there, or has these under other numbers", true);
      break;
    case Verdict::wait_as_heartbeat:
      keep_heartbeat(packet, came);
      break;
    case Verdict::wait:
      break;
  }
  return Outcome::taken;
}

void LineArbiter::carry_out_front(Line& line, Verdict verdict) {
  const Unconfirmed& front = line.unconfirmed.pop_front();
  if (carry_out(verdict, front.copy.view(), front.came) == Outcome::in_step) {
    listener_->on_in_step(front.copy.view());
  }
}

// The first copy of a message gives its receive time, so those that this packet confirms go first.
void LineArbiter::admit_copies_before(const LinePacket& packet, std::int64_t came) {
  for (Line& other : lines_) {
    while (&other != &lines_[packet.line] && !other.unconfirmed.empty() &&
           other.unconfirmed.front().came <= came &&
           agree(other.unconfirmed.front().frame(), *packet.frame, *transport_)) {
      const Unconfirmed& front = other.unconfirmed.pop_front();
      settle_heartbeats_before(front.copy.view(), front.came);
      other.has_just_lost = false;
      came_ = front.came;
      if (believe_or_suspect(front.copy.view()) == Outcome::in_step) {
        listener_->on_in_step(front.copy.view());
      }
    }
  }
}

void LineArbiter::review() {
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    for (Line& line : lines_) {
      has_moved |= review_heartbeat(line);
      while (!line.unconfirmed.empty() && review_front(line)) {
        has_moved = true;
      }
    }
    has_moved = has_moved || break_deadlock();
  }
  witness_due_ = never;
  start_due_ = Epoch::unsent;
  for (const Line& line : lines_) {
    witness_due_ = std::min(witness_due_, line.heartbeat_due);
    if (!line.unconfirmed.empty()) {
      const Unconfirmed& front = line.unconfirmed.front();
      const std::int64_t due = after(front.came, witness_wait());
      witness_due_ = std::min(witness_due_, due);
      // It may be where the stream starts.
      if (!epochs_.empty() && epochs_.current().joined_midway &&
          front.frame().sequence < epochs_.current().lowest) {
        start_due_ = std::max(start_due_, due);
      }
    }
  }
}

bool LineArbiter::review_front(Line& line) {
  Unconfirmed& front = line.unconfirmed.front();
  Verdict verdict = judge(front.copy.view());
  // The packets that overtook it may have brought its line up to a false number.
  const bool is_search_due = verdict == Verdict::wait
                                 ? counts_.messages >= front.search_at
                                 : verdict == Verdict::admit && front.was_overtaken;
  if (is_search_due) {
    front.search_at = counts_.messages + later_searches;
    verdict = is_misnumbered(front.copy.view()) ? Verdict::misnumbered : verdict;
  }
  if (verdict == Verdict::wait && is_left_behind(line)) {
    verdict = Verdict::misnumbered;
  }
  if (verdict != Verdict::wait) {
    carry_out_front(line, verdict);
  }
  return verdict != Verdict::wait;
}

// When every line has broken off, as at a restart or a loss on both, each waits for the others.
bool LineArbiter::break_deadlock() {
  const auto can_still_send = [](const Line& line) {
    return line.is_present && line.unconfirmed.empty();
  };
  Line* const earliest = line_with_earliest();
  if (earliest == nullptr || std::ranges::any_of(lines_, can_still_send)) {
    return false;
  }
  const LinePacket packet = earliest->unconfirmed.front().copy.view();
  const Placement placement = place(packet);
  const Epoch* const epoch = placement.is_plain() ? epochs_.find(placement.epoch) : nullptr;
  const bool follows_a_loss =
      epoch != nullptr &&
      packet.frame->sequence >= (epoch->joined_midway ? epoch->lowest : epoch->next);
  // One false number must not decide where a stream or a session starts.
  if (!follows_a_loss && !is_borne_out(*earliest)) {
    return false;
  }
  release_front(*earliest);
  earliest->has_just_lost = follows_a_loss;
  return true;
}

bool LineArbiter::is_borne_out(const Line& line) const {
  const UnconfirmedPackets::List& waiting = line.unconfirmed.all();
  const Frame& frame = waiting.front().frame();
  const auto has_it_too = [&](const Line& other) {
    return &other != &line && !other.unconfirmed.empty() &&
           agree(other.unconfirmed.front().frame(), frame, *transport_);
  };
  const auto second = std::next(waiting.begin());
  const auto names_it_otherwise = [&](const Line& other) {
    return !other.unconfirmed.empty() &&
           other.unconfirmed.front().frame().session != frame.session &&
           are_same(other.unconfirmed.front().frame().messages, frame.messages, *transport_);
  };
  return (frame.sequence == 1 && std::ranges::none_of(lines_, names_it_otherwise)) ||
         std::ranges::any_of(lines_, has_it_too) ||
         (second != waiting.end() && !second->was_overtaken && follows(second->frame(), frame));
}

// Returns false if the packet's number has proved false.
bool LineArbiter::release_front(Line& line) {
  const LinePacket packet = line.unconfirmed.front().copy.view();
  const bool is_false =
      is_misnumbered(packet) || (!is_borne_out(line) && is_refuted_by_waiting(packet));
  carry_out_front(line, is_false ? Verdict::misnumbered : Verdict::admit);
  return !is_false;
}

LineArbiter::Line* LineArbiter::line_with_earliest() {
  Line* earliest = nullptr;
  for (Line& line : lines_) {
    if (line.unconfirmed.empty()) {
      continue;
    }
    const Unconfirmed& ours = line.unconfirmed.front();
    const Unconfirmed* const best = earliest == nullptr ? nullptr : &earliest->unconfirmed.front();
    if (best == nullptr || precedes(ours.frame(), best->frame()) ||
        (!precedes(best->frame(), ours.frame()) && ours.came < best->came)) {
      earliest = &line;
    }
  }
  return earliest;
}

// Whether the first was sent before the second, as far as their headers show.
bool LineArbiter::precedes(const Frame& first, const Frame& second) const noexcept {
  if (first.sent && second.sent && first.sent != second.sent) {
    return first.sent < second.sent;
  }
  // A step back may be a restart, and a session that has not been seen comes after all that have.
  const auto place_of = [this](const Frame& frame) {
    const Epoch* const epoch = epochs_.latest_of(frame.session);
    const bool steps_back = epoch != nullptr && frame.sequence < epoch->next &&
                            (end_of(frame) <= epoch->next || frame.sequence == 1);
    return std::tuple(epoch == nullptr, epoch == nullptr ? 0 : epoch->id, steps_back);
  };
  if (place_of(first) == place_of(second)) {
    return first.session == second.session && first.sequence < second.sequence;
  }
  // A burst that opens with a reset may bear one stamp, and run on past the old numbers.
  const bool is_one_burst = first.sent && second.sent && first.session == second.session;
  return !is_one_burst && place_of(first) < place_of(second);
}

void LineArbiter::stop_waiting_for_earliest() {
  Line& line = *line_with_earliest();
  const std::int64_t since = line.unconfirmed.front().came;
  if (release_front(line)) {
    mark_absent_since(since, line);
  }
  review();
}

void LineArbiter::mark_absent_since(std::int64_t time, const Line& waiter) noexcept {
  for (Line& other : lines_) {
    other.is_present = other.is_present &&
                       (&other == &waiter || other.heard >= time || !other.unconfirmed.empty());
  }
}

void LineArbiter::stop_waiting_before(std::int64_t time) {
  while (witness_due_ < time) {
    now_ = std::max(now_, witness_due_);
    const auto line = std::ranges::find(lines_, witness_due_, &Line::heartbeat_due);
    if (line == lines_.end()) {
      stop_waiting_for_earliest();
    } else {
      time_out_heartbeat(*line);
      review();
    }
  }
}

void LineArbiter::stop_waiting() {
  while (line_with_earliest() != nullptr) {
    release_front(*line_with_earliest());
    review();
  }
  believe_heartbeats_sent_before(std::nullopt);
  review();
}

}  // namespace tapeline::feeds
