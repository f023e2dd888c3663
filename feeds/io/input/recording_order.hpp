#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// Whether files that are read one after another can be one recording. Those of two handlers, or of
/// two replays, go back over the same hours by the venue's clock and by the receiver's.
class RecordingOrder {
 public:
  /// Takes note of a record of the file with this number, and says whether it follows on.
  [[nodiscard]] bool admits(const Trade& record, std::uint32_t file) noexcept {
    if (!record.is_trade() || record.has(TradeFlag::late) || record.has(TradeFlag::bad_time) ||
        record.has(TradeFlag::replayed)) {
      return true;
    }
    if (file != file_) {
      file_ = file;
      earlier_files_ = all_files_;
    }
    const std::int64_t received =
        record.knows(TradeField::ts_recv) ? record.ts_recv : record.ts_event;
    all_files_ = {std::max(all_files_.ts_event, record.ts_event),
                  std::max(all_files_.ts_recv, received)};
    return record.ts_event >= earlier_files_.ts_event || received >= earlier_files_.ts_recv;
  }

 private:
  struct Latest {
    std::int64_t ts_event = std::numeric_limits<std::int64_t>::min();
    std::int64_t ts_recv = ts_event;
  };

  Latest earlier_files_;
  Latest all_files_;
  std::uint32_t file_ = 0;
};

}  // namespace tapeline::feeds
