#include "feeds/wire/lines/stream.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/session_name.hpp"

namespace tapeline::feeds {
namespace {

void report_hidden(const Line& line, const Arrival& arrival) {
  line.stream->postponed().tell([address = line.address, arrival] {
    arrival.input->findings.loss(
        at_byte(arrival.offset),
        fmt::format("{}: no sequence numbers show what this bad packet held, so trades may be "
                    "lost. Add a capture of the other line, or pass <<allow-loss>>.",
                    address.text()));
  });
}

bool says_more(const FeedOptions& ours, const FeedOptions& theirs) {
  return (ours.venue && ours.venue != theirs.venue) || (ours.date && ours.date != theirs.date) ||
         (ours.symbol_map && ours.symbol_map != theirs.symbol_map) || (ours.zone && !theirs.zone) ||
         (ours.feed && ours.feed != theirs.feed);
}

}  // namespace

bool are_read_alike(const FeedOptions& first, const FeedOptions& second) {
  // NOLINTNEXTLINE(readability-suspicious-call-argument): it asks both ways
  return !says_more(first, second) && !says_more(second, first);
}

void note_malformed(const Line& line, std::string_view fault, const Arrival& arrival) {
  const auto note = [arrival, sentence = fmt::format("a malformed packet to {} was skipped: {}.",
                                                     line.address.text(), fault)] {
    arrival.input->findings.note(at_byte(arrival.offset), sentence);
  };
  line.stream != nullptr ? line.stream->postponed().tell(note) : note();
}

Stream::Stream(std::size_t number, const Line& first, const LineArbiter::Options& options,
               StreamListener& listener)
    : Channel(StreamReport::most_gaps, /*is_live=*/false),
      number_(number),
      first_(&first),
      listener_(&listener),
      watcher_(listener.watcher_of(number)),
      symbols_(*first.transport) {
  open(*first.transport, options);
}

// The files of a rotated capture are one line to the arbiter, which tells a restart by how far a
// line had got, and reads only one line that has no numbers.
std::size_t Stream::slot_for(const Line& line) {
  const auto has_handed_over = [&](const Member& member) {
    return member.line->address == line.address &&
           member.line->last.now <= line.first.value_or(line.last).now;
  };
  std::map<std::size_t, bool> is_free;
  for (const Member& member : members_) {
    is_free.try_emplace(member.slot, true).first->second &= has_handed_over(member);
  }
  const auto slot = std::ranges::find_if(is_free, [](const auto& entry) { return entry.second; });
  if (slot == is_free.end()) {
    return arbiter_->add_line();
  }
  arbiter_->hand_over(slot->first);
  return slot->first;
}

void Stream::join(Line& line) {
  const std::size_t slot = slot_for(line);
  line.phase = Line::Phase::joined;
  line.stream = this;
  line.place = members_.size();
  members_.push_back({.line = &line,
                      .slot = slot,
                      .hidden = line.malformed_start,
                      .starts_bad = line.malformed_start.has_value()});
  if (watcher_ != nullptr) {
    watcher_->on_line(line.address);
  }
  if (says_more(line.input->options, first_->input->options)) {
    line.input->findings.note(fmt::format(
        "{} is one stream with {} in {}, so it is read with that input's options. Give both the "
        "same.",
        line.address.text(), first_->address.text(), first_->input->name));
  }
}

void Stream::account_for(const LineDatagram& datagram, const Frame& frame,
                         LineArbiter::Outcome outcome) {
  Member& member = members_[datagram.line->place];
  if (outcome == LineArbiter::Outcome::unusable) {
    ++datagram.line->malformed;
    note_malformed(*datagram.line, "its sequence number is impossible", datagram.arrival);
    receive_malformed(datagram);
    return;
  }
  member.has_had_good = true;
  if (outcome == LineArbiter::Outcome::in_step) {
    account_for_step(member, frame, datagram.arrival);
  }
}

void Stream::on_in_step(const LinePacket& packet) {
  account_for_step(member_of(packet), *packet.frame, *packet.arrival);
}

void Stream::account_for_step(Member& member, const Frame& frame, const Arrival& arrival) {
  const Epoch& epoch = arbiter_->epochs().current();
  const std::uint64_t start = epoch.joined_midway ? epoch.lowest : epoch.first;
  // A packet that had to wait may have come before the bad one.
  if (member.hidden &&
      (member.hidden->input == arrival.input ? member.hidden->offset <= arrival.offset
                                             : arrival.input == member.line->last_input())) {
    const Arrival hidden = *std::exchange(member.hidden, std::nullopt);
    if (member.starts_bad && !member.reached && frame.sequence > 1 && start >= frame.sequence) {
      report_hidden(*member.line, hidden);
    }
  }
  member.reached = {arbiter_->epoch_of(member.slot), end_of(frame)};
}

void Stream::receive_malformed(const LineDatagram& datagram) {
  Member& member = members_[datagram.line->place];
  member.hidden = member.hidden.value_or(datagram.arrival);
  member.starts_bad |= !member.has_had_good && !member.reached;
  if (!member.line->numbered) {
    listener_->on_gap(number_);
  }
}

void Stream::fill(const LineDatagram& datagram, const Frame& frame) {
  const std::size_t place = datagram.line->stream == this ? datagram.line->place : 0;
  arbiter_->fill({members_[place].slot, &frame, &datagram.arrival}, datagram.now);
}

void Stream::on_session_start(const Frame::Session& name) {
  has_ended_ = false;
  closed_at_.reset();
  listener_->on_session_start(number_, name);
  // The gap is outside the cut, and so no loss, but it leaves its flags on what follows.
  if (first_->provenance == Provenance::cut_after_gap && arbiter_->counts().messages == 0) {
    listener_->on_gap(number_);
  }
}

void Stream::on_session_end() {
  has_ended_ = true;
  listener_->on_session_end(number_);
}

void Stream::on_loss(const Status& loss, const Arrival* revealed_by) {
  Status timed = loss;
  timed.ts_recv = revealed_by != nullptr ? revealed_by->time : heard_;
  note_skip_to(loss.kind == StatusKind::gap ? loss.last + 1 : loss.first);
  if (loss.kind == StatusKind::gap) {
    listener_->on_gap(number_);
    if (watcher_ != nullptr) {
      watcher_->on_gap({loss.first, loss.last}, *revealed_by);
    }
  } else if (is_cut(first_->provenance) && first_->provenance != Provenance::cut_after_late_join) {
    return;  // It restates what came before, so its books are as whole as they were.
  }
  listener_->on_loss(number_, timed);
}

void Stream::note_skip_to(std::uint64_t sequence) {
  const Epoch& epoch = arbiter_->epochs().current();
  last_skip_ = {
      .now = heard_, .session = epoch.session, .sequence = sequence, .sent = epoch.end_sent};
}

// The send time tells a late copy from a packet after a reset, whose number is low too.
bool Stream::is_too_late_for(const Line& line) const noexcept {
  // Replies to requests come to a host's own address, in the capture of their stream.
  const auto has_asked_for_it = [&](const Member& one) {
    return one.line->is_in(line.input) && !is_multicast(line.address);
  };
  // With no name or send time, the next day's numbers would look like late copies of the last's.
  const bool has_restarted = last_skip_ && !is_named(last_skip_->session) &&
                             last_skip_->sent == Epoch::unsent && !arbiter_->epochs().empty() &&
                             arbiter_->epochs().all().back().opened > last_skip_->now;
  return last_skip_ && !has_restarted && line.first && line.first->session == last_skip_->session &&
         line.first->sequence < last_skip_->sequence && line.first->sent <= last_skip_->sent &&
         line.first->now > after(last_skip_->now, heartbeat_interval) &&
         std::ranges::none_of(members_, has_asked_for_it);
}

void Stream::retire() {
  retired_after_ = last_line().last.now;
  if (!has_ended_ && !arbiter_->holds_messages()) {
    on_session_end();
  }
}

void Stream::on_messages(const Delivery& delivery, std::int64_t now) {
  delivered_at_ = now;
  symbols_.add(delivery.messages);
  listener_->on_messages(number_, delivery, now);
  if (listener_->is_close(number_, delivery.messages.back())) {
    closed_at_ = now;
  }
}

// With more, the gaps of one stream would crowd out all else that is said about its input.
void Stream::name_first_gaps() const {
  const bool has_twin = std::ranges::any_of(
      members_, [this](const Member& member) { return member.line->address != first_->address; });
  for (std::size_t index = 0; index < first_revealers().size(); ++index) {
    const Arrival& revealed_by = first_revealers()[index];
    const Gap& gap = gaps()[index];
    revealed_by.input->findings.loss(
        at_byte(revealed_by.offset),
        fmt::format("{}: {} missing. {}, or pass <<allow-loss>>.", first_->address.text(),
                    gap.first == gap.last
                        ? fmt::format("message {} is", gap.first)
                        : fmt::format("messages {} to {} are", gap.first, gap.last),
                    has_twin ? "Both lines lost that, so add another capture"
                             : "Add a capture of the other line"));
  }
}

void Stream::on_stray(const LinePacket& packet, std::string_view fault, bool accounted_for) {
  Line& line = *member_of(packet).line;
  ++line.malformed;
  note_malformed(line, fault, *packet.arrival);
  if (!accounted_for) {
    report_hidden(line, *packet.arrival);
  }
}

void Stream::on_conflict(const LinePacket& packet) {
  Member& member = member_of(packet);
  if (member.conflicts++ == 0) {
    member.first_conflict = *packet.arrival;
  }
}

Stream::Member& Stream::member_of(const LinePacket& packet) {
  const auto found = std::ranges::find_if(members_, [&](const Member& member) {
    return member.slot == packet.line && member.line->is_in(packet.arrival->input);
  });
  return found == members_.end() ? members_.front() : *found;
}

void Stream::finish() {
  arbiter_->finish();
  name_first_gaps();
  for (const Member& member : members_) {
    finish(member);
  }
  const LineArbiter::Counts& counts = arbiter_->counts();
  Findings& findings = first_->input->findings;
  if (gap_count() > first_revealers().size()) {
    findings.loss(
        fmt::format("{}: {} messages are missing in all, in {} gaps. <<stats>> lists them.",
                    first_->address.text(), counts.missing, gap_count()));
  }
  if (counts.too_late > 0) {
    findings.loss(
        fmt::format("{}: {} of the missing messages came after their gap had been given up. Raise "
                    "<<gap-wait>>, or correct a capture's clock with ,clock_offset=.",
                    first_->address.text(), counts.too_late));
  }
}

void Stream::finish(const Member& member) const {
  if (member.hidden) {
    const bool others_went_on = member.reached && std::ranges::any_of(members_, [&](auto& other) {
                                  return other.reached > member.reached;
                                });
    if (!others_went_on && !has_ended_) {
      report_hidden(*member.line, *member.hidden);
    }
  }
  if (member.conflicts > 0) {
    member.first_conflict.input->findings.loss(
        at_byte(member.first_conflict.offset),
        fmt::format(
            "{}: {}. Read one address at a time with ,stream=HOST:PORT, or pass <<allow-loss>>.",
            member.line->address.text(),
            member.line->numbered
                ? fmt::format(
                      "in {} packets the lines disagree: each has other messages under their "
                      "numbers. Nothing shows which is damaged, and the first to come were kept",
                      member.conflicts)
                : fmt::format(
                      "{} packets were not read, because it repeats another line, and neither "
                      "has sequence numbers to arbitrate by",
                      member.conflicts)));
  }
}

std::vector<Line*> Stream::lines() const {
  std::vector<Line*> all(members_.size());
  std::ranges::transform(members_, all.begin(), &Member::line);
  return all;
}

const Line& Stream::last_line() const {
  return *std::ranges::max(members_, {}, [](const Member& one) { return one.line->last.now; }).line;
}

std::int64_t Stream::last_heard_at(const Address& address) const noexcept {
  std::int64_t latest = Epoch::unsent;
  for (const Member& member : members_) {
    latest = member.line->address == address ? std::max(latest, member.line->last.now) : latest;
  }
  return latest;
}

bool Stream::is_retired() const { return retired_after_ == last_line().last.now; }

// NYSE closes each symbol by itself, so one that closes early says nothing of the rest of the day.
bool Stream::has_closed() const noexcept {
  constexpr std::int64_t last_reports = 3600 * heartbeat_interval;
  return has_ended_ || (closed_at_ && delivered_at_ <= after(*closed_at_, last_reports));
}

bool Stream::was_steady() const noexcept {
  constexpr std::uint64_t fewest_packets = 10;
  return arbiter_->counts().messages > 0 && steady_packets_ >= fewest_packets &&
         (!has_paused_ || heard_ >= after(steady_since_, 60 * heartbeat_interval));
}

StreamReport Stream::report() const {
  std::map<Address, LineReport> by_address;
  std::set<std::size_t> counted;
  bool is_sequenced = true;
  for (const Member& member : members_) {
    LineReport& line = by_address[member.line->address];
    line.address = member.line->address;
    line.packets += member.line->packets;
    line.malformed += member.line->malformed;
    if (counted.insert(member.slot).second) {
      add_counts(member.slot, line);
    }
    is_sequenced &= member.line->numbered || !member.line->has_messages;
  }
  std::vector<LineReport> lines(by_address.size());
  std::ranges::transform(by_address, lines.begin(), [](const auto& entry) { return entry.second; });
  StreamReport report = report_of(std::move(lines));
  report.sequenced = is_sequenced;
  return report;
}

}  // namespace tapeline::feeds
