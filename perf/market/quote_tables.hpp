#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "perf/market/level_change.hpp"
#include "perf/market/output.hpp"
#include "perf/market/stream.hpp"
#include "perf/market/true_book.hpp"
#include "perf/market/venues.hpp"

namespace tapeline::market {

/// quotes.csv and nbbo.csv, which say what a merge must print with `--as quotes` and `--as nbbo`.
class QuoteTables {
 public:
  explicit QuoteTables(OutputDirectory& directory);

  /// Takes the streams' changes that are earlier than `horizon`. Ties go to the first stream.
  void write_before(std::int64_t horizon, std::deque<Stream>& streams);

  [[nodiscard]] std::uint64_t quote_rows() const noexcept { return quote_rows_; }
  [[nodiscard]] std::uint64_t nbbo_rows() const noexcept { return nbbo_rows_; }

 private:
  /// A book, and the bids and asks of the last rows that were written for it.
  struct Symbol {
    TrueBook book;
    std::array<std::pair<Offer, Offer>, venue_count> quotes{};
    std::pair<BestOffer, BestOffer> nbbo{};
  };

  void write_quote_if_changed(Symbol& symbol, Venue venue, const TrueChange& cause);
  void write_nbbo_if_changed(Symbol& symbol, Venue venue, const TrueChange& cause);

  OutputFile* quotes_;
  OutputFile* nbbo_;
  std::unordered_map<std::string_view, Symbol> symbols_;
  std::string row_;
  std::uint64_t quote_rows_ = 0;
  std::uint64_t nbbo_rows_ = 0;
};

}  // namespace tapeline::market
