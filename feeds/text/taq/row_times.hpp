#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/core/trade.hpp>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/values/local_clock.hpp"
#include "feeds/io/values/time_reader.hpp"
#include "feeds/text/taq/columns.hpp"

namespace tapeline::feeds::taq {

/// Turns the times of day in a row into a trade's two instants.
class RowTimes {
 public:
  /// `date` is that of every row, and is needed unless they have a column for it. The table and
  /// the input must outlive this, and the table must still have its sample.
  RowTimes(TextTable& table, FeedInput& input, const Columns& columns,
           std::optional<std::chrono::sys_days> date);

  /// Reads the table's current row. False if it has been refused.
  [[nodiscard]] bool read(Trade& trade, bool has_participant_time = true);
  /// The trade date of that row, in days since 1970.
  [[nodiscard]] std::int64_t day() const noexcept { return day_; }

 private:
  void note_short_times();
  bool read_date();
  bool read_clock(const ClockColumns& columns, std::string_view text, std::int64_t& clock);
  bool add_nanos(std::size_t column, std::int64_t& clock);
  [[nodiscard]] bool is_of_evening_before(std::int64_t clock);
  [[nodiscard]] std::int64_t days_apart(std::int64_t participant, std::int64_t consolidator);
  bool place(std::size_t column, std::int64_t day, std::int64_t clock, std::int64_t& instant);

  TextTable* table_;
  FeedInput* input_;
  Columns columns_;
  values::LocalClock calendar_;
  std::optional<TimeReader> dates_;
  std::string date_text_;  // That of day_, once a row has given one.
  std::int64_t day_ = 0;
  bool noted_day_before_ = false;
  bool noted_evening_ = false;

  /// The latest row that was not of an evening.
  struct DaytimeRow {
    std::int64_t day = 0;
    std::string symbol{};
    std::uint64_t seq = 0;
  } daytime_;
};

}  // namespace tapeline::feeds::taq
