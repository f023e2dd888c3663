#pragma once

#include <cstdint>
#include <memory_resource>
#include <string>

#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/selection.hpp"

namespace tapeline::feeds {

class RecordingOrder;
class Resumption;
class RoundLots;
class SpillFile;
class StatusBoard;

/// Where a reader puts its loss records among its trades.
enum class Losses : std::uint8_t {
  left_out,
  at_once,  ///< Each takes the times of the trade before it, and so promises nothing new.
  /// For a sorter, which might be past the trade before. The last ones sort after every trade.
  before_next_trade,
};

/// What the trades of all the inputs of one run have in common.
struct TradeSchema {
  NameTable* names = nullptr;
  std::int64_t Trade::* key = &Trade::ts_event;
  bool needs_ts_recv = false;
  Selection<std::int64_t> selection{};
  StatusBoard* statuses = nullptr;  ///< Null if nobody wants them. Losses are posted there too.
  Losses losses = Losses::left_out;
  /// Every status is then a record, as a loss is, and the board has it only for those who watch.
  bool keeps_statuses_in_place = false;
  /// A lone tape is being merged in its recorded order, so any that are joined to it must be later.
  bool keeps_recorded_order = false;
  RecordingOrder* recording_order = nullptr;  ///< If the inputs are the files of one recording.
  /// Added to the number of each input in `names`, which other runs of readers may share.
  std::uint32_t first_input = 0;
  /// In a live run, where decoders get their memory. Any thread may use it.
  std::pmr::memory_resource* reserve = nullptr;
  /// In a run of files, where decoders keep the trades that a late cancel may name.
  SpillFile* spill_file = nullptr;

  Kinds kinds{};
  TopKind top = TopKind::best;
  RoundLots* lots = nullptr;
  /// Copies are looked for among the books of several inputs, so each stream must tell of its end.
  bool tells_ends = false;
  const Resumption* resumption = nullptr;  ///< Null unless the run resumes.
  /// A window or a group may hold a trade back while a later one of its feed is recorded.
  bool may_pass_held_trades = false;
  /// Tapes are alike only if this is: it stands for whatever the run leaves out of its feeds.
  std::string selection_name{};

  [[nodiscard]] bool needs_nbbo() const noexcept { return kinds.needs_nbbo(); }
  [[nodiscard]] bool needs_books() const noexcept { return !kinds.are_trades_alone(); }

  /// Whether the run has a use for this kind of record.
  [[nodiscard]] bool takes(const Trade& record) const noexcept {
    switch (record.tag()) {
      case RecordTag::trade:
        return kinds.trades;
      case RecordTag::quote:
        return kinds.quotes || (needs_nbbo() && !gives_way(record));
      case RecordTag::level:
        return kinds.levels;
      default:
        return needs_nbbo();
    }
  }

  /// The NBBO at the start of a selection is made of quotes from before it.
  [[nodiscard]] bool keeps_time_of(const Trade& record) const noexcept {
    const bool is_for_nbbo = needs_nbbo() && !record.is_trade() && record.tag() != RecordTag::level;
    return is_for_nbbo ? !selection.to || record.*key < *selection.to
                       : selection.keeps_key(record.*key);
  }
};

}  // namespace tapeline::feeds
