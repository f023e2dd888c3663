#include "feeds/wire/lines/line_arbiter.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tapeline::feeds {

LineArbiter::LineArbiter(const Transport& transport, const Options& options,
                         ArbiterListener& listener)
    : transport_(&transport), options_(options), listener_(&listener), delivered_(transport) {
  options_.gap_wait = std::max(options_.gap_wait, std::chrono::nanoseconds::zero());
}

std::size_t LineArbiter::add_line(bool carries_replies) {
  lines_.emplace_back().is_present = !carries_replies;
  return lines_.size() - 1;
}

void LineArbiter::reserve(std::size_t packets) {
  held_.reserve(packets);
  for (Line& line : lines_) {
    line.unconfirmed.reserve(packets);
    line.suspect.copy.reserve();
  }
}

[[gnu::flatten]] LineArbiter::Outcome LineArbiter::receive(const LinePacket& packet,
                                                           std::int64_t now) {
  if (is_calm() && receive_in_step(packet, now)) [[likely]] {
    return Outcome::in_step;
  }
  return receive_out_of_step(packet, now);
}

[[gnu::noinline]] LineArbiter::Outcome LineArbiter::receive_out_of_step(const LinePacket& packet,
                                                                        std::int64_t now) {
  const Frame& frame = *packet.frame;
  Line& from = lines_[packet.line];
  if (frame.kind == Frame::Kind::retransmission) {
    fill(packet, now);
    return Outcome::taken;
  }
  expire(now);
  came_ = now_ = std::max(now_, now);
  if (frame.kind == Frame::Kind::aside) {
    return Outcome::taken;
  }
  from.heard = now_;
  from.is_present = true;
  return receive_unusual(packet);
}

// Nearly every packet carries on its line, with copies of the stream's last messages, its next ones
// or both. Returns false, having changed nothing, for any other.
bool LineArbiter::receive_in_step(const LinePacket& packet, std::int64_t now) {
  const Frame& frame = *packet.frame;
  Epoch& epoch = epochs_.current();
  Line& line = lines_[packet.line];
  LineProgress& progress = line.progress;
  // A straggler from before a reset may bear the very number that is next.
  const std::int64_t sent = frame.sent.value_or(Epoch::unsent);
  if (frame.sequence != progress.end || sent < progress.sent || frame.kind != Frame::Kind::data ||
      progress.epoch != epoch.id || progress.end_time || frame.session != epoch.session ||
      !can_be_counted(frame)) {
    return false;
  }
  const std::size_t copies = std::min(epoch.next - frame.sequence, frame.messages.size());
  const bool has_next = frame.sequence == epoch.next || copies < frame.messages.size();
  if (frame.sequence != epoch.next &&
      (copies == 0 || progress.contradicted || (has_next && epoch.ended) ||
       !delivered_.has_all({epoch.id, frame.sequence}, std::span(frame.messages).first(copies)))) {
    return false;
  }
  line.heard = now_ = std::max(now_, now);
  line.is_present = true;
  line.has_just_lost = false;
  progress.end = end_of(frame);
  progress.sent = sent;
  if (has_next || std::pair(progress.end, sent) >= std::pair(epoch.end, epoch.end_sent)) {
    epoch.heard = now_;
    epoch.end = progress.end;
    epoch.end_sent = sent;
  }
  line.counts.duplicates += copies;
  if (has_next) {
    deliver(packet, epoch.next);
  }
  return true;
}

// Hands on the messages from `first`, which is the next of the current epoch.
void LineArbiter::deliver(const LinePacket& packet, std::uint64_t first) {
  const Frame& frame = *packet.frame;
  const auto messages = std::span(frame.messages).subspan(first - frame.sequence);
  Epoch& epoch = epochs_.current();
  epoch.joined_midway = false;
  if (messages.empty()) {
    return;
  }
  if (epoch.id != announced_) [[unlikely]] {
    announce(epoch);
  }
  epoch.next += messages.size();
  counts_.messages += messages.size();
  lines_[packet.line].counts.won += messages.size();
  listener_->on_messages({messages, first, frame.sent, frame.restates, *packet.arrival}, now_);
  delivered_.add(epoch.session, {epoch.id, first}, messages);
}

LineArbiter::Outcome LineArbiter::receive_unusual(const LinePacket& packet) {
  const Frame& frame = *packet.frame;
  if (frame.sequence == 0) {
    return receive_unnumbered(packet);
  }
  if (!can_be_counted(frame)) {
    return Outcome::unusable;
  }
  return lines_.size() > 1 ? receive_beside_others(packet) : believe_or_suspect(packet);
}

LineArbiter::Outcome LineArbiter::believe_or_suspect(const LinePacket& packet) {
  drop_false_start(*packet.frame);
  Placement placement = place(packet);
  if (suspects_ > 0) {
    believe_suspects_like(packet, placement.doubt != Placement::Doubt::none);
    placement = place(packet);
  }
  if (placement.doubt != Placement::Doubt::none) {
    suspect(packet, placement.doubt);
    return Outcome::taken;
  }
  return admit(packet, placement);
}

LineArbiter::Outcome LineArbiter::receive_unnumbered(const LinePacket& packet) {
  const Frame& frame = *packet.frame;
  if (frame.messages.empty()) {
    return Outcome::taken;
  }
  if (!is_new()) {
    return Outcome::unusable;
  }
  if (unnumbered_line_.value_or(packet.line) != packet.line) {
    listener_->on_conflict(packet);
    return Outcome::taken;
  }
  unnumbered_line_ = packet.line;
  counts_.messages += frame.messages.size();
  lines_[packet.line].counts.won += frame.messages.size();
  listener_->on_messages({frame.messages, 0, frame.sent, frame.restates, *packet.arrival}, now_);
  return Outcome::taken;
}

Placement LineArbiter::place(const LinePacket& packet) const {
  const Frame& frame = *packet.frame;
  const LineProgress& line = lines_[packet.line].progress;
  const Epoch* const own = line.end_time ? epochs_.find(line.epoch) : nullptr;
  if (own != nullptr && own->session == frame.session && frame.kind == Frame::Kind::data &&
      frame.sequence != line.end) [[unlikely]] {
    // A session's name may come again after its end. The time is the capture's own, so that one
    // which holds the same packets twice is not taken for two sessions.
    const std::int64_t time = packet.arrival->time;
    const bool is_far_back = is_far_past(line.end, frame.sequence);
    const bool is_no_straggler = is_far_back || time > after(line.start_time, longest_reordering());
    // The host's clock may have been stepped, so the time alone does not rule out a straggler.
    const auto is_other_than_before = [&] {
      const Agreement agreement = placer().compare(frame, *own);
      return agreement == Agreement::unknown ? is_far_back || frame.sequence > line.end
                                             : agreement != Agreement::same;
    };
    if (frame.sequence == 1
            ? time >= *line.end_time && is_no_straggler
            : time > after(*line.end_time, heartbeat_wait()) && is_other_than_before()) {
      return placer().after_end(frame, line, now_);
    }
  }
  return placer().place(frame, line, now_);
}

void LineArbiter::note_end(const LinePacket& packet) noexcept {
  LineProgress& line = lines_[packet.line].progress;
  line.end_time = std::max(line.end_time.value_or(Epoch::unsent), packet.arrival->time);
}

bool LineArbiter::is_new() const noexcept { return epochs_.empty() && !holds_messages(); }

bool LineArbiter::has_seen(const Frame::Session& session) const noexcept {
  return epochs_.latest_of(session) != nullptr ||
         std::ranges::any_of(lines_, [&](const Line& line) {
           return !line.unconfirmed.empty() && line.unconfirmed.front().frame().session == session;
         });
}

bool LineArbiter::holds_messages() const noexcept {
  return held_.due() != never ||
         (witness_due_ != never &&
          std::ranges::any_of(lines_, [](const Line& line) { return !line.unconfirmed.empty(); }));
}

LineArbiter::Outcome LineArbiter::admit(const LinePacket& packet, const Placement& placement) {
  if (placement.kind == Placement::Kind::conflict) {
    listener_->on_conflict(packet);
    return Outcome::taken;
  }
  if (placement.agreement == Agreement::same) {
    lines_[packet.line].progress.contradicted = false;
  }
  const bool is_known = placement.kind == Placement::Kind::known;
  Epoch& epoch = epochs_.at(is_known ? placement.epoch : open_epoch(packet, placement));
  const bool in_step = record_progress(packet, epoch);
  take(packet, epoch);
  return in_step ? Outcome::in_step : Outcome::taken;
}

std::uint64_t LineArbiter::open_epoch(const LinePacket& packet, const Placement& placement) {
  const bool joined_midway = !options_.from_first && epochs_.empty();
  const Epoch* const namesake = epochs_.latest_of(packet.frame->session);
  const bool reuses_name = namesake != nullptr && lines_[packet.line].progress.end_time;
  const bool resumes = placement.kind == Placement::Kind::resumption;
  const Epoch left = resumes ? epochs_.at(placement.epoch) : Epoch{};
  const bool is_after_start = epochs_.empty() && packet.frame->sequence >= start_;
  while (!epochs_.has_room()) {
    give_up_oldest_gap();
  }
  Epoch& epoch = epochs_.open(*packet.frame, now_);
  epoch.first = left.first;
  epoch.next = is_after_start ? start_ : left.next;
  epoch.resumes = resumes;
  epoch.reuses_name = reuses_name;
  epoch.joined_midway = joined_midway;
  lines_[packet.line].progress.contradicted = placement.agreement == Agreement::different;
  const std::uint64_t id = epoch.id;
  believe_placeable_suspects();
  return id;
}

// Returns whether the packet is the furthest of its line.
bool LineArbiter::record_progress(const LinePacket& packet, Epoch& epoch) {
  const Frame& frame = *packet.frame;
  const std::uint64_t end = end_of(frame);
  const std::int64_t sent = frame.sent.value_or(Epoch::unsent);
  if (epoch.id == Epochs::before_all && epoch.end == 0) {
    epoch.first = epoch.next = frame.sequence;
  }
  if (frame.sequence >= epoch.next &&
      std::pair(frame.sequence, sent) < std::pair(epoch.lowest, epoch.lowest_sent)) {
    epoch.lowest = frame.sequence;
    epoch.lowest_end = end;
    epoch.lowest_sent = sent;
  }
  if (std::pair(end, sent) >= std::pair(epoch.end, epoch.end_sent)) {
    epoch.ended = frame.kind == Frame::Kind::end_of_session || (epoch.ended && end == epoch.end);
    epoch.end = end;
    epoch.end_sent = sent;
    epoch.heard = now_;
  }

  Line& line = lines_[packet.line];
  LineProgress& progress = line.progress;
  if (std::tuple(epoch.id, end, sent) < std::tuple(progress.epoch, progress.end, progress.sent)) {
    return false;
  }
  const bool repeats = epoch.id == progress.epoch && end == progress.end && !frame.messages.empty();
  if (!repeats && line.suspect.doubt != Placement::Doubt::none) {
    overtake_suspect(line, frame, epoch);
  }
  if (progress.epoch != epoch.id) {
    progress.start_time = packet.arrival->time;
    progress.end_time.reset();
  }
  if (frame.kind == Frame::Kind::end_of_session) {
    note_end(packet);
  } else if (end > progress.end && line.heartbeat_due == never) {
    progress.end_time.reset();
  }
  progress.epoch = epoch.id;
  progress.end = end;
  progress.sent = sent;
  return !repeats;
}

std::vector<Sighting> LineArbiter::sightings() const {
  std::vector<Sighting> all;
  delivered_.append_to(all);
  for (const auto& [first, entry] : held_.entries()) {
    append_sightings(entry.copy.frame(), *transport_, all);
  }
  for (const Line& line : lines_) {
    if (line.suspect.doubt != Placement::Doubt::none) {
      append_sightings(line.suspect.copy.frame(), *transport_, all);
    }
    for (const Unconfirmed& waiting : line.unconfirmed.all()) {
      append_sightings(waiting.frame(), *transport_, all);
    }
  }
  return all;
}

}  // namespace tapeline::feeds
