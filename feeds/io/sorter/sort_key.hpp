#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// All that decides a record's place. Long keys compare as unsigned bytes.
struct SortKey {
  std::int64_t key = 0;
  std::string_view long_key{};

  [[nodiscard]] friend bool operator<(SortKey a, SortKey b) noexcept {
    return a.key != b.key ? a.key < b.key : a.long_key < b.long_key;
  }
};

/// A key that outlives its record. It starts as the least there is.
class KeptKey {
 public:
  void keep(SortKey key) {
    key_ = key.key;
    long_key_.assign(key.long_key);
  }
  [[nodiscard]] SortKey get() const noexcept { return {key_, long_key_}; }

 private:
  std::int64_t key_ = std::numeric_limits<std::int64_t>::min();
  std::string long_key_;
};

}  // namespace tapeline::feeds
