#include "feeds/wire/replay/stream_archive.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/bytes/blocks.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/wire/lines/held_packets.hpp"
#include "feeds/wire/lines/placement.hpp"

namespace tapeline::feeds {

StreamArchive::StreamArchive(std::string temp_dir, const SnapshotService* snapshots,
                             const UdpSocket* group)
    : temp_dir_(std::move(temp_dir)), snapshots_(snapshots), group_(group), log_(temp_dir_) {
  start_again();
}

void StreamArchive::start_again() {
  if (end > 1) {
    log_ = MessageLog(temp_dir_);
  }
  image_ = snapshots_ != nullptr ? snapshots_->make_image() : nullptr;
  image = image_.get();
  end = image_next = 1;
}

bool StreamArchive::keep(const Frame& frame, const Address& line) {
  const bool is_new_line = lines_.insert(line).second;
  if (frame.kind == Frame::Kind::reset && frame.messages.front() != reset) {
    if (is_new_line && !reset.empty()) {
      return false;
    }
    if (frame.sent >= reset_sent_) {
      start_again();
      reset = frame.messages.front();
      reset_sent_ = frame.sent;
    }
  }
  if (!is_new_line && restarts_unannounced(frame)) {
    start_again();
  }
  // A lagging line may still be sending the numbers from before a reset.
  if (frame.sent < reset_sent_) {
    return true;
  }
  if (!log_.add(frame.sequence, frame.messages)) {
    return false;
  }
  end = std::max(end, end_of(frame));
  sent = std::max(sent, frame.sent.value_or(0));
  if (image_) {
    update_image(frame);
  }
  return true;
}

// A channel whose days have no names or resets starts each from 1, with other messages.
bool StreamArchive::restarts_unannounced(const Frame& frame) {
  if (frame.sequence != 1 || channel_of(frame.session) == 0) {
    return false;
  }
  const auto kept = read(1, frame.messages.size(), std::size_t{128} << 10U);
  return kept.empty() ? is_far_past(end, 1)
                      : !std::ranges::equal(kept, std::span(frame.messages).first(kept.size()));
}

// The image stops at a hole, until the other line fills it.
void StreamArchive::update_image(const Frame& frame) {
  const auto read_on = [this] { return read(image_next, 1024, std::size_t{64} << 10U); };
  for (auto next = frame.sequence == image_next ? std::span(frame.messages) : read_on();
       !next.empty(); next = read_on()) {
    std::ranges::for_each(next, [this](std::string_view message) { image_->add(message); });
    image_next += next.size();
  }
}

std::span<const std::string_view> StreamArchive::read(std::uint64_t first, std::uint64_t most,
                                                      std::size_t size) {
  blocks_.clear();
  messages_.clear();
  const std::uint16_t count = log_.read(
      first, static_cast<std::uint16_t>(std::min<std::uint64_t>(most, UINT16_MAX)), size, blocks_);
  static_cast<void>(split_blocks<std::endian::big>(blocks_, count, messages_));
  return messages_;
}

void StreamArchive::send_to_group(std::string packet) {
  constexpr std::size_t most_waiting = std::size_t{1} << 20U;
  if (group_ != nullptr && for_group_.size() < most_waiting) {
    for_group_.push_back(std::move(packet));
  }
}

std::size_t StreamArchive::send_some() {
  const std::size_t count = std::min<std::size_t>(for_group_.size(), 32);
  for (std::size_t left = count; left > 0; --left, for_group_.pop_front()) {
    group_->send(for_group_.front());
  }
  return count;
}

}  // namespace tapeline::feeds
