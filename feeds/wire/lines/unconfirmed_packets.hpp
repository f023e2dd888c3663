#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <list>

#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/lines/held_packets.hpp"

namespace tapeline::feeds {

/// A packet whose number no other line has borne out yet.
struct Unconfirmed {
  [[nodiscard]] const Frame& frame() const noexcept { return copy.frame(); }

  PacketCopy copy;
  std::int64_t came = 0;
  Position line_was_at{};  ///< When it came.
  bool was_overtaken = false;
  /// When so many messages have been delivered, its own are next looked for among them.
  std::uint64_t search_at = 0;
};

/// Those of one line, in the order that they were sent. Nothing is allocated unless more wait than
/// ever before.
class UnconfirmedPackets {
 public:
  using List = std::list<Unconfirmed>;

  void reserve(std::size_t packets) {
    is_reserved_ = true;
    while (spare_.size() < packets) {
      spare_.emplace_back().copy.reserve();
    }
  }

  /// It goes at the end, but ahead of those for which `overtakes` holds.
  template <class Overtakes>
  Unconfirmed& add(const LinePacket& packet, Overtakes overtakes) {
    if (spare_.empty()) {
      spare_.emplace_back();
      // A copy that fitted only its first packet would allocate again for a larger one.
      if (is_reserved_) {
        spare_.back().copy.reserve();
      }
    }
    auto place = waiting_.end();
    while (place != waiting_.begin() && overtakes(*std::prev(place))) {
      (--place)->was_overtaken = true;
    }
    Unconfirmed& added = spare_.front();
    added.copy.assign(packet, packet.frame->sequence, end_of(*packet.frame));
    added.was_overtaken = false;
    waiting_.splice(place, spare_, spare_.begin());
    bytes_ += size_of(added);
    return added;
  }

  /// The result is valid until the next add().
  const Unconfirmed& pop_front() noexcept {
    bytes_ -= size_of(waiting_.front());
    spare_.splice(spare_.begin(), waiting_, waiting_.begin());
    return spare_.front();
  }

  [[nodiscard]] bool empty() const noexcept { return waiting_.empty(); }
  [[nodiscard]] Unconfirmed& front() noexcept { return waiting_.front(); }
  [[nodiscard]] const Unconfirmed& front() const noexcept { return waiting_.front(); }
  [[nodiscard]] const List& all() const noexcept { return waiting_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

 private:
  static std::size_t size_of(const Unconfirmed& packet) noexcept {
    return sizeof(packet) + packet.copy.size() +
           packet.frame().messages.size() * sizeof(std::string_view);
  }

  List waiting_;
  List spare_;
  std::size_t bytes_ = 0;
  bool is_reserved_ = false;
};

}  // namespace tapeline::feeds
