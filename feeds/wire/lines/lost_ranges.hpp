#pragma once

#include <cstdint>
#include <vector>

#include "feeds/io/input/clock.hpp"
#include "feeds/wire/lines/epochs.hpp"

namespace tapeline::feeds {

/// The latest gaps that were given up, so that a late copy can be told from a duplicate.
class LostRanges {
 public:
  LostRanges();

  void add(Position first, std::uint64_t end);
  /// Forgets those of these messages that were lost, and returns how many they were.
  std::uint64_t take(Position first, std::uint64_t end);
  [[nodiscard]] bool contains(Position position) const noexcept;

 private:
  struct Range {
    Position end;
    std::uint64_t first = 0;
  };

  std::vector<Range> ranges_;  // In order, and apart.
};

}  // namespace tapeline::feeds
