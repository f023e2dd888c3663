#pragma once

#include <optional>

#include <tapeline/core/trade.hpp>

#include "feeds/text/columns/time_column.hpp"

namespace tapeline::feeds {

/// The column of a table that holds `ts_event`. The table must still have its sample.
[[nodiscard]] TimeColumn event_times(TextTable& table);

/// The two times of each of a table's records.
class RecordTimes {
 public:
  /// The table must outlive it, and still have its sample. In one that we wrote, 0 is a time.
  RecordTimes(TextTable& table, bool needs_ts_recv, bool is_own);

  /// Reads the table's current row. False if it has been refused.
  [[nodiscard]] bool read(Trade& record) {
    if (!event_.read(record.ts_event)) {
      return false;
    }
    if (zero_is_no_time_ && record.ts_event == table_->options().clock_offset) [[unlikely]] {
      table_->refuse_value(event_.column(), TimeColumn::no_time_but_zero);
      return false;
    }
    const std::string_view received = received_ ? table_->text_of(received_->column()) : "";
    const bool known = received_ && (needs_ts_recv_ ||
                                     !(received.empty() || (zero_is_no_time_ && received == "0")));
    record.set_known(TradeField::ts_recv, known);
    return !known || received_->read(record.ts_recv);
  }

  [[nodiscard]] const TimeColumn& event() const noexcept { return event_; }
  [[nodiscard]] const std::optional<TimeColumn>& received() const noexcept { return received_; }

 private:
  TextTable* table_;
  TimeColumn event_;
  std::optional<TimeColumn> received_;
  bool needs_ts_recv_;
  bool zero_is_no_time_ = false;
};

}  // namespace tapeline::feeds
