#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <vector>

#include "feeds/wire/capture/provenance.hpp"
#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/lines/frame_splitter.hpp"
#include "feeds/wire/lines/held_packets.hpp"

namespace tapeline::feeds {

class Stream;
struct BatchedPacket;

[[nodiscard]] inline bool is_multicast(const Address& address) noexcept {
  return address.is_ipv4() ? ((address.low >> 28U) & 0xfU) == 0xe : address.high >> 56U == 0xff;
}

/// Whether a frame is part of its line's own numbering.
[[nodiscard]] inline bool is_own(const Frame& frame) noexcept {
  return frame.kind != Frame::Kind::retransmission && frame.kind != Frame::Kind::aside;
}

/// What one input holds for one address, once that has been seen to be of a known transport. It
/// goes on through the files that are plainly the next of a rotated capture.
struct alignas(64) Line {
  enum class Phase : std::uint8_t {
    parked,  ///< It has sent nothing that bears a trade or tells its channel from another.
    ripe,    ///< It has, and its kin are being looked for.
    joined,
  };
  /// Where a line was at some moment.
  struct Mark {
    std::int64_t now = 0;
    Frame::Session session{};
    std::uint64_t sequence = 0;
    bool resets = false;
    std::int64_t sent = Epoch::unsent;
  };

  /// As Transport::split.
  [[nodiscard]] std::string_view split(std::string_view datagram, Frame& frame) {
    return splitter.split(*transport, datagram, frame);
  }

  /// For each frame that is part of its own numbering, as it is read.
  void hear(const Frame& frame, std::int64_t now) noexcept {
    if (!first) [[unlikely]] {
      first = Mark{now, frame.session, frame.sequence, frame.kind == Frame::Kind::reset,
                   frame.sent.value_or(Epoch::unsent)};
    }
    has_lacked |= frame.sequence > std::max<std::uint64_t>(last.sequence, 1);
    last = {now, frame.session, end_of(frame)};
    has_messages |= !frame.messages.empty();
    numbered |= frame.sequence != 0;
  }

  /// For when those turn out to have been another line's.
  void forget_frames() noexcept {
    phase = Phase::parked;
    first.reset();
    last = {};
    has_lacked = has_messages = numbered = false;
  }

  [[nodiscard]] FeedInput* last_input() const noexcept {
    return later_inputs.empty() ? input : later_inputs.back();
  }
  [[nodiscard]] bool is_in(const FeedInput* one) const noexcept {
    return one == input ||
           std::ranges::find(later_inputs | std::views::reverse, one) != later_inputs.rend();
  }
  /// Whether all that it carries is for its stream. Any other line may carry replies for several.
  [[nodiscard]] bool is_dedicated() const noexcept {
    return stream != nullptr && has_messages &&
           (is_multicast(address) || provenance != Provenance::captured);
  }

  FeedInput* input = nullptr;
  std::vector<FeedInput*> later_inputs{};
  Address address{};
  const Transport* transport = nullptr;
  FrameSplitter splitter{};
  Phase phase = Phase::parked;
  Provenance provenance = Provenance::captured;
  bool has_messages = false;
  bool has_lacked = false;  ///< It began late, or has skipped some numbers.
  bool numbered = false;    ///< Any of its frames has had a number.
  std::optional<Mark> first{};
  Mark last{};
  std::uint64_t packets = 0;
  std::uint64_t malformed = 0;
  std::uint64_t of_other_channels = 0;  ///< Of the malformed.
  std::size_t parked_bytes = 0;
  std::uint64_t unclaimed = 0;  ///< Retransmitted packets that fitted no stream.
  /// A malformed packet that came before its first good one.
  std::optional<Arrival> malformed_start{};

  Stream* stream = nullptr;
  std::vector<BatchedPacket>* batch = nullptr;  ///< Its stream's, once it is dedicated.
  std::size_t place = 0;                        ///< Among the stream's lines.
};

}  // namespace tapeline::feeds
