#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "perf/market/clock.hpp"
#include "perf/market/exchange.hpp"
#include "perf/market/level_change.hpp"
#include "perf/market/listings.hpp"
#include "perf/market/order.hpp"
#include "perf/market/output.hpp"
#include "perf/market/stream.hpp"

namespace tapeline::market {

struct Fill {
  std::uint32_t listing = 0;
  Price price = 0;
  std::uint32_t shares = 0;
  bool printable = true;  ///< False in an auction, whose cross counts the shares.
};

/// A fill as it was reported, and what a receiver learnt of it.
struct ReportedFill {
  Fill fill;
  std::uint64_t trade_id = 0;
  bool arrived = false;
  bool price_known = true;
  bool symbol_known = true;

  /// The row of the tape that takes it back, and what a receiver cannot know of that.
  [[nodiscard]] Print cancel() const noexcept {
    return {.price = fill.price, .size = fill.shares, .kind = "cancel", .id = trade_id};
  }
  [[nodiscard]] Unknowns unknowns_of_cancel() const noexcept {
    return {.price = !arrived || !price_known, .size = !arrived};
  }
};

/// What it does to the book when `shares` of an order join it, or leave it if they are negative.
[[nodiscard]] inline LevelChange level_change(const Listing& listing, const Order& order,
                                              std::int64_t shares) noexcept {
  return {listing.symbol, listing.round_lot, order.side, order.price, shares};
}

/// Puts an order book's events on the wire, and tells its streams which are trades and how each
/// changes the book.
class EquityFeed {
 public:
  EquityFeed() = default;
  EquityFeed(const EquityFeed&) = delete;
  EquityFeed& operator=(const EquityFeed&) = delete;
  virtual ~EquityFeed() = default;

  [[nodiscard]] virtual bool holds_auctions() const noexcept { return true; }
  /// Whether an order that is replaced goes on under its old reference.
  [[nodiscard]] virtual bool keeps_references() const noexcept { return false; }

  virtual void announce(Phase phase) = 0;
  /// These two return whether the message arrives.
  virtual bool add(const Order& order) = 0;
  virtual bool replace(const Order& old, const Order& order) = 0;
  /// `order` is as it was before.
  virtual void cancel_part(const Order& order, std::uint32_t shares) = 0;
  virtual void remove(const Order& order) = 0;
  virtual ReportedFill execute(const Order& order, const Fill& fill) = 0;
  virtual ReportedFill execute_hidden(const Fill& fill) = 0;
  virtual void cross(const Fill& total, Auction auction) = 0;
  virtual void bust(const ReportedFill& report) = 0;
};

/// The side that takes an order's shares, as the tape spells it.
[[nodiscard]] inline std::string_view aggressor_against(const Order& order) noexcept {
  return order.side == 'B' ? "S" : "B";
}

// What they are given must outlive them. Either file may be null.

[[nodiscard]] std::unique_ptr<EquityFeed> make_pillar_feed(std::span<const Listing> listings,
                                                           const Clock& clock, Stream& first,
                                                           Stream& other, OutputFile* symbol_file);
[[nodiscard]] std::unique_ptr<EquityFeed> make_itch_feed(std::span<const Listing> listings,
                                                         const Clock& clock, Stream& stream,
                                                         OutputFile* day_file);
[[nodiscard]] std::unique_ptr<EquityFeed> make_deep_feed(std::span<const Listing> listings,
                                                         const Clock& clock, Stream& stream);
[[nodiscard]] std::unique_ptr<EquityFeed> make_pitch_feed(std::span<const Listing> listings,
                                                          const Clock& clock, Stream& first,
                                                          Stream& other);
[[nodiscard]] std::unique_ptr<EquityFeed> make_memoir_feed(std::span<const Listing> listings,
                                                           const Clock& clock, Stream& stream);

}  // namespace tapeline::market
