#pragma once

#include <cstddef>
#include <optional>

#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds::taq {

using Column = std::optional<std::size_t>;

/// A time of day. WRDS's database stops at microseconds, and has the rest beside them.
struct ClockColumns {
  Column time{};
  Column nanos{};
};

/// Where a table has TAQ's fields, under NYSE's names or WRDS's. At least one time is there.
struct Columns {
  bool is_daily = false;  ///< The names are NYSE's, so a trailer is due.
  Column date{};
  ClockColumns consolidator{};
  ClockColumns participant{};
  Column exchange{};
  Column facility{};
  std::size_t symbol = 0;
  Column suffix{};
  Column source{};
  Column conditions{};
  Column size{};
  std::size_t price = 0;
  Column correction{};
  Column seq{};
  Column trade_id{};
};

/// Throws if the table has no time, symbol or price.
[[nodiscard]] Columns find_columns(const TextTable& table);

}  // namespace tapeline::feeds::taq
