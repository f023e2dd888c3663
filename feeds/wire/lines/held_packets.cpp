#include "feeds/wire/lines/held_packets.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

namespace tapeline::feeds {

void PacketCopy::assign(const LinePacket& packet, std::uint64_t first, std::uint64_t end) {
  const Frame& from = *packet.frame;
  const auto messages = std::span(from.messages).subspan(first - from.sequence, end - first);
  line_ = packet.line;
  arrival_ = *packet.arrival;
  frame_.kind = from.kind;
  frame_.session = from.session;
  frame_.sequence = first;
  frame_.sent = from.sent;
  frame_.restates = from.restates;

  bytes_.clear();
  for (const std::string_view message : messages) {
    bytes_.insert(bytes_.end(), message.begin(), message.end());
  }
  frame_.messages.clear();
  const char* at = bytes_.data();
  for (const std::string_view message : messages) {
    frame_.messages.emplace_back(at, message.size());
    at += message.size();
  }
}

std::uint64_t HeldPackets::add(const LinePacket& packet, Position first, std::int64_t due) {
  const std::uint64_t end = end_of(*packet.frame);
  const auto in_epoch = [&](Entries::const_iterator entry) {
    return entry != entries_.end() && entry->first.epoch == first.epoch;
  };
  auto entry = entries_.upper_bound(first);
  if (entry != entries_.begin() && in_epoch(std::prev(entry)) &&
      end_of(std::prev(entry)->second.copy.frame()) >= first.sequence) {
    --entry;
  } else if (first.sequence == end) {
    // The last heartbeat says all that the one before it did, so any number take no more room.
    if (entry == entries_.end() && entry != entries_.begin() && in_epoch(std::prev(entry)) &&
        std::prev(entry)->second.copy.frame().messages.empty() && due != never) {
      recycle(std::prev(entry));
    }
    insert(packet, first, end, due);
  }

  // Only the holes between what is held are taken, so the first copy of each message wins.
  std::uint64_t fresh = 0;
  for (std::uint64_t next = first.sequence; next < end;) {
    const bool overlaps = in_epoch(entry) && entry->first.sequence < end;
    if (overlaps && entry->second.copy.frame().messages.empty()) {
      due = std::min(due, entry->second.due);  // The messages take a heartbeat's place.
      recycle(entry++);
      continue;
    }
    const std::uint64_t hole_end = overlaps ? entry->first.sequence : end;
    if (next < hole_end) {
      insert(packet, {first.epoch, next}, hole_end, due);
      fresh += hole_end - next;
    }
    next = overlaps ? end_of((entry++)->second.copy.frame()) : end;
  }
  return end - first.sequence - fresh;
}

void HeldPackets::reserve(std::size_t packets) {
  while (spare_.size() < packets) {
    spare_.push_back(entries_.extract(entries_.try_emplace({}).first));
    spare_.back().mapped().copy.reserve();
  }
}

void HeldPackets::insert(const LinePacket& packet, Position first, std::uint64_t end,
                         std::int64_t due) {
  Entries::iterator entry;
  if (spare_.empty()) {
    entry = entries_.try_emplace(first).first;
  } else {
    spare_.back().key() = first;
    entry = entries_.insert(std::move(spare_.back())).position;
    spare_.pop_back();
  }
  const auto following = std::next(entry);
  entry->second.due = following == entries_.end() ? due : std::min(due, following->second.due);
  entry->second.copy.assign(packet, first.sequence, end);
  bytes_ += entry->second.copy.size();
}

void HeldPackets::pop_front() { recycle(entries_.begin()); }

void HeldPackets::recycle(Entries::const_iterator entry) {
  bytes_ -= entry->second.copy.size();
  spare_.push_back(entries_.extract(entry));
}

std::optional<std::string_view> HeldPackets::find(Position position) const {
  const auto following = entries_.upper_bound(position);
  if (following == entries_.begin()) {
    return std::nullopt;
  }
  const auto& [first, entry] = *std::prev(following);
  if (first.epoch != position.epoch || position.sequence >= end_of(entry.copy.frame())) {
    return std::nullopt;
  }
  return entry.copy.frame().messages[position.sequence - first.sequence];
}

}  // namespace tapeline::feeds
