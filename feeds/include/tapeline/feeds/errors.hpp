#pragma once

#include <exception>
#include <memory>
#include <stdexcept>
#include <string_view>

#include <tapeline/feeds/diagnostic.hpp>

namespace tapeline {

/// A failure that the user can mend. what() is its diagnostic in the command's wording.
class Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic);
  Error(std::string_view input, std::string_view cause);
  Error(std::string_view input, std::string_view place, std::string_view cause);

  [[nodiscard]] const Diagnostic& diagnostic() const noexcept { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // Copying an exception must not throw.
};

/// The job was asked for wrongly, whatever its inputs hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

namespace feeds {

/// An input or an output cannot be used.
class FeedError : public Error {
 public:
  using Error::Error;
};

/// Whoever was reading standard output has stopped, as `head` does.
class OutputClosed : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the output was closed"; }
};

/// "NAME: cannot ACTION: CAUSE. REMEDY", from an errno value.
[[nodiscard, gnu::cold]] FeedError file_error(std::string_view name, std::string_view action,
                                              int error);

}  // namespace feeds
}  // namespace tapeline
