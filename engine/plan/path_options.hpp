#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tapeline::engine {

/// An argument of the form PATH,key=value,key=value.
struct PathOptions {
  std::string path;
  std::vector<std::pair<std::string, std::string>> options;
};

/// A path that exists may hold commas and equals signs, and a value may hold commas.
/// Throws UsageError if a key is given twice, or a URL holds a secret.
[[nodiscard]] PathOptions split_options(const std::string& argument);

/// Removes an option, and gives its value. Throws UsageError if that is empty.
[[nodiscard]] std::optional<std::string> take_option(PathOptions& split, std::string_view key);

/// The argument with its path starting from `folder`, if that is a relative path of a file.
[[nodiscard]] std::string within(const std::string& folder, const std::string& argument);

[[nodiscard]] bool exists(const std::string& path);
[[nodiscard]] bool is_url(const std::string& path);

}  // namespace tapeline::engine
