// The evidence, strongest first: the session; the same distinctive message under the same number;
// and send times, which on any one line rise with the numbers.

#include "feeds/wire/lines/placement.hpp"

#include <numeric>

#include "feeds/io/input/session_name.hpp"

namespace tapeline::feeds {
namespace {

using Kind = Placement::Kind;
using Doubt = Placement::Doubt;

// A heartbeat is allowed to carry the last number in place of the next.
bool steps_back(const Frame& frame, const LineProgress& line, const Epoch& epoch) {
  return line.epoch == epoch.id && frame.sequence < line.end &&
         (!frame.messages.empty() || line.end - frame.sequence > 1);
}

bool sent_after(const Frame& frame, std::int64_t time) { return frame.sent && *frame.sent > time; }

// Until a second message has followed it, a reset may be repeated any number of times.
bool is_new_reset(const Frame& frame, const LineProgress& line, const Epoch& epoch,
                  Agreement agreement) {
  if (epoch.end <= frame.sequence + 1 ||
      (epoch.end <= end_of(frame) && agreement != Agreement::different)) {
    return false;
  }
  const bool line_was_past =
      line.epoch == epoch.id && line.end > std::min(end_of(frame), epoch.end - 1);
  if (line_was_past && sent_after(frame, line.sent)) {
    return true;
  }
  // It may be this epoch's own, from a line whose stamps run later.
  const bool lacks_reset = agreement == Agreement::unknown && !line_was_past && epoch.lowest > 1 &&
                           !is_far_past(epoch.lowest, 1);
  if (agreement == Agreement::alike || lacks_reset) {
    return sent_after(frame, after(epoch.end_sent, heartbeat_interval));
  }
  return sent_after(frame, epoch.end_sent) ||
         (line_was_past && frame.sent.value_or(Epoch::unsent) == epoch.end_sent);
}

// For a frame sent before the lowest packet of `epoch`. Where its numbers and its time disagree,
// the lines' stamps differ, and the nearer epoch has it.
bool comes_after(const Frame& frame, const Epoch& previous, const Epoch& epoch) {
  return sent_after(frame, previous.end_sent) &&
         (frame.sequence < epoch.lowest_end ||
          (frame.sequence < previous.end &&
           sent_after(frame, std::midpoint(previous.end_sent, epoch.lowest_sent))));
}

}  // namespace

Placement Placer::place(const Frame& frame, const LineProgress& line, std::int64_t now) const {
  if (epochs_->empty()) {
    return {.kind = Kind::restart};
  }
  const Epoch* epoch = by_session(frame, line);
  if (epoch == nullptr) {
    return in_new_session(frame, line, now);
  }
  const Epoch& current = epochs_->current();
  if (epoch->id < current.id && epochs_->latest_of(frame.session) == epoch &&
      frame.sequence >= epoch->next && now > after(current.heard, long_silence)) {
    return {.kind = Kind::resumption, .epoch = epoch->id, .doubt = Doubt::other_session};
  }
  // No straggler comes so long after its line has moved on, or in a named session that has not
  // restarted. So the venue's clock was set back.
  const bool is_whole_session =
      is_named(frame.session) && epochs_->previous_in_session(current) == nullptr;
  const bool is_settled = line.epoch == current.id && frame.sequence >= line.end &&
                          (is_whole_session || now > after(current.opened, long_silence));
  // The last session of its name may have opened with the very same messages.
  if ((!is_settled || epoch != &current) && (!epoch->reuses_name || line.epoch != epoch->id)) {
    epoch = frame.sent ? by_send_time(frame, line, epoch) : by_content(frame, epoch);
  }
  return epoch == nullptr ? Placement{.epoch = Epochs::before_all}
                          : in_or_after(*epoch, frame, line, now);
}

Placement Placer::after_end(const Frame& frame, const LineProgress& line, std::int64_t now) const {
  if (const Epoch* const next = epochs_->next_in_session(*epochs_->find(line.epoch))) {
    return in_or_after(*next, frame, line, now);
  }
  return {.kind = Kind::restart, .doubt = frame.sequence == 1 ? Doubt::none : Doubt::steps_back};
}

const Epoch* Placer::by_session(const Frame& frame, const LineProgress& line) const {
  const Epoch* const own = epochs_->find(line.epoch);
  if (own == nullptr || own->session != frame.session) {
    return epochs_->latest_of(frame.session);
  }
  const Epoch* const next = epochs_->next_in_session(*own);
  return next != nullptr && next->resumes ? next : own;
}

// Null if it was sent before every epoch.
const Epoch* Placer::by_send_time(const Frame& frame, const LineProgress& line,
                                  const Epoch* epoch) const {
  const std::int64_t sent = *frame.sent;
  for (const Epoch* next = epochs_->next_in_session(*epoch);
       next != nullptr && sent >= next->lowest_sent && sent > epoch->end_sent;
       next = epochs_->next_in_session(*next)) {
    epoch = next;
  }
  while (sent < epoch->lowest_sent && (line.epoch != epoch->id || sent < line.sent)) {
    const Epoch* const previous = epochs_->previous_in_session(*epoch);
    if (previous == nullptr) {
      const bool older = frame.sequence >= epoch->lowest_end && frame.sequence > epoch->lowest &&
                         after(sent, usual_skew) < epoch->lowest_sent;
      return older && compare(frame, *epoch) != Agreement::same ? nullptr : epoch;
    }
    if (comes_after(frame, *previous, *epoch) && compare(frame, *previous) != Agreement::same) {
      break;
    }
    epoch = previous;
  }
  return epoch;
}

const Epoch* Placer::by_content(const Frame& frame, const Epoch* epoch) const {
  for (const Epoch& other : epochs_->all()) {
    if (&other != epoch && other.session == frame.session &&
        compare(frame, other) == Agreement::same && compare(frame, *epoch) != Agreement::same) {
      return &other;
    }
  }
  return epoch;
}

Placement Placer::in_new_session(const Frame& frame, const LineProgress& line,
                                 std::int64_t now) const {
  const Epoch& current = epochs_->current();
  const Agreement agreement = compare(frame, current);
  const bool copies_current = agreement == Agreement::same;
  // A line that is first heard in mid-session, just after another began one, is behind it.
  if (line.epoch <= Epochs::before_all && frame.sequence > 1 && current.lowest == 1 &&
      !copies_current && now <= after(current.opened, long_silence) &&
      !sent_after(frame, current.end_sent)) {
    return {.epoch = Epochs::before_all};
  }
  // While the old session is alive, this may be one of its packets with a corrupt name.
  const bool is_over = current.ended || now > after(current.heard, long_silence);
  const bool plain =
      frame.sequence == 1 && (agreement == Agreement::different || (is_over && !copies_current));
  return {.kind = Kind::restart, .doubt = plain ? Doubt::none : Doubt::other_session};
}

Placement Placer::in_or_after(const Epoch& epoch, const Frame& frame, const LineProgress& line,
                              std::int64_t now) const {
  const Agreement agreement = compare(frame, epoch);
  const bool is_reset = frame.kind == Frame::Kind::reset;
  const bool restarted = restarts(frame, line, epoch, agreement, now);
  if (!restarted && (is_reset || agreement != Agreement::different)) {
    const bool far = is_far_past(frame.sequence, epoch.end);
    return {
        .epoch = epoch.id, .doubt = far ? Doubt::far_ahead : Doubt::none, .agreement = agreement};
  }
  if (const Epoch* const next = epochs_->next_in_session(epoch)) {
    return in_or_after(*next, frame, line, now);
  }
  // A line that was down can miss a restart's first numbers. Twice running, it is another channel.
  const bool may_have_missed_it =
      !line.contradicted &&
      (sent_after(frame, epoch.end_sent) || now > after(epoch.heard, heartbeat_interval));
  if (!restarted && !may_have_missed_it) {
    return {.kind = Kind::conflict, .epoch = epoch.id, .agreement = agreement};
  }
  return {.kind = Kind::restart,
          .doubt = is_reset || frame.sequence == 1 ? Doubt::none : Doubt::steps_back,
          .agreement = restarted ? Agreement::unknown : Agreement::different};
}

bool Placer::restarts(const Frame& frame, const LineProgress& line, const Epoch& epoch,
                      Agreement agreement, std::int64_t now) const {
  if (agreement == Agreement::same) {
    return false;
  }
  if (frame.kind == Frame::Kind::reset) {
    return is_new_reset(frame, line, epoch, agreement);
  }
  if (frame.session == Frame::Session{} && frame.sequence != epoch.end &&
      sent_after(frame, after(epoch.end_sent, overnight))) {
    return true;
  }
  const bool back = steps_back(frame, line, epoch);
  if (back && (agreement == Agreement::different || sent_after(frame, line.sent))) {
    return true;
  }
  // With no session name, reset or send time, only the silence before it shows a new day. A short
  // step back may still be a straggler, since a step of the host's clock looks like a silence.
  const bool is_far_back = back && (frame.sequence == 1 || is_far_past(line.end, frame.sequence));
  if (channel_of(frame.session) != 0 && !frame.sent && frame.sequence != epoch.end &&
      now > after(epoch.heard, is_far_back ? long_silence : overnight)) {
    return true;
  }
  if (frame.messages.empty()) {
    return false;
  }
  if (frame.sent) {
    return frame.sequence < epoch.end && *frame.sent > after(epoch.end_sent, heartbeat_interval);
  }
  // With neither a time nor a fingerprint, only a step too long for reordering tells.
  return back && agreement == Agreement::unknown && is_far_past(line.end, frame.sequence) &&
         (frame.sequence < epoch.lowest || epochs_->next_in_session(epoch) != nullptr);
}

Agreement Placer::compare(const Frame& frame, const Epoch& epoch) const {
  Agreement agreement = Agreement::unknown;
  Position position{epoch.id, frame.sequence};
  for (const std::string_view message : frame.messages) {
    if (position.sequence >= epoch.end) {
      break;
    }
    std::optional<bool> equal;
    if (position.sequence < epoch.next) {
      if (const auto print = delivered_->find(position)) {
        equal = *print == delivered_->print_of(message);
      }
    } else if (const auto held = held_->find(position)) {
      equal = transport_->essence_of(*held) == transport_->essence_of(message);
    }
    ++position.sequence;
    if (equal.has_value() && !*equal) {
      return Agreement::different;
    }
    if (equal.has_value() && agreement != Agreement::same) {
      const bool telling = frame.kind != Frame::Kind::reset && transport_->is_distinctive(message);
      agreement = telling ? Agreement::same : Agreement::alike;
    }
  }
  return agreement;
}

}  // namespace tapeline::feeds
