#pragma once

#include <string>
#include <vector>

namespace tapeline::engine {

[[nodiscard]] bool is_pattern(const std::string& path);

/// The paths that match, in byte order. `**` stands for any depth of folders. Throws
/// feeds::FeedError if there are none, or if a folder cannot be searched.
[[nodiscard]] std::vector<std::string> matches_of(const std::string& pattern,
                                                  const std::string& base);
/// Those of a name that has {n}, in the order of their numbers. Throws as that does.
[[nodiscard]] std::vector<std::string> files_of_recording(const std::string& pattern);

}  // namespace tapeline::engine
