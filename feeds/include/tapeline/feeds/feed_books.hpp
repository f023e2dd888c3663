#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <tapeline/core/order_map.hpp>
#include <tapeline/core/quote.hpp>

namespace tapeline {

/// The message that completes an event, whose times and number the event's records take.
struct EventTime {
  std::int64_t ts_event = 0;
  std::optional<std::int64_t> ts_recv{};
  std::optional<std::uint64_t> seq{};
  bool is_inferred = false;
};

/// The books of one stream. A decoder says what each message does to a book, and when an event is
/// complete. The quotes and levels that the run wants follow from that, and so does staleness.
///
/// Prices are in Trade::price_scale, sizes are whole shares or contracts, and sides are `buy` or
/// `sell`. Any values are safe: what cannot be right is counted, and makes its book stale.
class FeedBooks {
 public:
  enum class Id : std::uint32_t {};

  /// Each holds until it is itself lifted.
  enum class Halt : std::uint8_t { of_market = 1, of_venue = 2, of_quote = 4 };

  /// One side of a quote that the feed has worked out itself.
  struct Quoted {
    PriceLevel level{};
    bool is_eligible = true;
  };

  FeedBooks() = default;
  FeedBooks(const FeedBooks&) = delete;
  FeedBooks& operator=(const FeedBooks&) = delete;

  /// The book of an instrument, which starts empty. Keep what it returns.
  [[nodiscard]] Id open(std::uint32_t instrument, bool has_symbol = true);
  /// From the feed's directory, and so good for other inputs too, unless it is this book's alone.
  void set_round_lot(Id book, std::uint32_t lot, bool is_of_symbol = true);
  /// For a book that is no one venue's.
  void leave_out_of_nbbo(Id book) noexcept;

  // For a feed of orders.
  void add(Id book, std::uint64_t order, const RestingOrder& terms);
  /// With a known `side`, an order that is not there is added.
  void modify(Id book, std::uint64_t order, std::int64_t price, std::uint32_t size,
              Side side = Side::unknown);
  void replace(Id book, std::uint64_t order, std::uint64_t new_order, std::int64_t price,
               std::uint32_t size);
  /// Takes shares at the order's own price, as an execution or a partial cancel does.
  void reduce(Id book, std::uint64_t order, std::uint32_t size);
  void remove(Id book, std::uint64_t order);

  // For a feed of levels, or a decoder that keeps its orders itself.
  /// It returns has_news().
  bool add_to_level(Id book, Side side, std::int64_t price, std::int64_t size);
  void set_level(Id book, Side side, std::int64_t price, std::int64_t size);
  /// All the levels that the feed shows of a side. Empty ones are passed over.
  void set_side(Id book, Side side, std::span<const PriceLevel> levels);

  /// For a feed of round-lot quotes. A side that is not given stays, and both make the book whole.
  void set_quote(Id book, const std::optional<Quoted>& bid, const std::optional<Quoted>& ask);
  /// Says which sides of such a quote are firm, whether they have changed or not.
  void set_eligible(Id book, bool bid, bool ask) noexcept;

  /// For a day that begins inside a session. Every book is emptied, and is whole only if the day's
  /// opening was seen.
  void start_day(bool saw_opening);
  /// Empties the book, and makes it whole.
  void clear(Id book);
  /// The feed has restated all of the book.
  void mark_whole(Id book);
  /// A message about the book could not be applied.
  void mark_stale(Id book) noexcept;
  void set_halted(Id book, Halt halt, bool is_halted) noexcept;

  /// Whether complete() could give anything, for a decoder whose times are costly to work out.
  [[nodiscard]] bool has_news(Id book) const noexcept;
  /// Gives the levels that have changed since the book's last event, and its quote if that has.
  void complete(Id book, const EventTime& time);

  /// These fetch what a message will need, and should come a dozen messages before it.
  void prefetch(Id book) noexcept;
  void prefetch_order(Id book, std::uint64_t order) const noexcept;

 protected:
  ~FeedBooks() = default;
};

}  // namespace tapeline
