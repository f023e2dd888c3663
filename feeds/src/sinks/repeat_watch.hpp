#pragma once

#include <cstdint>
#include <limits>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// Notices a trade that two feeds of one venue both report, as IEX's TOPS and DEEP do. It looks
/// only at neighbours, so it sees most such trades and not all.
class RepeatWatch {
 public:
  explicit RepeatWatch(const NameTable& names) noexcept : names_(&names) {}

  [[nodiscard]] bool repeats_last(const Trade& trade) noexcept {
    const bool repeats = trade.trade_id == last_.trade_id && trade.ts_event == last_.ts_event &&
                         trade.instrument != last_.instrument && is_like_last(trade);
    last_ = trade;
    return repeats;
  }

 private:
  // An instrument's number also stands for its input and stream, which are known to differ.
  [[nodiscard]] bool is_like_last(const Trade& trade) const noexcept {
    if (!trade.knows(TradeField::trade_id) || !last_.knows(TradeField::trade_id) ||
        trade.price != last_.price || trade.size != last_.size) {
      return false;
    }
    const Instrument& ours = names_->instrument(trade.instrument);
    const Instrument& theirs = names_->instrument(last_.instrument);
    return ours.symbol == theirs.symbol && ours.venue == theirs.venue;
  }

  const NameTable* names_;
  Trade last_{.ts_event = std::numeric_limits<std::int64_t>::min()};
};

}  // namespace tapeline::feeds
