#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/name_cache.hpp"
#include "feeds/outputs/tape/records.hpp"

namespace tapeline::feeds::tape {

/// Writes trades as runs of records. A run defines each name before its first use, so its bytes
/// depend only on its trades' text and values. It allocates only for a name that it has never met.
class RecordEncoder {
 public:
  /// The most that put() can touch: a trade, and the records of its three names.
  static constexpr std::size_t room = 3 * longest_name + longest_trade + channel_field_size + 32;

  /// The table must outlive it.
  explicit RecordEncoder(const NameTable& names) : names_(&names) {}

  /// Returns the end of what it wrote. Throws FeedError for a name that is too long, and the run
  /// is then as it was.
  [[nodiscard]] char* put(char* out, const Trade& trade);
  [[nodiscard]] char* put(char* out, const Status& status);
  /// Each of these fetches what the next will need, and the last what put() will.
  void prefetch_place(const Trade& trade) const noexcept {
    tapeline::detail::prefetch_ahead(by_instrument_.data(), trade.instrument);
  }
  void prefetch_listing(const Trade& trade) const noexcept {
    if (trade.instrument < by_instrument_.size()) {
      const Listing* const listing = listings_.data() + by_instrument_[trade.instrument];
      tapeline::detail::prefetch_ahead_to_write(listing, 0);
      tapeline::detail::prefetch_ahead_to_write(&listing->record_size, 0);
    }
  }

  /// How many the run has so far, of all kinds.
  [[nodiscard]] std::uint32_t records() const noexcept {
    return run_.trades + run_.instruments + run_.conditions + run_.statuses;
  }
  /// What is put next will not depend on anything before it.
  void begin_run() noexcept { run_ = {.number = run_.number + 1}; }

 private:
  struct Run {
    std::uint64_t number = 1;
    std::uint64_t ts_event = 0;
    std::uint32_t trades = 0;
    std::uint32_t instruments = 0;
    std::uint32_t conditions = 0;
    std::uint32_t statuses = 0;
  };
  /// A name's index in the last run that used it.
  struct Definition {
    std::uint64_t run = 0;
    std::uint32_t index = 0;
  };
  struct Listing {
    Definition definition;
    LastValues last;
    std::array<char, 39> record{};  ///< That which defines it, since most runs do.
    std::uint8_t record_size = 0;   ///< 0 if it is longer than that.
  };

  [[gnu::cold]] void meet_names(const Trade& trade, char* scratch);
  [[nodiscard]] char* put_trade(char* out, const Trade& trade, Listing& listing,
                                std::uint32_t conditions) noexcept;
  [[nodiscard]] char* put_sides(char* out, const Trade& record, Listing& listing,
                                std::uint32_t conditions) noexcept;

  const NameTable* names_;
  Run run_;
  // A venue, a symbol and a channel have one listing, however many inputs they came from.
  NameCache by_record_;
  std::vector<Listing> listings_ = std::vector<Listing>(1);  // The first stands for none.
  std::vector<std::uint32_t> by_instrument_;                 // Places in `listings_`.
  std::vector<Definition> by_conditions_;
};

}  // namespace tapeline::feeds::tape
