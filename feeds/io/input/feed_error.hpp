#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tapeline::feeds {

/// An input or output cannot be used. The message names it, the place, the cause and the remedy.
class FeedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The text of an input is wrong, which damage to a compressed file may explain.
class ContentError : public FeedError {
 public:
  ContentError(const std::string& message, std::vector<std::string> inputs)
      : FeedError(message),
        inputs_(std::make_shared<std::vector<std::string>>(std::move(inputs))) {}

  /// The input at fault, and any that it was compared with.
  [[nodiscard]] const std::vector<std::string>& inputs() const noexcept { return *inputs_; }

 private:
  std::shared_ptr<const std::vector<std::string>> inputs_;  // So that a copy cannot throw.
};

/// "NAME: line N: MESSAGE".
[[nodiscard, gnu::cold]] ContentError line_error(std::string_view name, std::uint64_t line,
                                                 std::string_view message,
                                                 std::string_view compared_with = {});

/// "NAME: cannot ACTION: CAUSE. REMEDY", from an errno value.
[[nodiscard, gnu::cold]] FeedError file_error(std::string_view name, std::string_view action,
                                              int error);

/// The sentence for a NameTable that is full.
[[nodiscard, gnu::cold]] std::string too_many_names();

/// Text from an input, fit for a message: in quotes, shortened, and with no control characters.
[[nodiscard, gnu::cold]] std::string excerpt(std::string_view text);
[[nodiscard, gnu::cold]] std::string in_hex(std::string_view bytes);

}  // namespace tapeline::feeds
