#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <utility>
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
    set_silent(true, now, emit);
    has_lost_track_ = true;
    is_silent_ = false;
    latest_.clear();
  }

  /// The same, but when the silence ends they are given again as they were.
  void set_silent(bool is_silent, const Trade& now, const auto& emit) {
    if (std::exchange(is_silent_, is_silent) == is_silent) {
      return;
    }
    for_each_whole([&](Trade record) {
      record.ts_event = now.ts_event;
      record.ts_recv = record.knows(TradeField::ts_recv) ? now.ts_recv : 0;
      record.set(stale, is_silent);
      emit(record);
    });
  }

  void for_each_whole(const auto& visit) const {
    for (const Trade& record : latest_) {
      if (!record.has(stale)) {
        visit(record);
      }
    }
  }

 private:
  static constexpr auto stale = static_cast<TradeFlag>(QuoteFlag::stale);

  IndexTable<std::array<std::uint32_t, 2>> places_;  // In `latest_`: of its quote, and of its NBBO.
  std::pmr::vector<Trade> latest_;
  bool has_lost_track_ = false;
  bool is_silent_ = false;
};

}  // namespace tapeline::feeds
