#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <tapeline/feeds/detail/trades/trade_outlet.hpp>

namespace tapeline::feeds::pillar {

/// A tape has nine decimals.
inline constexpr unsigned finest_price_scale = 9;

/// What NYSE says that a symbol index means.
struct Mapping {
  std::string symbol{};          ///< Empty if the index has no mapping.
  std::uint8_t price_scale = 0;  ///< The decimals in a price.
  std::optional<std::uint8_t> partition{};
  std::uint16_t market = 0;
};

/// All that a channel knows about one symbol index.
struct Listing {
  std::uint32_t index = 0;
  Mapping mapping{};
  std::optional<std::uint32_t> on_exchange{};  ///< Its instruments, once they have traded.
  std::optional<std::uint32_t> off_exchange{};
  /// Where each symbol has its own time references: the latest, and the clock's era at the time.
  std::uint32_t second = 0;
  std::uint64_t era = 0;

  [[nodiscard]] bool is_mapped() const noexcept { return !mapping.symbol.empty(); }
};

/// The symbols of one channel, by index. A Listing stays where it is until another is added.
class Directory {
 public:
  static constexpr std::size_t most_listings = std::size_t{1} << 20U;

  explicit Directory(TradeOutlet& outlet) noexcept : outlet_(&outlet) {}

  [[nodiscard]] Listing* find(std::uint32_t index) noexcept {
    const std::uint32_t place = index < near_.size() ? near_[index] : far_place(index);
    return place == 0 ? nullptr : &listings_[place - 1];
  }
  /// Adds it if it is new. Throws FeedError if there are too many.
  [[nodiscard]] Listing& listing(std::uint32_t index) {
    Listing* const known = find(index);
    return known != nullptr ? *known : add(index);
  }

  void map(std::uint32_t index, Mapping mapping);
  /// The feed that a reset names gives the venue of symbols whose mappings do not.
  void set_product(std::uint8_t product) noexcept;

  [[nodiscard]] std::uint32_t instrument(Listing& listing, bool off_exchange) {
    std::optional<std::uint32_t>& number =
        off_exchange ? listing.off_exchange : listing.on_exchange;
    if (!number) [[unlikely]] {
      number = intern(listing, off_exchange);
    }
    return *number;
  }

 private:
  /// Real indices are below this, and are found without hashing.
  static constexpr std::uint32_t near_indices = 1U << 18U;

  [[nodiscard]] std::uint32_t far_place(std::uint32_t index) const noexcept;
  Listing& add(std::uint32_t index);
  std::uint32_t intern(const Listing& listing, bool off_exchange);

  TradeOutlet* outlet_;
  std::vector<Listing> listings_;
  std::vector<std::uint32_t> near_;  // Places in `listings_`, counted from 1.
  std::unordered_map<std::uint32_t, std::uint32_t> far_;
  std::string_view product_venue_;
};

}  // namespace tapeline::feeds::pillar
