#include "log.hpp"

#include <array>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

namespace tapeline::cli {
namespace {

// A child inherits the variable even if its standard error has been sent elsewhere.
bool writes_to_the_journal() {
  const char* const stream =
      std::getenv("JOURNAL_STREAM");  // NOLINT(concurrency-mt-unsafe): none is set
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

LogStyle& log_style() {
  static LogStyle style = writes_to_the_journal() ? LogStyle::journal : LogStyle::plain;
  return style;
}

std::string prefix_for(Severity severity) {
  const auto rank = static_cast<std::size_t>(severity);
  if (log_style() == LogStyle::journal) {
    constexpr std::array priorities{LOG_INFO, LOG_WARNING, LOG_ERR};
    return fmt::format("<{}>", priorities.at(rank));
  }
  constexpr std::array words{"info", "warning", "error"};
  const auto now = std::chrono::system_clock::now();
  const auto second = std::chrono::floor<std::chrono::seconds>(now);
  return fmt::format(
      "{:%Y-%m-%dT%H:%M:%S}.{:06}Z {}: ", fmt::gmtime(std::chrono::system_clock::to_time_t(second)),
      (now - second) / std::chrono::microseconds(1), words.at(rank));
}

}  // namespace

void set_log_style(LogStyle style) noexcept { log_style() = style; }

void say(std::string_view message, Severity severity) {
  const bool is_plain = log_style() == LogStyle::plain;
  const std::string prefix = is_plain ? "tapeline: " : prefix_for(severity);
  std::string text = prefix;
  for (const char letter : message) {
    text += letter;
    // A log is read a line at a time, so each needs its level.
    if (letter == '\n' && !is_plain) {
      text += prefix;
    }
  }
  std::cerr << text + "\n";
}

}  // namespace tapeline::cli
