#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/feeds/protocol.hpp>

namespace tapeline::feeds {

/// A channel's names, orders and books, as messages of its own feed. It is always whole.
class Snapshot {
 public:
  /// Throws ServiceFault if it has grown too large to be true.
  void add(std::string_view message);
  /// Calls `take` with each message in turn.
  void for_each(const auto& take) const {
    for (std::string_view rest = blocks_; !rest.empty();) {
      take(take_block(rest));
    }
  }
  /// Whether a live message changes the snapshot, and so must be applied after it.
  [[nodiscard]] bool is_followed_by(std::uint64_t sequence, std::string_view message) const;

  /// The first live messages that its oldest and its newest part do not reflect. Both are 0 for
  /// one that has only names, which are of no moment.
  std::uint64_t oldest_next = 0;
  std::uint64_t newest_next = 0;
  /// For a snapshot in which each symbol is of its own moment.
  std::map<std::uint32_t, std::uint64_t> next_by_symbol{};
  std::optional<std::uint32_t> (*symbol_of)(std::string_view message) = nullptr;

 private:
  [[nodiscard]] static std::string_view take_block(std::string_view& blocks) noexcept;

  std::string blocks_;
};

/// What the decoder of a feed with snapshots can do besides.
class SnapshotDecoder {
 public:
  SnapshotDecoder() = default;
  SnapshotDecoder(const SnapshotDecoder&) = delete;
  SnapshotDecoder& operator=(const SnapshotDecoder&) = delete;
  virtual ~SnapshotDecoder() = default;

  /// Forgets all that a snapshot replaces.
  virtual void start_snapshot() = 0;
  /// Does to names, orders and books what decode() does, but gives no trade and moves no clock.
  /// Any bytes must be safe.
  virtual void restore(const FeedMessage& message) = 0;
};

}  // namespace tapeline::feeds
