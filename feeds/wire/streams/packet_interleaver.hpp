#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "feeds/wire/capture/capture_tap.hpp"
#include "feeds/wire/lines/stream_set.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::feeds {

/// Gives a StreamSet the packets of several captures as one receiver would have met them: by
/// capture time, with each capture in its own order.
///
/// Where files overlap, a packet that both hold is given as a repeat on the line of the earlier.
/// The later file then goes straight on from that, and is not one more line to be arbitrated.
class PacketInterleaver {
 public:
  /// `workers` may be null.
  PacketInterleaver(std::span<const Capture> captures, Workers* workers);

  /// Gives it up to `most` packets, and fewer if they are large. Returns how many, and what
  /// follows.
  [[nodiscard]] Read deal(StreamSet& lines, std::size_t most);
  /// For when the packets that were dealt are no longer needed.
  void recycle();

  /// Of the capture that is being waited for, or else of any pipe; -1 if all are files.
  [[nodiscard]] int descriptor() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return cursors_.size(); }
  [[nodiscard]] CaptureTap& tap(std::size_t capture) noexcept { return cursors_[capture]->tap; }

 private:
  struct Cursor {
    Cursor(const Capture& capture, Workers* workers);
    [[nodiscard]] std::int64_t time() const noexcept;
    /// Whether its next packet is the very one that is next in `other`, on a line with numbers.
    [[nodiscard]] bool has_copy_of(const Cursor& other) const;

    std::span<const PacketBatch::Packet> unread;
    std::vector<Line*> lines;  // By the batch's destinations, once they are known.
    std::unique_ptr<PacketBatch> batch;
    FeedInput* input;
    std::int64_t clock_offset;
    std::optional<std::int64_t> began;  // The time of its first packet.
    bool has_begun = false;             // Its first packet has been dealt.
    CaptureTap tap;
  };
  /// At equal times, the capture that began first goes first.
  struct Place {
    friend bool operator<(const Place& a, const Place& b) noexcept {
      return a.time != b.time ? a.time < b.time
                              : std::pair(a.began, a.capture) < std::pair(b.began, b.capture);
    }
    friend bool operator>(const Place& a, const Place& b) noexcept { return b < a; }

    std::int64_t time = 0;
    std::int64_t began = 0;
    std::size_t capture = 0;
  };

  [[nodiscard]] Flow line_up(StreamSet& lines);
  [[nodiscard]] Flow refill(Cursor& cursor);
  void deal_first(StreamSet& lines);
  static void give(Cursor& cursor, std::int64_t now, StreamSet& lines);
  [[nodiscard]] bool is_at(std::size_t place, std::int64_t time) const noexcept {
    return place < places_.size() && places_[place].time == time;
  }
  /// Gives that place a new time, and sifts it down.
  void move_on(std::size_t hole, std::int64_t time) noexcept;
  [[nodiscard]] std::size_t take_copies(std::size_t place, const Cursor& of, std::int64_t time);
  void unplace(std::size_t capture);
  [[nodiscard]] std::int64_t steadied(std::int64_t time) noexcept;

  std::vector<std::unique_ptr<Cursor>> cursors_;
  std::vector<std::size_t> unplaced_;  // Those whose next packet has not come.
  std::vector<Place> places_;          // A min-heap of the others.
  std::vector<Cursor*> ended_;         // Since the last recycle().
  std::size_t active_ = 0;             // How many have begun and not ended.
  std::vector<std::unique_ptr<PacketBatch>> spent_;
  std::uint64_t spent_size_ = 0;
  std::vector<std::unique_ptr<PacketBatch>> spare_;
  bool has_spent_copies_ = false;  // Some of `places_` are unplaced too.
  int any_pipe_ = -1;
  std::int64_t now_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t skew_ = 0;
};

}  // namespace tapeline::feeds
