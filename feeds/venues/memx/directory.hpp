#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/feed_stream.hpp>

namespace tapeline::feeds::memx {

/// A security's root and suffix, as a directory message has them.
using Spelling = std::array<char, 12>;

[[nodiscard]] Spelling spelling_in(std::string_view directory_message) noexcept;
/// As NYSE would write it, such as `BRK B`. Empty if there is no root.
[[nodiscard]] std::string symbol_spelled(const Spelling& spelling);

/// The symbol of each security id of one session. It is interned when it is first needed.
class Directory {
 public:
  explicit Directory(FeedStream stream) : stream_(stream), entries_(stream.memory()) {}

  /// Takes a whole directory message.
  void learn(std::string_view message);

  [[nodiscard]] std::uint32_t instrument_of(std::uint16_t security) {
    const bool is_known = security < entries_.size() && entries_[security].instrument;
    return is_known ? *entries_[security].instrument : intern(security);
  }
  [[nodiscard]] bool is_named(std::uint16_t security) const noexcept {
    return security < entries_.size() && entries_[security].spelling[0] != '\0';
  }
  /// A number for the symbol that is the same in the next session, whose ids are not.
  [[nodiscard]] std::uint64_t lasting_key_of(std::uint16_t security) const noexcept;

 private:
  struct Entry {
    Spelling spelling{};
    std::optional<std::uint32_t> instrument{};
  };

  [[nodiscard]] Entry& entry_of(std::uint16_t security);
  [[nodiscard]] std::uint32_t intern(std::uint16_t security);

  FeedStream stream_;
  std::pmr::vector<Entry> entries_;
};

}  // namespace tapeline::feeds::memx
