#pragma once

#include <iostream>
#include <string_view>

namespace tapeline::cli {

/// One line for the user. Standard output carries only data.
inline void say(std::string_view message) { std::cerr << "tapeline: " << message << '\n'; }

}  // namespace tapeline::cli
