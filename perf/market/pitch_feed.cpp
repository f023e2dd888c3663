// Cboe's four exchanges: PITCH, on two units that take the listings in turn.

#include <array>
#include <limits>
#include <string_view>
#include <unordered_map>

#include "perf/market/bytes.hpp"
#include "perf/market/equity_feed.hpp"

namespace tapeline::market {
namespace {

class PitchFeed final : public EquityFeed {
 public:
  PitchFeed(std::span<const Listing> listings, const Clock& clock, Stream& first, Stream& other)
      : listings_(listings),
        clock_(&clock),
        venue_(first.channel().venue),
        units_{Unit{&first}, Unit{&other}} {}

  [[nodiscard]] bool holds_auctions() const noexcept override { return venue_ == Venue::bzx; }
  [[nodiscard]] bool keeps_references() const noexcept override { return true; }

  void announce(Phase phase) override {
    for (std::uint32_t unit = 0; unit < units_.size() && phase != Phase::open; ++unit) {
      send(unit, begin(phase == Phase::start ? unit_clear : end_of_session, unit));
    }
    for (std::uint32_t listing = 0; listing < listings_.size() && phase == Phase::start;
         ++listing) {
      send(listing, begin(trading_status, listing).text(symbol(listing), 8).text("T0  "));
    }
  }

  bool add(const Order& order) override {
    const bool attributed = order.reference % 32 == 0;
    LittleEndian message = with_symbol(add_forms, order, /*is_expanded=*/attributed);
    const bool arrives = send(order.listing, message.u8(1).text(attributed ? "TAPE " : ""));
    if (arrives && unit_of(order.listing).stream->can_lose_messages()) {
      priced_by_[order.reference] = unit_of(order.listing).stream->messages();
    }
    change_level(order, order.shares);
    return arrives;
  }

  bool replace(const Order& old, const Order& order) override {
    const bool is_short = fits_short_form(order);
    LittleEndian message = begin(is_short ? modify_short : modify_long, order.listing);
    message.u64(order.reference);
    is_short ? message.u16(order.shares).u16(order.price / cent)
             : message.u32(order.shares).u64(order.price);
    const bool arrives = send(order.listing, message.u8(1));
    if (const auto known = priced_by_.find(order.reference); known != priced_by_.end()) {
      known->second = unit_of(order.listing).stream->messages();
    }
    change_level(old, -std::int64_t{old.shares});
    change_level(order, order.shares);
    return arrives;
  }

  void cancel_part(const Order& order, std::uint32_t shares) override {
    const bool is_short = shares < 1'000;  // Cboe may send the long form for any number.
    LittleEndian message = begin(is_short ? reduce_short : reduce_long, order.listing);
    message.u64(order.reference);
    send(order.listing, is_short ? message.u16(shares) : message.u32(shares));
    change_level(order, -std::int64_t{shares});
  }

  void remove(const Order& order) override {
    send(order.listing, begin(delete_order, order.listing).u64(order.reference));
    change_level(order, -std::int64_t{order.shares});
    priced_by_.erase(order.reference);
  }

  ReportedFill execute(const Order& order, const Fill& fill) override {
    const std::uint64_t id = next_execution(fill.printable ? 0 : auction_digit);
    const bool states_price = fill.price != order.price;
    LittleEndian message = begin(states_price ? executed_at_price : executed, order.listing);
    message.u64(order.reference).u32(fill.shares);
    states_price ? message.u32(order.shares - fill.shares).u64(id).u64(fill.price)
                 : message.u64(id);
    const bool arrives = send(order.listing, message);
    change_level(order, -std::int64_t{fill.shares});

    // A message that was lost may have changed the price of any order.
    const auto known = priced_by_.find(order.reference);
    const Stream& stream = *unit_of(order.listing).stream;
    const bool is_known = !stream.can_lose_messages() || known != priced_by_.end();
    const bool has_price = states_price || !stream.can_lose_messages() ||
                           (is_known && stream.is_whole_from(known->second));
    print(fill, {.side = fill.printable ? aggressor_against(order) : "", .id = id},
          {.symbol = !is_known, .price = !has_price, .side = !is_known});
    if (fill.shares == order.shares) {
      priced_by_.erase(order.reference);
    }
    return {fill, id, arrives, has_price, is_known};
  }

  ReportedFill execute_hidden(const Fill& fill) override {
    // The rest of some orders is filled by another venue, which prints that itself.
    if (fill.printable && executions_ % 8 == 0) {
      send_trade(fill, next_execution(routed_digit));
    }
    const std::uint64_t id = next_execution(fill.printable ? 0 : auction_digit);
    const bool arrives = send_trade(fill, id);
    print(fill, {.id = id});
    return {fill, id, arrives};
  }

  // It only totals the fills, which have printed themselves.
  void cross(const Fill& total, Auction auction) override {
    LittleEndian message = begin(auction_summary, total.listing);
    message.text(symbol(total.listing), 8).u8(auction == Auction::opening ? 'O' : 'C');
    send(total.listing, message.u64(total.price).u32(total.shares));
  }

  void bust(const ReportedFill& report) override {
    send(report.fill.listing, begin(trade_break, report.fill.listing).u64(report.trade_id));
    Unknowns unknowns = report.unknowns_of_cancel();
    unknowns.symbol = !report.arrived || !report.symbol_known;
    print(report.fill, report.cancel(), unknowns);
  }

 private:
  struct Type {
    std::uint8_t code;
    std::uint8_t size;
  };
  struct Forms {
    Type brief;
    Type full;
    Type expanded;
  };
  static constexpr Forms add_forms{{0x22, 26}, {0x21, 34}, {0x2f, 41}};
  static constexpr Forms trade_forms{{0x2b, 33}, {0x2a, 41}, {0x30, 43}};
  static constexpr Type executed{0x23, 26};
  static constexpr Type executed_at_price{0x24, 38};
  static constexpr Type reduce_long{0x25, 18};
  static constexpr Type reduce_short{0x26, 16};
  static constexpr Type modify_long{0x27, 27};
  static constexpr Type modify_short{0x28, 19};
  static constexpr Type delete_order{0x29, 14};
  static constexpr Type trade_break{0x2c, 14};
  static constexpr Type end_of_session{0x2d, 6};
  static constexpr Type trading_status{0x31, 18};
  static constexpr Type auction_summary{0x96, 27};
  static constexpr Type unit_clear{0x97, 6};

  /// The first of an execution id's nine digits in base 36.
  static constexpr std::uint64_t auction_digit = 12;
  static constexpr std::uint64_t routed_digit = 27;

  struct Unit {
    Stream* stream;
    std::int64_t second = 0;
    std::uint64_t time_message = 0;  ///< The number of the one that gave `second`.
  };

  static bool fits_short_form(const Order& order) noexcept {
    constexpr std::uint32_t most = std::numeric_limits<std::uint16_t>::max();
    return order.shares <= most && order.price % cent == 0 && order.price / cent <= most;
  }

  Unit& unit_of(std::uint32_t listing) noexcept { return units_[listing % 2]; }
  [[nodiscard]] std::string_view symbol(std::uint32_t listing) const noexcept {
    return listings_[listing].symbol;
  }
  std::uint64_t next_execution(std::uint64_t first_digit) noexcept {
    return first_digit * 2'821'109'907'456 + 146'000'000'000 + ++executions_;
  }

  /// Starts a message, after sending the second if that is new. BZX and EDGX add its Unix time.
  LittleEndian begin(Type type, std::uint32_t listing) {
    Unit& unit = unit_of(listing);
    if (unit.second != clock_->now / second) {
      unit.second = clock_->now / second;
      const bool is_dated = venue_ == Venue::bzx || venue_ == Venue::edgx;
      LittleEndian time;
      time.u8(is_dated ? 10 : 6).u8(0x20).u32(clock_->time_of_day() / second);
      send(listing, is_dated ? time.u32(unit.second) : time);
      unit.time_message = unit.stream->messages();
    }
    return LittleEndian().u8(type.size).u8(type.code).u32(clock_->now % second);
  }

  /// What an add and a trade have in common.
  LittleEndian with_symbol(const Forms& forms, const Order& order, bool is_expanded) {
    const std::string_view name = symbol(order.listing);
    if (!is_expanded && fits_short_form(order)) {
      LittleEndian message = begin(forms.brief, order.listing);
      message.u64(order.reference).u8(order.side).u16(order.shares);
      return message.text(name, 6).u16(order.price / cent);
    }
    LittleEndian message = begin(is_expanded ? forms.expanded : forms.full, order.listing);
    message.u64(order.reference).u8(order.side).u32(order.shares);
    return message.text(name, is_expanded ? 8 : 6).u64(order.price);
  }

  bool send_trade(const Fill& fill, std::uint64_t id) {
    const Order disguised{~id, fill.price, fill.shares, fill.listing};
    return send(fill.listing, with_symbol(trade_forms, disguised, id % 16 == 0).u64(id));
  }

  bool send(std::uint32_t listing, const LittleEndian& message) {
    return unit_of(listing).stream->send(message.view());
  }

  void change_level(const Order& order, std::int64_t shares) {
    unit_of(order.listing).stream->change(level_change(listings_[order.listing], order, shares));
  }

  void print(const Fill& fill, Print trade, Unknowns unknowns = {}) {
    const Unit& unit = unit_of(fill.listing);
    trade.venue = mic_of(venue_);
    trade.symbol = symbol(fill.listing);
    trade.price = fill.price;
    trade.size = fill.shares;
    if (!fill.printable) {
      trade.kind = "cross";
    }
    unknowns.second = !unit.stream->is_whole_from(unit.time_message);
    unit.stream->print(trade, unknowns);
  }

  std::span<const Listing> listings_;
  const Clock* clock_;
  Venue venue_;
  std::array<Unit, 2> units_;
  /// Under lasting loss: for each order whose add arrived, the last message that gave its price.
  std::unordered_map<std::uint64_t, std::uint64_t> priced_by_;
  std::uint64_t executions_ = 0;
};

}  // namespace

std::unique_ptr<EquityFeed> make_pitch_feed(std::span<const Listing> listings, const Clock& clock,
                                            Stream& first, Stream& other) {
  return std::make_unique<PitchFeed>(listings, clock, first, other);
}

}  // namespace tapeline::market
