#pragma once

#include <string>
#include <vector>

namespace tapeline::cli {

using TextRows = std::vector<std::vector<std::string>>;

/// In columns, the first to the left and the others to the right. Control characters become '?'.
[[nodiscard]] std::string in_columns(const TextRows& rows);

}  // namespace tapeline::cli
