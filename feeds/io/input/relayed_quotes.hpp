#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <tapeline/core/quote.hpp>

#include "feeds/io/input/index_table.hpp"

namespace tapeline::feeds {

/// The last quote of each instrument that came from a recording or another run, so that they can be
/// withdrawn if records are missed. The next quote of a symbol makes it whole, but no level does.
class RelayedQuotes {
 public:
  explicit RelayedQuotes(std::pmr::memory_resource* memory) : places_(memory), latest_(memory) {}

  /// For any record but a trade.
  void pass(Trade& record) {
    if (record.tag() == RecordTag::level) {
      if (has_lost_track_) {
        record.set(stale);
      }
      return;
    }
    std::uint32_t& place = places_[record.instrument][record.tag() == RecordTag::nbbo ? 1 : 0];
    if (place >= latest_.size() || latest_[place].instrument != record.instrument ||
        latest_[place].tag() != record.tag()) {
      place = static_cast<std::uint32_t>(latest_.size());
      latest_.emplace_back();
    }
    latest_[place] = record;
  }

  /// Gives each of them to `emit` again, flagged stale and with the times of `now`.
  void lose_track(const Trade& now, const auto& emit) {
    has_lost_track_ = true;
    for (Trade record : latest_) {
      if (!record.has(stale)) {
        record.ts_event = now.ts_event;
        record.ts_recv = record.knows(TradeField::ts_recv) ? now.ts_recv : 0;
        record.set(stale);
        emit(record);
      }
    }
    latest_.clear();
  }

 private:
  static constexpr auto stale = static_cast<TradeFlag>(QuoteFlag::stale);

  IndexTable<std::array<std::uint32_t, 2>> places_;  // In `latest_`: of its quote, and of its NBBO.
  std::pmr::vector<Trade> latest_;
  bool has_lost_track_ = false;
};

}  // namespace tapeline::feeds
