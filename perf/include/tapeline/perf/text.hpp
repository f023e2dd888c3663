#pragma once

// How the reports write their tables and figures.

#include <string>
#include <vector>

namespace tapeline::perf {

using TextRows = std::vector<std::vector<std::string>>;

/// In columns, the first to the left and the others to the right. Control characters become '?'.
[[nodiscard]] std::string in_columns(const TextRows& rows);

/// To three digits, as in "1.5M".
[[nodiscard]] std::string show_rate(double rate);
/// To three digits, as in "-1.5us".
[[nodiscard]] std::string show_nanoseconds(double nanoseconds);

}  // namespace tapeline::perf
