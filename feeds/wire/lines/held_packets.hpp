#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/wire/lines/epochs.hpp"

namespace tapeline::feeds {

/// A frame, and how it came. It refers to storage that is its maker's.
struct LinePacket {
  std::size_t line;
  const Frame* frame;
  const Arrival* arrival;
};

/// One past the number of a frame's last message.
[[nodiscard]] inline std::uint64_t end_of(const Frame& frame) noexcept {
  return frame.sequence + frame.messages.size();
}

[[nodiscard]] inline bool follows(const Frame& frame, const Frame& earlier) noexcept {
  return frame.session == earlier.session && frame.sequence == end_of(earlier);
}

/// False if its end would not fit.
[[nodiscard]] inline bool can_be_counted(const Frame& frame) noexcept {
  return end_of(frame) >= frame.sequence;
}

/// Some messages of a packet, in storage that is used again for the next.
class PacketCopy {
 public:
  PacketCopy() = default;
  PacketCopy(PacketCopy&&) = default;
  PacketCopy& operator=(PacketCopy&&) = default;
  ~PacketCopy() = default;

  /// What a datagram of an Ethernet frame can hold.
  static constexpr std::size_t usual_bytes = 1500;
  static constexpr std::size_t usual_messages = 128;

  void reserve() {
    bytes_.reserve(usual_bytes);
    frame_.messages.reserve(usual_messages);
  }

  /// Takes the messages numbered from `first` up to `end`.
  void assign(const LinePacket& packet, std::uint64_t first, std::uint64_t end);
  [[nodiscard]] LinePacket view() const noexcept { return {line_, &frame_, &arrival_}; }
  [[nodiscard]] const Frame& frame() const noexcept { return frame_; }
  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }

 private:
  std::size_t line_ = 0;
  Frame frame_;
  Arrival arrival_;
  std::vector<char> bytes_;
};

/// The first copy of each message that came ahead of its turn. A heartbeat is held as a packet of
/// no messages. Nothing is allocated unless more is held than ever before.
class HeldPackets {
 public:
  struct Entry {
    PacketCopy copy;
    std::int64_t due = 0;  ///< The earliest of its own deadline and those of all that follow it.
  };
  using Entries = std::map<Position, Entry>;

  /// Returns how many of the messages from `first` on were held already. `due` never goes back.
  std::uint64_t add(const LinePacket& packet, Position first, std::int64_t due);
  void pop_front();
  /// While it is empty: takes the memory for so many packets.
  void reserve(std::size_t packets);

  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  [[nodiscard]] const Entries& entries() const noexcept { return entries_; }
  [[nodiscard]] const Entries::value_type& front() const noexcept { return *entries_.begin(); }
  [[nodiscard]] std::int64_t due() const noexcept {
    for (const auto& [first, entry] : entries_) {
      if (entry.due != never) {
        return entry.due;
      }
    }
    return never;
  }
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::optional<std::string_view> find(Position position) const;

 private:
  void insert(const LinePacket& packet, Position first, std::uint64_t end, std::int64_t due);
  void recycle(Entries::const_iterator entry);

  Entries entries_;
  std::vector<Entries::node_type> spare_;
  std::size_t bytes_ = 0;
};

}  // namespace tapeline::feeds
