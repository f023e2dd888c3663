#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/feeds/errors.hpp>
#include <tapeline/feeds/words.hpp>

namespace tapeline::feeds {

/// The text of an input is wrong, which damage to a compressed file may explain.
class ContentError : public FeedError {
 public:
  ContentError(Diagnostic diagnostic, std::vector<std::string> inputs)
      : FeedError(std::move(diagnostic)),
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

/// The sentence for a NameTable that is full.
[[nodiscard, gnu::cold]] std::string too_many_names();

[[nodiscard, gnu::cold]] std::string in_hex(std::string_view bytes);

}  // namespace tapeline::feeds
