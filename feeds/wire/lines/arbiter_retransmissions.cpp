// A retransmission's send time is not its messages', so it is placed by numbers and content alone.

#include <algorithm>

#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {

void LineArbiter::fill(const LinePacket& packet, std::int64_t now) {
  expire(now);
  came_ = now_ = std::max(now_, now);
  const Frame& frame = *packet.frame;
  const Epoch* const claimant = claimant_of(frame);
  if (claimant == nullptr) {
    lines_[packet.line].counts.duplicates += frame.messages.size();
    return;
  }
  Epoch& epoch = epochs_.at(claimant->id);
  epoch.end = std::max(epoch.end, end_of(frame));
  take(packet, epoch);
  review();
}

// A packet that waits for another line shows a hole too, which a server may be quicker to fill.
std::uint64_t LineArbiter::known_end(const Epoch& epoch) const noexcept {
  std::uint64_t end = epoch.end;
  if (witness_due_ == never || epoch.id != epochs_.all().back().id) {
    return end;
  }
  for (const Line& line : lines_) {
    if (!line.unconfirmed.empty()) {
      const Frame& frame = line.unconfirmed.front().frame();
      if (frame.session == epoch.session && !is_far_past(frame.sequence, epoch.end)) {
        end = std::max(end, frame.sequence);
      }
    }
  }
  return end;
}

std::span<const Gap> LineArbiter::find_holes(std::span<Gap> room) const noexcept {
  if (epochs_.empty()) {
    return {};
  }
  const Epoch& epoch = epochs_.current();
  if (held_.empty()) {
    room.front() = {epoch.next, known_end(epoch) - 1};
    return room.first(room.front().first <= room.front().last ? 1 : 0);
  }
  std::uint64_t next = epoch.joined_midway ? held_.front().first.sequence : epoch.next;
  std::size_t found = 0;
  // Holes further on come into view as these are filled.
  std::size_t steps = 256;
  for (const auto& [first, entry] : held_.entries()) {
    if (first.epoch != epoch.id || found == room.size() || steps-- == 0) {
      break;
    }
    if (next < first.sequence) {
      room[found++] = {next, first.sequence - 1};
    }
    next = end_of(entry.copy.frame());
  }
  return room.first(found);
}

bool LineArbiter::are_past(std::size_t lines, std::uint64_t sequence) const noexcept {
  return std::ranges::all_of(std::span(lines_).first(lines), [&](const Line& line) {
    return position_of(line) > Position{epochs_.current().id, sequence};
  });
}

// The epoch that a retransmission overlaps and does not contradict. One that agrees with it comes
// before one that lacks it, and otherwise the latest is taken.
const Epoch* LineArbiter::claimant_of(const Frame& frame) const {
  const Epoch* claimant = nullptr;
  Claim strongest = Claim::may_have;
  for (const Epoch& epoch : epochs_.all()) {
    if (const Claim own = claim_of(epoch, frame); own >= strongest) {
      claimant = &epoch;
      strongest = own;
    }
  }
  return claimant;
}

LineArbiter::Claim LineArbiter::claim(const Frame& frame) const {
  const Epoch* const claimant = claimant_of(frame);
  return claimant == nullptr ? Claim::none : claim_of(*claimant, frame);
}

LineArbiter::Claim LineArbiter::claim_of(const Epoch& epoch, const Frame& frame) const {
  const std::uint64_t start = epoch.joined_midway ? epoch.lowest : epoch.first;
  if (epoch.session != frame.session || !can_be_counted(frame) || end_of(frame) <= start ||
      frame.sequence >= known_end(epoch)) {
    return Claim::none;
  }
  const Agreement agreement = placer().compare(frame, epoch);
  if (agreement == Agreement::same || agreement == Agreement::different) {
    return agreement == Agreement::same ? Claim::has : Claim::none;
  }
  for (Position at{epoch.id, frame.sequence}; at.sequence < end_of(frame); ++at.sequence) {
    if (at.sequence < epoch.next ? lost_.contains(at)
                                 : at.sequence < known_end(epoch) && !held_.find(at)) {
      return Claim::lacks;
    }
  }
  return Claim::may_have;
}

}  // namespace tapeline::feeds
