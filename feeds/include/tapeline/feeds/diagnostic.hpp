// What Tapeline has to say about a run, as data. Each front end words it in its own terms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tapeline {

/// Spells an option, such as "max-hold", as a user would give it. `value` may be empty.
using Wording = std::string (*)(std::string_view option, std::string_view value);

/// The command's wording: `--late pass`.
[[nodiscard]] std::string as_flag(std::string_view option, std::string_view value);

/// How a log should rank what a run says as it goes.
enum class Severity : std::uint8_t { info, warning, error };

/// A note, a loss or the content of an error.
struct Diagnostic {
  // NOLINTBEGIN(*-explicit-*): a sentence alone is a diagnostic
  Diagnostic(std::string its_cause) noexcept : cause(std::move(its_cause)) {}
  Diagnostic(const char* its_cause) : cause(its_cause) {}
  // NOLINTEND(*-explicit-*)
  Diagnostic(std::string_view its_input, std::string_view its_place, std::string_view its_cause)
      : input(its_input), place(its_place), cause(its_cause) {}

  std::string input;  ///< The file or the address that it is about, if it is about one.
  std::string place;  ///< Such as "byte 512" or "line 7", if it is known.
  /// What is wrong and what to do. It names an option as `<<late>>` or `<<late=pass>>`, and `<<>>`
  /// stands for `<<`.
  std::string cause;
  Severity severity = Severity::info;

  /// The options that it names.
  [[nodiscard]] std::vector<std::string> options() const;
  /// "INPUT: PLACE: CAUSE", for people. It may change between releases.
  [[nodiscard]] std::string text(Wording wording = as_flag) const;
  /// The same with its options still unworded, to be part of another's cause.
  [[nodiscard]] std::string unworded() const;

  friend bool operator==(const Diagnostic&, const Diagnostic&) = default;
};

[[nodiscard]] inline Diagnostic ranked(Severity severity, Diagnostic news) noexcept {
  news.severity = severity;
  return news;
}

[[nodiscard]] std::vector<std::string> texts_of(const std::vector<Diagnostic>& diagnostics,
                                                Wording wording = as_flag);

/// Places.
[[nodiscard]] std::string at_byte(std::uint64_t offset);
[[nodiscard]] std::string at_line(std::uint64_t line);

}  // namespace tapeline
