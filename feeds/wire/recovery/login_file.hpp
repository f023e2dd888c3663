#pragma once

// A login_file= has lines of KEY=VALUE. Both of these throw FeedError, which never quotes the file.

#include <span>
#include <string>
#include <string_view>

#include "feeds/io/input/recovery_service.hpp"

namespace tapeline::feeds {

/// Other keys are passed over, so that one file can serve every venue.
[[nodiscard]] Login parse_login(std::string_view path, std::string_view text,
                                std::span<const LoginField> fields);
[[nodiscard]] Login read_login(const std::string& path, std::span<const LoginField> fields);

}  // namespace tapeline::feeds
