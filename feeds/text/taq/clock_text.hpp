#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tapeline::feeds::taq {

/// Nanoseconds since midnight, from NYSE's 093000417837000 or WRDS's 9:30:00.417837. Leading zeros
/// may have been lost.
[[nodiscard]] std::optional<std::int64_t> parse_clock(std::string_view text) noexcept;

/// Why parse_clock() refused it and the remedy, to follow "in the column 'Time', ".
[[nodiscard, gnu::cold]] std::string explain_clock(std::string_view text);

}  // namespace tapeline::feeds::taq
