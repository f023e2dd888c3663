#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/feeds/protocol.hpp>

namespace tapeline::feeds::pillar {

/// A tape has nine decimals.
inline constexpr unsigned finest_price_scale = 9;

/// By price scale. No 32-bit price overflows with any of them.
inline constexpr std::array<std::int64_t, finest_price_scale + 1> price_units{
    1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1'000, 100, 10, 1};

/// The markets of NYSE's equities feeds.
enum class Market : std::uint8_t { unknown, nyse, arca, american, national, texas, trf };
inline constexpr std::size_t market_count = 7;

/// By its number in a message.
[[nodiscard]] Market market_numbered(std::uint16_t id) noexcept;
/// By its letter in a symbol file.
[[nodiscard]] Market market_lettered(std::string_view letter) noexcept;

/// What NYSE says that a symbol index means.
struct Mapping {
  std::string symbol{};          ///< Empty if the index has no mapping.
  std::uint8_t price_scale = 0;  ///< The decimals in a price.
  std::optional<std::uint8_t> partition{};
  Market market = Market::unknown;
  std::uint16_t round_lot = 0;  ///< 0 if it is not known.
};

/// The market that every mapping of a symbol file names, if there is one.
[[nodiscard]] Market market_of_file(const std::map<std::uint32_t, Mapping>& file) noexcept;

/// All that a channel knows about one symbol index.
struct Listing {
  std::uint32_t index = 0;
  Mapping mapping{};
  std::uint32_t session = 0;  ///< The one that its mapping came in.
  bool is_filed = false;      ///< The symbol file has the same symbol and price scale.
  /// On each market, once it has traded there.
  std::array<std::optional<std::uint32_t>, market_count> instruments{};
  /// Where each symbol has its own time references: the latest, and the clock's era at the time.
  std::uint32_t second = 0;
  std::uint64_t era = 0;

  [[nodiscard]] bool is_mapped() const noexcept { return !mapping.symbol.empty(); }
};

/// The symbols of one channel, by index. A Listing stays where it is until another is added.
class Directory {
 public:
  static constexpr std::size_t most_listings = std::size_t{1} << 20U;

  explicit Directory(FeedStream stream)
      : stream_(stream),
        listings_(stream.memory()),
        near_(stream.memory()),
        far_(stream.memory()) {}

  [[nodiscard]] Listing* find(std::uint32_t index) noexcept {
    const std::uint32_t place = place_of(index).listing;
    return place == 0 ? nullptr : &listings_[place - 1];
  }
  /// Its mapping's, from a table that is small enough to stay in the cache.
  [[nodiscard]] std::optional<std::uint8_t> partition_of(std::uint32_t index) const noexcept {
    const Place place = place_of(index);
    return place.has_partition != 0 ? std::optional<std::uint8_t>(place.partition) : std::nullopt;
  }
  void prefetch(std::uint32_t index) const noexcept {
    tapeline::detail::prefetch_ahead(near_.data(), index);
  }
  /// Adds it if it is new. Throws FeedError if there are too many.
  [[nodiscard]] Listing& listing(std::uint32_t index) {
    Listing* const known = find(index);
    return known != nullptr ? *known : add(index);
  }

  void map(std::uint32_t index, Mapping mapping);
  /// Takes the mappings of a symbol file, and its market if they all name the same.
  void load(std::map<std::uint32_t, Mapping> file);
  /// The feed that a reset names gives the market of symbols whose mappings do not.
  void set_product(std::uint8_t product) noexcept;

  /// Mappings outlive their session, since any that changes is sent again.
  void start_session() noexcept { ++session_; }
  /// For when that repeat may have been missed. It forgets the mappings of earlier sessions, but
  /// for the symbol file's if the file is still current.
  void forget_earlier_sessions(bool is_file_current);
  /// Forgets and frees every listing.
  void clear() noexcept;

  /// For a message that names none.
  [[nodiscard]] Market market_of(const Listing& listing) const noexcept {
    return listing.mapping.market != Market::unknown ? listing.mapping.market : market_;
  }
  [[nodiscard]] std::uint32_t instrument(Listing& listing, Market market) {
    std::optional<std::uint32_t>& number = listing.instruments[static_cast<std::size_t>(market)];
    if (!number) [[unlikely]] {
      number = intern(listing, market);
    }
    return *number;
  }

 private:
  /// Real indices are below this, and are found without hashing.
  static constexpr std::uint32_t near_indices = 1U << 18U;

  struct Place {
    std::uint32_t listing : 23 = 0;  ///< Counted from 1.
    std::uint32_t has_partition : 1 = 0;
    std::uint32_t partition : 8 = 0;
  };

  [[nodiscard]] Place place_of(std::uint32_t index) const noexcept {
    return index < near_.size() ? near_[index] : far_place(index);
  }
  [[nodiscard]] Place far_place(std::uint32_t index) const noexcept;
  Listing& add(std::uint32_t index);
  std::uint32_t intern(const Listing& listing, Market market);

  FeedStream stream_;
  std::pmr::vector<Listing> listings_;
  std::pmr::vector<Place> near_;
  std::pmr::unordered_map<std::uint32_t, Place> far_;
  Market file_market_ = Market::unknown;
  Market market_ = Market::unknown;  // The product's, or else the file's.
  std::uint32_t session_ = 0;
  std::uint32_t oldest_session_ = 0;  // That a mapping may be of, unless it is the file's.
};

}  // namespace tapeline::feeds::pillar
