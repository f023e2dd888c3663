#pragma once

#include <tapeline/feeds/feed_books.hpp>

#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/venues/dbn/record.hpp"
#include "feeds/venues/dbn/symbology.hpp"

namespace tapeline::feeds::dbn {

/// Null for a type that does nothing to a book.
[[nodiscard]] const TradeLayout* book_layout_of(Type type) noexcept;

/// Keeps the books of `mbo`, and the tops of the quote schemas.
class Depth {
 public:
  /// The run must want books. The outlet must outlive it.
  explicit Depth(TradeOutlet& outlet);

  /// For a record that is long enough for its type. `times` are those that its trade would have.
  void apply(Record record, const TradeLayout& layout, const Trade& times, Symbology::Found symbol);

 private:
  void apply_order(FeedBooks::Id book, Record record);
  void apply_levels(FeedBooks::Id book, Record record);
  void give_consolidated(Record record, const EventTime& time, Symbology::Found symbol);

  TradeOutlet* outlet_;
  FeedBooks* books_;
};

}  // namespace tapeline::feeds::dbn
