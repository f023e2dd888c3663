#pragma once

#include <chrono>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/feeds/detail/delivery.hpp>

namespace tapeline {

class FeedBooks;

/// The stream that a decoder reads: what its user said about it, the numbers of its names, and the
/// way to tell that user something. It is a handle, valid for as long as the decoder.
class FeedStream {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): it is a view of the outlet
  FeedStream(feeds::OutletBase& outlet) noexcept : outlet_(&outlet) {}

  /// The input's path or address, and its options venue= and symbol_map=.
  [[nodiscard]] const std::string& input() const noexcept;
  [[nodiscard]] const std::optional<std::string>& venue() const noexcept;
  [[nodiscard]] const std::optional<std::string>& symbol_map() const noexcept;
  /// The date at the exchange, which is in New York unless tz= says otherwise.
  [[nodiscard]] std::chrono::sys_days date_at(std::int64_t time) const;

  /// Numbers for a Trade. Each call hashes its texts, so keep what they return. `venue` gives way
  /// to the input's own, and is empty if the feed does not say.
  [[nodiscard]] std::uint32_t instrument(std::string_view venue, std::string_view symbol) const;
  /// For a US share, which gets Nasdaq's spelling unless native symbols are wanted. `index` is the
  /// venue's number for it, which a feed whose sessions have no names should give.
  [[nodiscard]] std::uint32_t share(std::string_view venue, std::string_view symbol,
                                    std::optional<std::uint64_t> index = {}) const;
  /// `#` and the venue's index, for a symbol that is not known. Flag its trades no_symbol.
  [[nodiscard]] std::uint32_t unnamed(std::string_view venue, std::uint64_t index) const;
  /// Spaces at either end are dropped.
  [[nodiscard]] std::uint16_t conditions(std::string_view text) const;

  /// Null unless the run wants quotes, levels or the NBBO.
  [[nodiscard]] FeedBooks* books() const;
  /// For a directory that has no books beside it. The lot serves the quotes of other inputs.
  void set_round_lot(std::string_view share, std::uint32_t lot) const;
  /// Makes all its books stale, as a gap does, after a message that may have changed any of them.
  void lose_track() const;

  /// If this message was missed while a handler was down, when that handler's recordings end.
  [[nodiscard]] std::optional<std::int64_t> outage_began(std::uint64_t sequence) const noexcept;

  /// For a decoder's own tables. In a live run it takes no lock and asks the system for nothing.
  [[nodiscard]] std::pmr::memory_resource* memory() const noexcept;

  /// Sentences for the run's report. A loss says that the tape lacks something.
  void note(std::string sentence) const;
  void loss(std::string sentence) const;
  /// How many of the decoder's trades the run's selection has kept so far.
  [[nodiscard]] std::uint64_t trades_kept() const noexcept;
  /// How many of those are flagged no_price, not counting cancels, and how many no_symbol.
  [[nodiscard]] std::uint64_t trades_unpriced() const noexcept;
  [[nodiscard]] std::uint64_t trades_unnamed() const noexcept;

 private:
  friend feeds::TradeOutlet& outlet_of(FeedStream stream) noexcept;

  feeds::OutletBase* outlet_;
};

}  // namespace tapeline
