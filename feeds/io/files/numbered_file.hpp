#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tapeline::feeds {

/// In the name of a recording, it stands for the lowest number from 1 that no file has.
inline constexpr std::string_view number_placeholder = "{n}";

/// The name that `pattern` would be given now. Another process may yet take it.
[[nodiscard]] std::string free_numbered_name(const std::string& pattern);
/// Those that there are, in the order of their numbers.
[[nodiscard]] std::vector<std::string> numbered_files(const std::string& pattern);
/// Makes an empty file, and returns its name. Processes that race each get their own.
/// Throws FeedError.
[[nodiscard]] std::string claim_numbered_file(const std::string& pattern);

}  // namespace tapeline::feeds
