#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::itch {

/// The symbol of each stock locate, by the latest message that gave both. A symbol is interned when
/// it first trades. A `field` is the eight bytes of a message that spell one.
class SymbolDirectory {
 public:
  /// `venue` is empty if the feed does not name it, and must outlive the directory.
  explicit SymbolDirectory(std::pmr::memory_resource* memory, std::string_view venue = {})
      : venue_(venue), spellings_(memory), instruments_(memory) {}

  /// Does nothing unless `is_given`, on which it does not branch.
  void learn(std::uint16_t locate, const char* field, bool is_given = true) {
    const std::uint64_t if_given = 0 - static_cast<std::uint64_t>(is_given);
    if (locate >= spellings_.size()) [[unlikely]] {
      make_room(locate);
    }
    if (((spellings_[locate] ^ wire::little<std::uint64_t>(field)) & if_given) != 0) [[unlikely]] {
      rename(locate, field);
    }
  }

  void prefetch(std::uint16_t locate) const noexcept {
    tapeline::detail::prefetch_ahead(spellings_.data(), locate);
  }

  /// Gives the trade its instrument, and flags it if that has no symbol. `field` may be null.
  void identify(Trade& trade, std::uint16_t locate, const char* field, FeedStream stream);

  /// It changes when the symbol does.
  [[nodiscard]] std::uint64_t spelling(std::uint16_t locate) const noexcept {
    return locate < spellings_.size() ? spellings_[locate] : 0;
  }

  [[nodiscard]] std::string_view venue() const noexcept { return venue_; }
  [[nodiscard]] bool empty() const noexcept { return spellings_.empty(); }

 private:
  static constexpr std::uint32_t not_interned = ~std::uint32_t{0};

  void make_room(std::uint16_t locate);
  void rename(std::uint16_t locate, const char* field);

  std::string_view venue_;
  std::pmr::vector<std::uint64_t>
      spellings_;  ///< 0 if unknown. Every add reads it, so it is apart.
  std::pmr::vector<std::uint32_t> instruments_;
};

}  // namespace tapeline::feeds::itch
