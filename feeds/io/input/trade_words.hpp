#pragma once

// How a trade is spelled in a table, for writing and for reading back.

#include <array>
#include <string_view>

namespace tapeline::feeds {

inline constexpr std::array<std::string_view, 12> trade_columns{
    "ts_event", "ts_recv", "venue",    "symbol", "price",      "size",
    "side",     "kind",    "trade_id", "seq",    "conditions", "flags"};

/// Each is in the order of its enumeration.
inline constexpr std::array<std::string_view, 3> side_words{"", "B", "S"};
inline constexpr std::array<std::string_view, 4> kind_words{"trade", "cross", "cancel",
                                                            "correction"};
inline constexpr std::array<std::string_view, 6> flag_words{
    "late", "bad_time", "gap", "no_price", "no_symbol", "time_inferred"};

}  // namespace tapeline::feeds
