#pragma once

#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/errors.hpp>
#include <tapeline/feeds/report_file.hpp>

namespace tapeline::cli {

/// One line for the user. Standard output carries only data.
inline void say(std::string_view message) {
  std::cerr << std::string("tapeline: ").append(message).append("\n");
}

inline void tell(const std::vector<Diagnostic>& diagnostics, Wording wording = as_flag) {
  for (const Diagnostic& one : diagnostics) {
    say(one.text(wording));
  }
}

/// A report, which is its command's data. A failure to write it throws.
inline void print(std::string_view text) { feeds::ReportFile("-").write(text); }

}  // namespace tapeline::cli
