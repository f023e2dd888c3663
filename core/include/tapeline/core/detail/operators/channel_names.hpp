#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tapeline::detail {

/// The names of an extension point's channels. Which one a record has is as good as random, so a
/// short name is found without a branch on it.
class ChannelNames {
 public:
  explicit ChannelNames(std::vector<std::string> names)
      : names_(std::move(names)), words_(names_.size()) {
    std::ranges::transform(names_, words_.begin(), word_of);
  }

  /// The number of names, if it is none of them.
  [[nodiscard]] std::size_t find(std::string_view name) const noexcept {
    if (name.size() > longest_short) {
      return static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    }
    const std::uint64_t word = word_of(name);
    std::size_t found = words_.size();
    for (std::size_t channel = 0; channel < words_.size(); ++channel) {
      found = words_[channel] == word ? channel : found;
    }
    return found;
  }

 private:
  static constexpr std::size_t longest_short = 7;

  /// A different one for each short name, and the same other one for all that are longer.
  [[nodiscard]] static std::uint64_t word_of(std::string_view name) noexcept {
    if (name.size() > longest_short) {
      return 0;
    }
    std::uint64_t word = 1;
    for (const char byte : name) {
      word = (word << 8U) | static_cast<unsigned char>(byte);
    }
    return word;
  }

  std::vector<std::string> names_;
  std::vector<std::uint64_t> words_;
};

}  // namespace tapeline::detail
