#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::feeds::tape {

/// How far a recording has got in each of its handler's feeds. Each block ends with the positions
/// that it has moved, so a recording that is cut anywhere says exactly what it has.
class Positions {
 public:
  /// The table must outlive it.
  explicit Positions(const NameTable& names) noexcept : names_(&names) {}

  /// Only a position or a gap matters.
  void add(const Status& status);
  void add(const Trade& record) noexcept {
    if (!feeds_.empty() && record.knows(TradeField::seq)) [[unlikely]] {
      move(record);
    }
  }

  /// Appends those that have moved since it was last asked, up to `most`.
  void take_moved(std::vector<Status>& positions, std::size_t most);
  /// All that the feeds gave has been recorded, so what they said themselves now holds.
  void catch_up() noexcept;
  /// A file ends with them all, for a reader that steps over its other blocks.
  void end_file() noexcept;
  /// The next file answers for what follows this one. A new day's files say nothing of a feed
  /// until it moves, or a handler would resume from the number that yesterday's session reached.
  void begin_file(bool is_new_day = false) noexcept;

 private:
  struct Feed {
    Status position{};
    std::uint64_t claimed = 0;  ///< A status overtakes records, so it is not yet believed.
    std::uint64_t claimed_from = 0;
    std::int64_t claimed_at = 0;
    /// Records that were received before this are of an earlier session.
    std::int64_t since = std::numeric_limits<std::int64_t>::min();
    bool has_moved = false;
    bool is_of_earlier_day = false;
  };

  void add_position(const Status& position);
  void move(const Trade& record) noexcept;
  void move(std::uint32_t input, std::uint64_t last, std::int64_t time) noexcept;

  const NameTable* names_;
  std::vector<Feed> feeds_;      // By input.
  std::vector<Status> earlier_;  // Of sessions that have ended, and have not been asked for.
};

}  // namespace tapeline::feeds::tape
