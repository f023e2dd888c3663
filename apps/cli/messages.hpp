#pragma once

#include <string_view>
#include <vector>

#include <tapeline/feeds/errors.hpp>
#include <tapeline/feeds/report_file.hpp>

#include "log.hpp"

namespace tapeline::cli {

inline void tell(const std::vector<Diagnostic>& diagnostics, Wording wording = as_flag) {
  for (const Diagnostic& one : diagnostics) {
    say(one.text(wording), one.severity);
  }
}

/// A report, which is its command's data. A failure to write it throws.
inline void print(std::string_view text) { feeds::ReportFile("-").write(text); }

}  // namespace tapeline::cli
