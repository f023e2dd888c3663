#pragma once

#include <map>
#include <string>

namespace tapeline::testing {

/// The values of a JSON text by path, as in "/ports/0/name". Strings lose their quotes.
using Stats = std::map<std::string, std::string>;

[[nodiscard]] Stats parse_stats(const std::string& json);

}  // namespace tapeline::testing
