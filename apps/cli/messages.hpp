#pragma once

#include <iostream>
#include <string>
#include <string_view>

#include "feeds/io/files/byte_sink.hpp"

namespace tapeline::cli {

/// One line for the user. Standard output carries only data.
inline void say(std::string_view message) {
  std::cerr << std::string("tapeline: ").append(message).append("\n");
}

/// A report, which is its command's data. A failure to write it throws.
inline void print(std::string_view text) { feeds::open_output("-")->write(text); }

}  // namespace tapeline::cli
