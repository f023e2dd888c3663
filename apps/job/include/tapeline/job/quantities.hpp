#pragma once

// Values as people write them. Each parser throws UsageError, naming `flag`.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tapeline::job {

/// A distance between keys: a bare number in the key's own units, or a time.
using KeySpan = std::variant<std::int64_t, std::chrono::nanoseconds>;

/// "60ms", "1.5s" or "0". The units are ns, us, ms, s, m and h.
[[nodiscard]] std::chrono::nanoseconds parse_duration(std::string_view flag, std::string_view text);
[[nodiscard]] KeySpan parse_key_span(std::string_view flag, std::string_view text);
/// A whole number from 1 to 2^30.
[[nodiscard]] std::size_t parse_count(std::string_view flag, std::string_view text);
/// "a,b".
[[nodiscard]] std::vector<std::string> parse_list(std::string_view flag, std::string_view text);
/// "2,4" or "0-3,8".
[[nodiscard]] std::vector<unsigned> parse_cpus(std::string_view flag, std::string_view text);

}  // namespace tapeline::job
