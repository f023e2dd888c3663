#pragma once

#include <filesystem>
#include <optional>

namespace tapeline::feeds {

/// The absolute path that `path` leads to, whether or not a file is there yet. It stops in /proc,
/// where a link stands for an open descriptor and not for a name. Throws std::system_error.
[[nodiscard]] std::filesystem::path follow_links(const std::filesystem::path& path);

/// The descriptor of this process that a path such as /dev/stdout or /dev/fd/3 stands for.
[[nodiscard]] std::optional<int> descriptor_named(const std::filesystem::path& path);

}  // namespace tapeline::feeds
