#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory_resource>
#include <vector>

#include <tapeline/core/book.hpp>
#include <tapeline/core/order_map.hpp>
#include <tapeline/feeds/feed_books.hpp>

#include "feeds/io/bytes/huge_pages.hpp"
#include "feeds/io/input/index_table.hpp"
#include "feeds/io/input/trade_schema.hpp"

namespace tapeline::feeds {

class TradeOutlet;

/// The workings of FeedBooks, and what the stream itself has to say about them. A record that no
/// message brings about, as at a gap, has the time that the stream has reached.
class BookKeeper final : public FeedBooks {
 public:
  /// Both must outlive it.
  BookKeeper(TradeOutlet& outlet, const TradeSchema& schema);

  /// Messages were missed. Every book is stale until it is made whole, and so is any new one.
  void lose_track();
  /// The books of a silent feed are stale, but only until it goes on with nothing missed.
  void set_silent(bool is_silent);
  /// The events of messages below this number give no records. Then each book is given whole.
  void keep_quiet_below(std::uint64_t seq);
  /// No book gives a record between these two. Then each is given whole, as of the message `seq`.
  void begin_restoring();
  void end_restoring(std::int64_t ts_recv, std::uint64_t seq);
  /// A new day or session begins, in which every book is empty and whole.
  void start_again();
  [[nodiscard]] bool has_begun() const noexcept { return last_event_.ts_event != 0; }
  [[nodiscard]] bool has_lost_track() const noexcept { return has_lost_track_; }
  /// The instruments whose last round-lot quotes count in the NBBO.
  [[nodiscard]] std::vector<std::uint32_t> in_nbbo() const;
  /// No order will be heard of again.
  void forget_orders();
  /// Notes what was assumed, and what could not be applied.
  void finish();

 private:
  friend class tapeline::FeedBooks;

  static constexpr std::uint8_t any_depth = std::numeric_limits<std::uint8_t>::max();

  /// In shares.
  struct Top {
    PriceLevel bid{};
    PriceLevel ask{};

    [[nodiscard]] bool is_empty() const noexcept { return bid.is_empty() && ask.is_empty(); }
    friend bool operator==(const Top&, const Top&) = default;
  };

  /// All that a message below the top touches is in the first cache line.
  struct alignas(2 * cache_line) Listing {
    Book book;
    std::uint32_t instrument = 0;
    std::uint32_t lot = 0;  // 0 until it has been looked up.
    /// By side: no change to a deeper level can change a quote.
    std::array<std::uint8_t, 2> reach{any_depth, any_depth};
    std::uint8_t halts : 3 = 0;
    bool has_news : 1 = false;
    bool is_stale : 1 = false;
    /// It is stale only for an unknown order, which leaves its last quote no worse than it was.
    bool is_doubted : 1 = false;
    bool is_wanted : 1 = true;
    bool has_symbol : 1 = true;
    bool is_quoted : 1 = false;  // Its feed gives round-lot quotes, and no levels.
    bool is_bid_eligible : 1 = true;
    bool is_ask_eligible : 1 = true;
    bool is_in_whole : 1 = false;
    bool is_of_a_venue : 1 = true;
    QuoteFlags quote_flags{};  // Of the last that was given, as the two tops below are.
    QuoteFlags lot_flags{};
    std::int64_t last_time = std::numeric_limits<std::int64_t>::min();
    Top quote{};
    Top lot_quote{};
  };
  static_assert(sizeof(Listing) == 2 * cache_line);

  struct ChangedLevel {
    Id book{};
    Side side = Side::buy;
    PriceLevel level{};
  };

  [[nodiscard]] Listing& at(Id book) noexcept { return listings_[static_cast<std::size_t>(book)]; }
  [[nodiscard]] OrderMap::Key key_of(Id book, std::uint64_t order) const noexcept {
    return {order, keys_[static_cast<std::size_t>(book)]};
  }

  void note_change(Id book, Side side, std::int64_t price, const Book::Change& change);
  void empty(Id book, Side side);
  void count_fault(Id book, std::uint64_t& count) noexcept;
  void forget_orders_of(Id book);
  void restate(Id book);
  void look_up_lot(Id book);

  // In book_events.cpp.
  void give_event(Id book, const EventTime& as_sent);
  void list_levels(Id book, std::pmr::vector<ChangedLevel>& list);
  void end_quiet();
  void give_levels(Id book, const EventTime& time, QuoteFlags flags);
  void give_quotes(Id book, const EventTime& as_sent, const EventTime& in_order, QuoteFlags flags);
  [[nodiscard]] static Top round_lot_top(Listing& listing) noexcept;

  TradeOutlet* outlet_;
  const TradeSchema* schema_;
  HugePages pages_;
  std::pmr::unsynchronized_pool_resource pool_{{.max_blocks_per_chunk = std::size_t{1} << 16U},
                                               &pages_};
  std::pmr::memory_resource* memory_;  // The pool, unless the run is live.
  bool wants_quotes_;
  bool wants_lot_quotes_;
  std::pmr::vector<Listing> listings_;
  IndexTable<std::uint32_t> by_instrument_;   // Places in `listings_`, from 1.
  std::pmr::vector<std::uint32_t> own_lots_;  // By book.
  /// By book: what its orders are filed under. A clear gives it a new one, and so forgets them all.
  std::pmr::vector<std::uint32_t> keys_;
  std::uint32_t next_key_ = 0;
  std::size_t orphans_due_at_ = 0;  // So many orders make it worth looking for the forgotten ones.
  OrderMap orders_;
  std::pmr::vector<ChangedLevel> changed_;    // In events that are not complete.
  std::pmr::vector<ChangedLevel> withdrawn_;  // The levels from before a snapshot, by book.
  std::pmr::vector<Id> whole_;                // Every book that is not stale is among them.
  std::array<Id, 4> fetched_{};               // The books that were prefetched last.
  std::size_t fetches_ = 0;
  EventTime last_event_{};
  std::uint64_t quiet_below_ = 0;
  bool has_lost_track_ = false;
  bool is_silent_ = false;
  bool is_restoring_ = false;
  bool has_assumed_lot_ = false;
  std::uint64_t unknown_orders_ = 0;
  std::uint64_t oversized_ = 0;
};

}  // namespace tapeline::feeds
