#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "feeds/io/input/index_table.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/io/input/trading_date.hpp"
#include "feeds/venues/nasdaq/letter_conditions.hpp"
#include "feeds/venues/nasdaq/per_day.hpp"
#include "feeds/venues/phlx/option_quotes.hpp"

namespace tapeline::feeds::phlx {

/// Where the two feeds differ, other than in their times.
struct Layout {
  [[nodiscard]] std::int64_t price_at(std::string_view message, std::size_t offset) const noexcept;

  std::size_t body_at;  ///< The option's id comes first.
  std::size_t root_width;
  bool signed_prices;
  bool has_wide_quotes = false;
};
inline constexpr Layout topo_layout{.body_at = 5, .root_width = 6, .signed_prices = false};
inline constexpr Layout trade_feed_layout{
    .body_at = 11, .root_width = 8, .signed_prices = true, .has_wide_quotes = true};

/// The directory, trades, breaks and quotes of either feed. Every message must be long enough for
/// its type, and the date must have followed it.
class OptionSales {
 public:
  /// The date must outlive it.
  OptionSales(Layout layout, FeedStream stream, const TradingDate& date)
      : layout_(layout),
        stream_(stream),
        date_(&date),
        listings_(stream.memory()),
        books_(stream.books()) {}

  void list_option(std::string_view message);
  /// The OCC's name for the option of a directory message. Empty if it has none.
  [[nodiscard]] static std::string name_in(Layout layout, std::string_view message);
  /// Fetches what the trades among these will need.
  void prefetch(std::span<const std::string_view> messages) const noexcept;

  void trading_action(const FeedMessage& source);

  [[nodiscard]] bool wants_quotes() const noexcept { return books_ != nullptr; }
  /// Only if it wants quotes: for a quote or a trading action.
  void quote(const FeedMessage& source, bool is_time_inferred = false);
  /// For a trade or a break. `trade` has its time.
  void emit(const FeedMessage& source, Trade trade);
  /// Each session numbers its options anew.
  void forget_options() { listings_.clear(); }
  /// Notes what was assumed.
  void finish() const;

 private:
  /// A day lists a million options and few of them trade, so names are spelled only when needed.
  struct Contract {
    std::array<char, 8> root{};
    std::int64_t strike = 0;
    std::array<std::uint8_t, 3> expiry{};  ///< Year of the century, month, day.
    char right = 0;

    [[nodiscard]] static Contract in(Layout layout, std::string_view message) noexcept;
    friend bool operator==(const Contract&, const Contract&) = default;
    /// Writes it in `room`. Empty if the OCC's form cannot hold it.
    [[nodiscard]] std::string_view occ_name(std::array<char, 24>& room) const;
  };
  struct Listing {
    Contract contract{};
    std::optional<std::uint32_t> instrument{};
    std::optional<FeedBooks::Id> book{};
    bool is_named = false;
  };

  Listing& identify(Trade& trade, std::uint32_t option);

  Layout layout_;
  FeedStream stream_;
  const TradingDate* date_;
  nasdaq::PerDay<IndexTable<Listing>> listings_;
  FeedBooks* books_;
  nasdaq::LetterConditions conditions_;
  bool lacks_directory_ = false;
  bool has_odd_terms_ = false;
};

}  // namespace tapeline::feeds::phlx
