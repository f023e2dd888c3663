#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tapeline::feeds {

/// In the name of a recording, it stands for a number above any that a file has, from 1.
inline constexpr std::string_view number_placeholder = "{n}";
inline constexpr std::string_view date_placeholder = "{date}";

/// The name that `pattern` would be given now. Another process may yet take it.
[[nodiscard]] std::string free_numbered_name(const std::string& pattern);
/// Those that there are, in the order of their numbers.
[[nodiscard]] std::vector<std::string> numbered_files(const std::string& pattern);
/// Of one of those.
[[nodiscard]] std::size_t number_in(std::string_view name, std::string_view pattern);
/// Makes an empty file, and returns its name. Processes that race each get their own.
/// Its number is also above any `last`, and is stored there. Throws FeedError.
[[nodiscard]] std::string claim_numbered_file(const std::string& pattern,
                                              std::size_t* last = nullptr);

}  // namespace tapeline::feeds
