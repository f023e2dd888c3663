#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// Why a key that nobody chose is only half of the time, if an input's first row suggests that:
/// a date beside a time, or a time of day beside a date. `values` are in the order of `names`.
[[nodiscard]] std::optional<std::string> explain_split_time(
    std::span<const std::string> names, std::span<const std::string_view> values, std::size_t key);

}  // namespace tapeline::feeds
