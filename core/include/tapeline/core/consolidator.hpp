#pragma once

#include <cstdint>
#include <limits>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>

namespace tapeline {

/// Works out each symbol's NBBO from the latest quote of each venue: the best price, then the
/// largest size, then the earliest. Stale, halted and ineligible quotes are left out. Two inputs of
/// one venue are one quote. An NBBO that was worked out elsewhere counts as one more, and so do
/// those of all inputs that have named the same venue, as the files of one recording have.
///
/// Threads: one. It allocates only for an instrument that it has never met.
class Consolidator {
 public:
  /// Quotes are forgotten after the whole market has been quiet for so long, as it is overnight.
  static constexpr std::int64_t longest_pause = std::int64_t{6} * 3600 * 1'000'000'000;

  /// Whether there is such a pause between the times, and it includes 06:00 UTC. A thin symbol may
  /// be as quiet by day.
  [[nodiscard]] static constexpr bool is_overnight(std::int64_t from, std::int64_t to) noexcept {
    const auto day_of = [](std::int64_t time) { return (time / longest_pause - 1) >> 2; };
    return to > from &&
           static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from) >
               std::uint64_t{longest_pause} &&
           day_of(from) != day_of(to);
  }

  /// Both must outlive it. It adds the venues' names to the table, as conditions.
  explicit Consolidator(NameTable& names,
                        std::pmr::memory_resource* memory = std::pmr::get_default_resource());

  /// Takes a record that holds a Quote or an Nbbo. Returns its symbol's NBBO, if that has changed,
  /// with the record's times. Throws std::length_error if the table has no room for a venue.
  [[nodiscard]] std::optional<Nbbo> update(const Trade& record);

  /// For an empty Quote or Nbbo that will be given to withdraw(). The last one stands until then.
  void expect_withdrawal(const Trade& empty);
  /// As update(), but it does nothing if another input has given that quote since.
  [[nodiscard]] std::optional<Nbbo> withdraw(const Trade& empty);

  /// How often a recorded NBBO has replaced that of a recording which began after its own.
  [[nodiscard]] std::uint64_t contested() const noexcept { return contested_; }

  /// The NBBO of the quotes whose `ts_event` is before the trade's. It is empty and flagged `stale`
  /// if the trade is so late that this is no longer known.
  [[nodiscard]] Nbbo prevailing(const Trade& trade);

  /// Each of these fetches what the next will need, and the last what the two above will.
  void prefetch_place(const Trade& record) const noexcept {
    detail::prefetch_ahead(places_.data(), record.instrument);
  }
  void prefetch_market(const Trade& record) const noexcept {
    if (record.instrument < places_.size()) {
      const Place& place = places_[record.instrument];
      detail::prefetch_ahead_to_write(markets_.data(), place.market);
      detail::prefetch_ahead_to_write(before_.data(), place.market);
      detail::prefetch_ahead_to_write(sources_.data(), place.source);
    }
  }
  void prefetch_rivals(const Trade& record) const noexcept {
    if (record.instrument < places_.size() && places_[record.instrument].source != none) {
      const Place& place = places_[record.instrument];
      detail::prefetch_ahead(sources_.data(), markets_[place.market].first_source);
      detail::prefetch_ahead(sources_.data(), sources_[place.source].next);
    }
  }

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::int64_t earliest = std::numeric_limits<std::int64_t>::min();

  struct Top {
    PriceLevel bid{};
    PriceLevel ask{};
    std::uint32_t instrument = 0;  // Of the bid.
    std::uint16_t bid_venue = 0;
    std::uint16_t ask_venue = 0;
  };

  /// The latest quote of one venue, or of one input that has consolidated several.
  struct alignas(cache_line) Source {
    Top top{};
    std::uint64_t bid_since = 0;  // These count the updates.
    std::uint64_t ask_since = 0;
    std::uint32_t next = none;     // Of its market.
    std::uint32_t relay : 29 = 0;  // For an NBBO: its stream among `kin_`.
    bool is_relayed : 1 = false;
    bool gives_way : 1 = false;
    bool is_leaving : 1 = false;
  };
  static_assert(sizeof(Source) == cache_line);

  struct alignas(cache_line) Market {
    Top top{};
    std::int64_t since = earliest;
    std::uint64_t day = 0;
    std::uint32_t first_source = none;
    bool has_venues = false;
    bool is_of_named_venues = true;  // Its top's venues then tell which sources lead.
  };

  /// A market as it was before the time of its last change.
  struct Before {
    Top top{};
    std::int64_t since = earliest;
  };

  /// By instrument.
  struct Place {
    std::uint32_t market = none;
    std::uint32_t source = none;  // As a venue's quote.
    std::uint32_t relay = none;   // As an NBBO.
    std::uint16_t venue = 0;
  };

  [[nodiscard]] Place& place_of(std::uint32_t instrument);
  [[nodiscard]] Source& source_of(Place& place, std::uint32_t instrument, bool is_relayed);
  [[nodiscard]] std::uint32_t source_for(const Place& place, std::uint32_t instrument,
                                         bool is_relayed);
  [[nodiscard]] std::uint32_t eldest_of(std::uint32_t relay) const noexcept;
  void take_over_from_kin(const Market& market, const Source& source, const Top& given);
  [[nodiscard]] Market& current(std::uint32_t number, const Trade& record) noexcept;
  [[nodiscard]] Top best_of(const Market& market) const noexcept;
  [[nodiscard]] Top best_after(const Market& market, const Top& given) const noexcept;

  NameTable* names_;
  std::pmr::vector<Place> places_;
  std::pmr::vector<Market> markets_;
  std::pmr::vector<Before> before_;  // By market.
  std::pmr::vector<Source> sources_;
  std::pmr::vector<std::uint64_t> origins_;  // By source: its venue, or its input and stream.
  std::pmr::unordered_map<std::string_view, std::uint32_t> by_symbol_;
  std::pmr::unordered_map<std::uint64_t, std::uint32_t> relays_;  // By origin.
  std::pmr::vector<std::uint32_t> kin_;  // By relay: an earlier one that shares a venue, or itself.
  std::pmr::vector<std::uint32_t> relay_of_venue_;
  std::uint64_t updates_ = 0;
  std::uint64_t contested_ = 0;
  std::uint64_t day_ = 0;
  std::int64_t latest_ = earliest;
};

}  // namespace tapeline
