#pragma once

#include <string_view>

namespace tapeline::feeds::cboe {

/// Whether the US equities feeds define this message, at exactly this length.
[[nodiscard]] bool is_of_equities(std::string_view message);

}  // namespace tapeline::feeds::cboe
