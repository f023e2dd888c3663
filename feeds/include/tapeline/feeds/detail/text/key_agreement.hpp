#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/text/key_parser.hpp>

namespace tapeline::feeds {

/// Judges by the first key of each input whether their keys can be compared.
class KeyAgreement {
 public:
  struct FirstKey {
    std::string input;
    std::uint64_t line = 0;
    std::string text;
  };

  /// Throws if `key` is evidently of another kind than an earlier one. `is_time` says that the
  /// column is meant as a time, and not as a number that may happen to be as large as one.
  void add(FirstKey key, std::string_view column, bool is_time);
  /// Empty until a key has been added.
  [[nodiscard]] std::optional<KeyFormat> format() const;
  /// A warning, if only some inputs have an evident unit.
  [[nodiscard]] std::optional<std::string> doubt() const;

 private:
  std::optional<FirstKey> timed_;  // The first that is ISO 8601 or epoch time.
  std::vector<FirstKey> others_;   // The integers that are not epoch time.
};

}  // namespace tapeline::feeds
