#pragma once

#include <cstdint>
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

  /// For a status of the kind `position`.
  void add(const Status& position);
  void add(const Trade& record) noexcept {
    if (!feeds_.empty() && record.knows(TradeField::seq)) [[unlikely]] {
      move(record);
    }
  }

  /// Appends those that have moved since it was last asked, up to `most`.
  void take_moved(std::vector<Status>& positions, std::size_t most);
  /// All that the feeds gave has been recorded, so what they said themselves now holds.
  void catch_up() noexcept;
  /// The next file answers for what follows this one. A new day's files say nothing of a feed
  /// until it moves, or a handler would resume from the number that yesterday's session reached.
  void begin_file(bool is_new_day = false) noexcept;

 private:
  struct Feed {
    Status position{};
    std::uint64_t claimed = 0;  ///< A status overtakes records, so it is not yet believed.
    std::uint64_t claimed_from = 0;
    bool has_moved = false;
    bool is_of_earlier_day = false;
  };

  void move(const Trade& record) noexcept;

  const NameTable* names_;
  std::vector<Feed> feeds_;      // By input.
  std::vector<Status> earlier_;  // Of sessions that have ended, and have not been asked for.
};

}  // namespace tapeline::feeds::tape
