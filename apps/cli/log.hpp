#pragma once

#include <cstdint>
#include <string_view>

#include <tapeline/feeds/diagnostic.hpp>

namespace tapeline::cli {

enum class LogStyle : std::uint8_t {
  plain,    ///< "tapeline: TEXT"
  timed,    ///< "2026-03-09T14:30:00.000123Z warning: TEXT"
  journal,  ///< "<4>TEXT", from which systemd takes the priority.
};

/// Until this is called, the style is `journal` if standard error is the journal, or else `plain`.
/// Call it before any thread starts.
void set_log_style(LogStyle style) noexcept;

/// One line for the user, from any thread. Standard output carries only data.
void say(std::string_view message, Severity severity = Severity::info);

}  // namespace tapeline::cli
