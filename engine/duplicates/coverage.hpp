#pragma once

#include <cstdint>
#include <memory>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/input_reader.hpp"

namespace tapeline::feeds {

enum class Cover : std::uint8_t {
  none,
  /// The direct feed has trades just like it, but each has displaced another already.
  missed,
  covered,
};

/// The venues, symbols and times for which direct feeds gave every trade.
///
/// A stream covers the symbols that it traded that day, from its first trade to its last, but not
/// between the two trades on either side of a gap. It may have missed some trades of the very
/// instant at which it starts or stops, so there it covers only those that it has.
class Coverage {
 public:
  Coverage();
  Coverage(Coverage&& other) noexcept;
  Coverage& operator=(Coverage&& other) noexcept;
  ~Coverage();

  /// Reads files to their end, in their own order. `names` is the reader's table. Files that may
  /// lack trades where no gap shows are partial, and cover only those that they have.
  void learn(InputReader<Trade>& reader, const NameTable& names, bool is_partial);

  /// Whether a stream other than its own covers this trade. Ask once for each trade, always with
  /// the same table, and only after all has been learnt.
  [[nodiscard]] Cover cover_of(const Trade& trade, const NameTable& names);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
