#pragma once

// Values as people write them. Each parser throws UsageError, naming `flag`.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/engine/job_settings.hpp>
#include <tapeline/feeds/errors.hpp>

namespace tapeline::engine {

/// "60ms", "1.5s" or "0". The units are ns, us, ms, s, m, h and d.
[[nodiscard]] std::chrono::nanoseconds parse_duration(std::string_view flag, std::string_view text);
[[nodiscard]] KeySpan parse_key_span(std::string_view flag, std::string_view text);
/// A whole number from 1 to 2^30.
[[nodiscard]] std::size_t parse_count(std::string_view flag, std::string_view text);
[[nodiscard]] std::size_t parse_count_up_to(std::size_t most, std::string_view flag,
                                            std::string_view text);
/// "256MiB", "1.5GB" or "64M", which is in MiB.
[[nodiscard]] std::size_t parse_bytes(std::string_view flag, std::string_view text);
/// The same, but of 64 KiB or more.
[[nodiscard]] std::size_t parse_memory(std::string_view flag, std::string_view text);
/// A duration, or "off".
[[nodiscard]] std::optional<std::chrono::nanoseconds> parse_limit(std::string_view flag,
                                                                  std::string_view text);
/// "5%" or "0.05", below 100%.
[[nodiscard]] double parse_share(std::string_view flag, std::string_view text);
/// To three digits, as parse_duration() takes it.
[[nodiscard]] std::string show_duration(std::chrono::nanoseconds duration);
/// "2026-03-09".
[[nodiscard]] std::chrono::sys_days parse_day(std::string_view flag, std::string_view text);

/// "a,b".
[[nodiscard]] std::vector<std::string> parse_list(std::string_view flag, std::string_view text,
                                                  char separator = ',');
/// "2,4" or "0-3,8".
[[nodiscard]] std::vector<unsigned> parse_cpus(std::string_view flag, std::string_view text);

template <class Choice>
using Words = std::vector<std::pair<std::string_view, Choice>>;

/// The value that `text` names.
template <class Choice>
[[nodiscard]] Choice parse_choice(std::string_view flag, std::string_view text,
                                  const Words<Choice>& choices) {
  std::string names;
  for (const auto& [name, choice] : choices) {
    if (name == text) {
      return choice;
    }
    names.append(names.empty() ? "" : "|").append(name);
  }
  throw UsageError(std::string(flag) + ": '" + std::string(text) + "' is not one of " + names +
                   ".");
}

}  // namespace tapeline::engine
