#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <tapeline/feeds/protocol.hpp>

namespace tapeline::feeds::nasdaq {

/// Trade::conditions for conditions of one letter, each interned once. A null is no condition.
class LetterConditions {
 public:
  [[nodiscard]] std::uint16_t of(char letter, FeedStream stream) {
    std::optional<std::uint16_t>& number = numbers_[static_cast<unsigned char>(letter)];
    if (!number) {
      number = stream.conditions({&letter, letter == '\0' ? 0U : 1U});
    }
    return *number;
  }

 private:
  std::array<std::optional<std::uint16_t>, 256> numbers_{};
};

}  // namespace tapeline::feeds::nasdaq
