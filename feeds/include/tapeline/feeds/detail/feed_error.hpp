#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// An input or output cannot be used. The message names it, the place, the cause and the remedy.
class FeedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// "NAME: line N: MESSAGE".
[[nodiscard, gnu::cold]] FeedError line_error(std::string_view name, std::uint64_t line,
                                              std::string_view message);

/// "NAME: cannot ACTION: CAUSE. REMEDY", from an errno value.
[[nodiscard, gnu::cold]] FeedError file_error(std::string_view name, std::string_view action,
                                              int error);

/// Text from an input, fit for a message: in quotes, shortened, and with no control characters.
[[nodiscard, gnu::cold]] std::string excerpt(std::string_view text);

}  // namespace tapeline::feeds
