#pragma once

#include <memory>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/input_reader.hpp"

namespace tapeline::feeds {

/// The venues, symbols and times for which direct feeds gave every trade.
///
/// A stream covers the symbols that it traded that day, from its first trade to its last, but not
/// between the two trades on either side of a gap or of a new session. It may have missed some
/// trades of the very instant at which it starts or stops, so there it covers only those that it
/// has. The same holds where a trade lacks its price or symbol, and that trade covers nothing.
class Coverage {
 public:
  struct Files {
    /// They may lack trades where no gap shows, and so cover only those that they have.
    bool are_partial = false;
    bool are_captures = false;  ///< A stream's numbers then step back only for a new session.
  };

  Coverage();
  Coverage(Coverage&& other) noexcept;
  Coverage& operator=(Coverage&& other) noexcept;
  ~Coverage();

  /// Reads files to their end, in their own order. `names` is the reader's table.
  void learn(InputReader<Trade>& reader, const NameTable& names, Files files);

  /// Whether a stream other than its own covers this trade. Ask once for each trade, always with
  /// the same table, and only after all has been learnt.
  [[nodiscard]] bool covers(const Trade& trade, const NameTable& names);
  /// The same for the new trade of a correction, if a venue gave that the time of its execution.
  /// A sort takes such a trade far from its cancel, so nothing else shows what it is.
  [[nodiscard]] bool covers_restatement(const Trade& trade, const NameTable& names);
  /// Whether a direct trade lacks its price or symbol, so that a consolidated copy may replace it.
  [[nodiscard]] bool has_incomplete_trades() const noexcept;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
