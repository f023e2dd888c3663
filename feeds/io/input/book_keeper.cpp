// What messages do to the books of a stream.

#include "feeds/io/input/book_keeper.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/round_lots.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {

BookKeeper::BookKeeper(TradeOutlet& outlet, const TradeSchema& schema)
    : outlet_(&outlet),
      schema_(&schema),
      memory_(schema.reserve != nullptr ? outlet.memory() : &pool_),
      wants_quotes_(schema.kinds.quotes || schema.needs_nbbo()),
      wants_lot_quotes_(schema.needs_nbbo() ||
                        (schema.kinds.quotes && schema.top == TopKind::round_lot)),
      listings_(memory_),
      by_instrument_(memory_),
      own_lots_(memory_),
      keys_(memory_),
      orders_(memory_, unguessable()),
      changed_(memory_),
      withdrawn_(memory_),
      whole_(memory_) {}

void BookKeeper::lose_track() {
  has_lost_track_ = true;
  for (const Id book : whole_) {
    at(book).is_in_whole = false;
    at(book).is_stale = true;
    restate(book);
  }
  whole_.clear();
}

void BookKeeper::set_silent(bool is_silent) {
  if (std::exchange(is_silent_, is_silent) != is_silent) {
    std::ranges::for_each(whole_, [this](Id book) { restate(book); });
  }
}

void BookKeeper::start_again() {
  has_lost_track_ = false;
  forget_orders();
  for (std::uint32_t number = 0; number < listings_.size(); ++number) {
    listings_[number].halts = 0;
    clear(Id{number});
    restate(Id{number});
  }
}

std::vector<std::uint32_t> BookKeeper::in_nbbo() const {
  std::vector<std::uint32_t> instruments;
  for (const Listing& listing : listings_) {
    if (listing.has_symbol && !listing.lot_quote.is_empty() &&
        !listing.lot_flags.has(QuoteFlag::stale)) {
      instruments.push_back(listing.instrument);
    }
  }
  return instruments;
}

void BookKeeper::forget_orders() { orders_ = OrderMap(memory_, unguessable()); }

void BookKeeper::finish() {
  if (std::exchange(has_assumed_lot_, false)) {
    outlet_->note(
        fmt::format("no directory gives the round lots of some symbols, so they were taken to be "
                    "{}. Give a table of symbol and lot with <<lots>>.",
                    RoundLots::usual));
  }
  if (unknown_orders_ + oversized_ > 0) {
    outlet_->note(fmt::format(
        "some books are flagged stale, after messages about orders that were not known ({}) or "
        "that did not fit their orders or books ({}). Read the day from its start, with no gaps.",
        std::exchange(unknown_orders_, 0), std::exchange(oversized_, 0)));
  } else if (has_lost_track_ && std::ranges::any_of(listings_, [](const Listing& listing) {
               return listing.is_stale;
             })) {
    outlet_->note(
        "some books are stale and out of the NBBO, as messages were missed. Read the day from its "
        "start, with no gaps.");
  }
}

[[gnu::always_inline]] inline void BookKeeper::note_change(Id book, Side side, std::int64_t price,
                                                           const Book::Change& change) {
  Listing& listing = at(book);
  if (change.fell_short || change.size > Quote::most_shares) [[unlikely]] {
    count_fault(book, oversized_);
  }
  listing.has_news |=
      std::min<std::uint32_t>(change.depth, any_depth) <= listing.reach[side == Side::sell ? 1 : 0];
  if (schema_->kinds.levels && change.changed && !is_restoring_) {
    changed_.push_back({book, side, {price, change.size}});
    listing.has_news = true;
  }
}

void BookKeeper::empty(Id book, Side side) {
  for (const Book& levels = at(book).book; !levels.levels(side).empty();) {
    set_level(book, side, levels.best(side).price, 0);
  }
}

void BookKeeper::count_fault(Id book, std::uint64_t& count) noexcept {
  // Where messages are known to be missing, it is no news.
  Listing& listing = at(book);
  count += (has_lost_track_ && listing.is_stale) || !listing.is_wanted || is_restoring_ ? 0U : 1U;
  listing.has_news |= !listing.is_stale || listing.is_doubted;
  listing.is_doubted = &count == &unknown_orders_ && (listing.is_doubted || !listing.is_stale);
  listing.is_stale = true;
}

// A clear would otherwise have to search the orders of every book.
void BookKeeper::forget_orders_of(Id book) {
  constexpr std::size_t least_worth_a_search = 4096;
  keys_[static_cast<std::size_t>(book)] = next_key_++;
  if (orders_.size() < std::max({orphans_due_at_, least_worth_a_search, keys_.size()})) {
    return;
  }
  std::pmr::vector<std::uint32_t> current(keys_, memory_);
  std::ranges::sort(current);
  OrderMap kept(memory_, unguessable());
  orders_.for_each([&](OrderMap::Key key, const RestingOrder& order) {
    if (std::ranges::binary_search(current, key.book)) {
      kept.put(key, order);
    }
  });
  orders_ = std::move(kept);
  orphans_due_at_ = 2 * orders_.size();
}

void BookKeeper::restate(Id book) {
  at(book).has_news = true;
  at(book).is_doubted = false;
  EventTime time = last_event_;
  time.ts_event = std::max({time.ts_event, at(book).last_time, outlet_->reached()});
  if (has_begun()) {
    complete(book, time);
  }
}

void BookKeeper::look_up_lot(Id book) {
  Listing& listing = at(book);
  const std::uint32_t own = own_lots_[static_cast<std::size_t>(book)];
  std::optional<std::uint32_t> lot = own != 0 ? std::optional(own) : std::nullopt;
  if (schema_->lots != nullptr) {
    lot = schema_->lots->of(schema_->names->instrument(listing.instrument).symbol, own);
  }
  has_assumed_lot_ = has_assumed_lot_ || (!lot && wants_lot_quotes_);
  listing.lot = lot.value_or(RoundLots::usual);
}

}  // namespace tapeline::feeds

namespace tapeline {
namespace {

// NOLINTBEGIN(cppcoreguidelines-pro-type-static-cast-downcast): nothing else derives from it
feeds::BookKeeper& keeper_of(FeedBooks* books) noexcept {
  return *static_cast<feeds::BookKeeper*>(books);
}
const feeds::BookKeeper& keeper_of(const FeedBooks* books) noexcept {
  return *static_cast<const feeds::BookKeeper*>(books);
}
// NOLINTEND(cppcoreguidelines-pro-type-static-cast-downcast)

}  // namespace

FeedBooks::Id FeedBooks::open(std::uint32_t instrument, bool has_symbol) {
  feeds::BookKeeper& keeper = keeper_of(this);
  std::uint32_t& place = keeper.by_instrument_[instrument];
  if (place == 0) [[unlikely]] {
    const feeds::TradeSchema& schema = *keeper.schema_;
    keeper.listings_.push_back(
        {.book = Book(keeper.memory_),
         .instrument = instrument,
         .is_stale = true,
         .is_wanted = schema.selection.keeps_symbol(schema.names->instrument(instrument).symbol),
         .has_symbol = has_symbol});
    keeper.own_lots_.push_back(0);
    keeper.keys_.push_back(keeper.next_key_++);
    place = static_cast<std::uint32_t>(keeper.listings_.size());
    if (!keeper.has_lost_track_) {
      mark_whole(Id{place - 1});
    }
  }
  return Id{place - 1};
}

void FeedBooks::set_round_lot(Id book, std::uint32_t lot, bool is_of_symbol) {
  feeds::BookKeeper& keeper = keeper_of(this);
  auto& listing = keeper.at(book);
  if (lot == 0 || std::exchange(keeper.own_lots_[static_cast<std::size_t>(book)], lot) == lot) {
    return;
  }
  listing.lot = 0;
  listing.has_news = true;
  if (keeper.schema_->lots != nullptr && listing.has_symbol && is_of_symbol) {
    keeper.schema_->lots->learn(keeper.schema_->names->instrument(listing.instrument).symbol, lot);
  }
}

void FeedBooks::leave_out_of_nbbo(Id book) noexcept {
  keeper_of(this).at(book).is_of_a_venue = false;
}

void FeedBooks::add(Id book, std::uint64_t order, const RestingOrder& terms) {
  feeds::BookKeeper& keeper = keeper_of(this);
  if (!keeper.at(book).is_wanted) {
    return;
  }
  if (const std::optional<RestingOrder> old =
          keeper.orders_.put(keeper.key_of(book, order), terms)) {
    add_to_level(book, old->side, old->price, -std::int64_t{old->size});
  }
  add_to_level(book, terms.side, terms.price, terms.size);
}

void FeedBooks::modify(Id book, std::uint64_t order, std::int64_t price, std::uint32_t size,
                       Side side) {
  feeds::BookKeeper& keeper = keeper_of(this);
  const RestingOrder* const old = keeper.orders_.find(keeper.key_of(book, order));
  if (old == nullptr && side == Side::unknown) [[unlikely]] {
    remove(book, order);
  } else {
    add(book, order, {price, size, side != Side::unknown ? side : old->side});
  }
}

void FeedBooks::replace(Id book, std::uint64_t order, std::uint64_t new_order, std::int64_t price,
                        std::uint32_t size) {
  feeds::BookKeeper& keeper = keeper_of(this);
  const RestingOrder* const old = keeper.orders_.find(keeper.key_of(book, order));
  const Side side = old != nullptr ? old->side : Side::unknown;
  remove(book, order);
  if (side != Side::unknown) [[likely]] {
    add(book, new_order, {price, size, side});
  }
}

void FeedBooks::reduce(Id book, std::uint64_t order, std::uint32_t size) {
  feeds::BookKeeper& keeper = keeper_of(this);
  RestingOrder* const resting = keeper.orders_.find(keeper.key_of(book, order));
  if (resting != nullptr && size < resting->size) {
    resting->size -= size;
    add_to_level(book, resting->side, resting->price, -std::int64_t{size});
    return;
  }
  if (resting != nullptr && size > resting->size) [[unlikely]] {
    keeper.count_fault(book, keeper.oversized_);
  }
  remove(book, order);
}

void FeedBooks::remove(Id book, std::uint64_t order) {
  feeds::BookKeeper& keeper = keeper_of(this);
  if (const std::optional<RestingOrder> old = keeper.orders_.take(keeper.key_of(book, order)))
      [[likely]] {
    add_to_level(book, old->side, old->price, -std::int64_t{old->size});
  } else {
    keeper.count_fault(book, keeper.unknown_orders_);
  }
}

bool FeedBooks::add_to_level(Id book, Side side, std::int64_t price, std::int64_t size) {
  feeds::BookKeeper& keeper = keeper_of(this);
  auto& listing = keeper.at(book);
  if (side == Side::unknown) [[unlikely]] {
    keeper.count_fault(book, keeper.unknown_orders_);
  } else if (listing.is_wanted) {
    keeper.note_change(book, side, price, listing.book.add(side, price, size));
  }
  return listing.has_news;
}

void FeedBooks::set_level(Id book, Side side, std::int64_t price, std::int64_t size) {
  feeds::BookKeeper& keeper = keeper_of(this);
  if (auto& listing = keeper.at(book); listing.is_wanted) {
    keeper.note_change(book, side, price, listing.book.set(side, price, size));
  }
}

void FeedBooks::set_side(Id book, Side side, std::span<const PriceLevel> levels) {
  const Book& own = keeper_of(this).at(book).book;
  for (std::size_t place = own.levels(side).size(); place-- > 0;) {
    const std::int64_t price = own.levels(side)[place].price;
    if (std::ranges::none_of(levels, [price](const PriceLevel& one) {
          return one.price == price && !one.is_empty();
        })) {
      set_level(book, side, price, 0);
    }
  }
  for (const PriceLevel& level : levels) {
    if (!level.is_empty()) {
      set_level(book, side, level.price, level.size);
    }
  }
}

void FeedBooks::set_quote(Id book, const std::optional<Quoted>& bid,
                          const std::optional<Quoted>& ask) {
  auto& listing = keeper_of(this).at(book);
  if (bid && ask) {
    mark_whole(book);
  }
  const auto set = [&](Side side, const std::optional<Quoted>& quoted) {
    if (quoted) {
      listing.book.clear(side);
      listing.book.set(side, quoted->level.price, quoted->level.size);
    }
  };
  set(Side::buy, bid);
  set(Side::sell, ask);
  listing.is_quoted = true;
  set_eligible(book, bid ? bid->is_eligible : listing.is_bid_eligible,
               ask ? ask->is_eligible : listing.is_ask_eligible);
}

void FeedBooks::set_eligible(Id book, bool bid, bool ask) noexcept {
  auto& listing = keeper_of(this).at(book);
  listing.is_bid_eligible = bid;
  listing.is_ask_eligible = ask;
  listing.has_news = true;
}

void FeedBooks::start_day(bool saw_opening) {
  feeds::BookKeeper& keeper = keeper_of(this);
  keeper.start_again();
  if (!saw_opening) {
    keeper.lose_track();
  }
}

void FeedBooks::clear(Id book) {
  feeds::BookKeeper& keeper = keeper_of(this);
  for (const Side side : {Side::buy, Side::sell}) {
    keeper.at(book).is_quoted ? keeper.at(book).book.clear(side) : keeper.empty(book, side);
  }
  keeper.forget_orders_of(book);
  keeper.at(book).has_news = true;
  mark_whole(book);
}

void FeedBooks::mark_whole(Id book) {
  feeds::BookKeeper& keeper = keeper_of(this);
  auto& listing = keeper.at(book);
  listing.has_news |= listing.is_stale;
  listing.is_stale = listing.is_doubted = false;
  if (!listing.is_in_whole) {
    keeper.whole_.push_back(book);
    listing.is_in_whole = true;
  }
}

void FeedBooks::mark_stale(Id book) noexcept {
  feeds::BookKeeper& keeper = keeper_of(this);
  keeper.count_fault(book, keeper.oversized_);
}

void FeedBooks::set_halted(Id book, Halt halt, bool is_halted) noexcept {
  auto& listing = keeper_of(this).at(book);
  const auto bit = static_cast<unsigned>(halt);
  const auto halts =
      static_cast<std::uint8_t>(is_halted ? listing.halts | bit : listing.halts & ~bit);
  listing.has_news |= halts != listing.halts;
  listing.halts = halts & 7U;
}

bool FeedBooks::has_news(Id book) const noexcept {
  return keeper_of(this).listings_[static_cast<std::size_t>(book)].has_news;
}

void FeedBooks::complete(Id book, const EventTime& time) {
  if (feeds::BookKeeper& keeper = keeper_of(this); keeper.at(book).has_news) {
    keeper.give_event(book, time);
  }
}

// Where a book's levels are is known only once the book itself has come.
void FeedBooks::prefetch(Id book) noexcept {
  feeds::BookKeeper& keeper = keeper_of(this);
  if (static_cast<std::size_t>(book) < keeper.listings_.size()) {
    detail::prefetch_ahead_to_write(&keeper.at(book), 0);
    detail::prefetch_ahead_to_write(&keeper.at(book).lot_quote, 0);
    const Book& earlier =
        keeper.at(std::exchange(keeper.fetched_[keeper.fetches_++ % keeper.fetched_.size()], book))
            .book;
    earlier.prefetch(Side::buy);
    earlier.prefetch(Side::sell);
  }
}

void FeedBooks::prefetch_order(Id book, std::uint64_t order) const noexcept {
  const feeds::BookKeeper& keeper = keeper_of(this);
  keeper.orders_.prefetch(keeper.key_of(book, order));
}

}  // namespace tapeline
