#pragma once

// How trades, times and text are spelled in tables and in messages.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tapeline::feeds {

inline constexpr std::array<std::string_view, 12> trade_columns{
    "ts_event", "ts_recv", "venue",    "symbol", "price",      "size",
    "side",     "kind",    "trade_id", "seq",    "conditions", "flags"};
inline constexpr std::array<std::string_view, 10> quote_columns{
    "ts_event", "ts_recv", "venue", "symbol", "bid", "bid_size", "ask", "ask_size", "seq", "flags"};
inline constexpr std::array<std::string_view, 9> level_columns{
    "ts_event", "ts_recv", "venue", "symbol", "side", "price", "size", "seq", "flags"};
inline constexpr std::array<std::string_view, 10> nbbo_columns{
    "ts_event",  "ts_recv", "symbol",   "bid",       "bid_size",
    "bid_venue", "ask",     "ask_size", "ask_venue", "flags"};
/// These follow those of a trade that comes with its quote.
inline constexpr std::array<std::string_view, 6> prevailing_columns{"bid", "bid_size", "bid_venue",
                                                                    "ask", "ask_size", "ask_venue"};

/// Each is in the order of its enumeration.
inline constexpr std::array<std::string_view, 3> side_words{"", "B", "S"};
inline constexpr std::array<std::string_view, 4> kind_words{"trade", "cross", "cancel",
                                                            "correction"};
inline constexpr std::array<std::string_view, 7> flag_words{
    "late", "bad_time", "gap", "no_price", "no_symbol", "time_inferred", "replayed"};
inline constexpr std::array<std::string_view, 12> quote_flag_words{
    "late",           "bad_time",       "gap",  "stale",  "no_symbol", "time_inferred", "halted",
    "bid_ineligible", "ask_ineligible", "last", "locked", "crossed"};

/// Nanoseconds since 1970 as 2026-03-09T13:30:00.250000000Z.
[[nodiscard]] std::string iso_time(std::int64_t nanoseconds);
/// The same for a message, with no trailing zeros.
[[nodiscard, gnu::cold]] std::string show_time(std::int64_t instant);
/// In a Trade's units, as a table has them.
[[nodiscard]] std::string price_text(std::int64_t price);
[[nodiscard]] std::string size_text(std::int64_t size);
/// Text from an input, fit for a message: in quotes, shortened, and with no control characters.
[[nodiscard, gnu::cold]] std::string excerpt(std::string_view text);

}  // namespace tapeline::feeds
