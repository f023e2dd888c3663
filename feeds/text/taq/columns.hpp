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

/// Those of a quote file. In `shared`, the price and the size are the bid's.
struct QuoteColumns {
  Columns shared{};
  std::size_t ask = 0;
  std::size_t ask_size = 0;
  Column bands{};
  Column made_by_sip{};
  Column status{};
};

/// Throws if the table lacks a time, a symbol or a side, or is a file of the NBBO.
[[nodiscard]] QuoteColumns find_quote_columns(const TextTable& table);

}  // namespace tapeline::feeds::taq
