// Nasdaq's three exchanges: PSX in ITCH 5.0, Nasdaq in ITCH 5.2, and Texas in TotalView Plus.

#include <array>
#include <string_view>
#include <vector>

#include "perf/market/bytes.hpp"
#include "perf/market/equity_feed.hpp"

namespace tapeline::market {
namespace {

class ItchFeed final : public EquityFeed {
 public:
  ItchFeed(std::span<const Listing> listings, const Clock& clock, Stream& stream,
           OutputFile* day_file)
      : listings_(listings),
        clock_(&clock),
        stream_(&stream),
        venue_(stream.channel().venue),
        day_file_(day_file),
        named_(listings.size()) {}

  void announce(Phase phase) override {
    switch (phase) {
      case Phase::start:
        system_events("O");
        directory();
        system_events("S");
        break;
      case Phase::open:
        system_events("Q");
        break;
      case Phase::close:
        system_events("MEC");
        break;
    }
  }

  bool add(const Order& order) override {
    const bool attributed = order.reference % 32 == 0;
    BigEndian message = begin(attributed ? 'F' : 'A', locate(order.listing));
    message.u64(order.reference).u8(order.side).u32(order.shares);
    message.text(symbol(order.listing), 8).u32(order.price).text(attributed ? "TAPE" : "");
    const bool arrives =
        send_naming(order.listing, attributed ? with_order_life(message) : message);
    enter(order);
    return arrives;
  }

  bool replace(const Order& old, const Order& order) override {
    BigEndian message = begin('U', locate(order.listing));
    message.u64(old.reference).u64(order.reference).u32(order.shares).u32(order.price);
    const bool arrives = send(with_order_life(message));
    take(old, old.shares);
    enter(order);
    return arrives;
  }

  void cancel_part(const Order& order, std::uint32_t shares) override {
    send(begin('X', locate(order.listing)).u64(order.reference).u32(shares));
    take(order, shares);
  }

  void remove(const Order& order) override {
    send(begin('D', locate(order.listing)).u64(order.reference));
    take(order, order.shares);
  }

  ReportedFill execute(const Order& order, const Fill& fill) override {
    const bool states_price = fill.price != order.price || !fill.printable;
    BigEndian message = begin(states_price ? 'C' : 'E', locate(order.listing));
    message.u64(order.reference).u32(fill.shares).u64(++match_);
    if (states_price) {
      message.u8(fill.printable ? 'Y' : 'N').u32(fill.price);
    }
    const bool arrives = send(message);
    take(order, fill.shares);
    if (fill.printable) {
      print(fill.listing,
            {.price = fill.price,
             .size = fill.shares,
             .side = aggressor_against(order),
             .id = match_},
            {.price = !order.price_known && !states_price, .side = !order.side_known});
    }
    return {fill, match_, arrives, order.price_known || states_price};
  }

  ReportedFill execute_hidden(const Fill& fill) override {
    // ITCH has no message for a hidden order's part in an auction.
    bool arrives = false;
    if (fill.printable) {
      BigEndian message = begin('P', locate(fill.listing));
      message.u64(0).u8('B').u32(fill.shares).text(symbol(fill.listing), 8);
      arrives = send_naming(fill.listing, message.u32(fill.price).u64(++match_));
      print(fill.listing, {.price = fill.price, .size = fill.shares, .id = match_});
    }
    return {fill, match_, arrives};
  }

  void cross(const Fill& total, Auction auction) override {
    const std::string_view type = auction == Auction::opening ? "O" : "C";
    BigEndian message = begin('Q', locate(total.listing));
    message.u64(total.shares).text(symbol(total.listing), 8);
    message.u32(total.shares == 0 ? 0 : total.price).u64(++match_).text(type);
    send_naming(total.listing, message);
    if (total.shares != 0) {
      print(total.listing, {.price = total.price,
                            .size = total.shares,
                            .kind = "cross",
                            .id = match_,
                            .conditions = type});
    }
  }

  void bust(const ReportedFill& report) override {
    send(begin('B', locate(report.fill.listing)).u64(report.trade_id));
    print(report.fill.listing, report.cancel(), report.unknowns_of_cancel());
  }

 private:
  static std::uint32_t locate(std::uint32_t listing) noexcept { return listing + 1; }

  [[nodiscard]] std::string_view symbol(std::uint32_t listing) const noexcept {
    return listings_[listing].symbol;
  }

  [[nodiscard]] BigEndian begin(char type, std::uint32_t stock_locate) const noexcept {
    constexpr int day_session = 2;
    constexpr int texas_market = 3;
    BigEndian message;
    if (venue_ == Venue::texas) {
      return message.u8(texas_market).u8(type).u16(stock_locate).u64(clock_->now);
    }
    if (venue_ == Venue::nasdaq) {
      message.u8(day_session);
    }
    return message.u8(type).u16(stock_locate).u16(0).u48(clock_->time_of_day());
  }

  /// ITCH 5.2 ends some messages by saying whether an order has an extended life.
  [[nodiscard]] BigEndian& with_order_life(BigEndian& message) const noexcept {
    return venue_ == Venue::nasdaq ? message.u8('N') : message;
  }

  void system_events(std::string_view codes) {
    for (const char code : codes) {
      send(begin('S', 0).u8(code));
    }
  }

  void directory() {
    for (std::uint32_t listing = 0; listing < listings_.size(); ++listing) {
      BigEndian message = begin('R', locate(listing));
      message.text(symbol(listing), 8).text("N ");        // NYSE lists it.
      message.u32(listings_[listing].round_lot).u8('N');  // Odd lots are taken too.
      message.u8(listings_[listing].preferred ? 'P' : 'C').text("Z PN 1N").u32(0).u8('N');
      send_naming(listing, with_order_life(message));
    }
  }

  bool send(const BigEndian& message) {
    const std::string_view bytes = message.view();
    if (day_file_) {
      const std::array length{'\0', static_cast<char>(bytes.size())};
      day_file_->write({length.data(), length.size()});
      day_file_->write(bytes);
    }
    return stream_->send(bytes);
  }

  /// For a message that has both the locate and the symbol.
  bool send_naming(std::uint32_t listing, const BigEndian& message) {
    const bool arrives = send(message);
    if (arrives) {
      named_[listing] = true;
    }
    return arrives;
  }

  void enter(const Order& order) { change_level(order, order.shares); }
  void take(const Order& order, std::int64_t shares) { change_level(order, -shares); }
  void change_level(const Order& order, std::int64_t shares) {
    stream_->change(level_change(listings_[order.listing], order, shares));
  }

  void print(std::uint32_t listing, Print trade, Unknowns unknowns = {}) {
    trade.venue = mic_of(venue_);
    trade.symbol = symbol(listing);
    unknowns.symbol = !named_[listing];
    unknowns.index = locate(listing);
    stream_->print(trade, unknowns);
  }

  std::span<const Listing> listings_;
  const Clock* clock_;
  Stream* stream_;
  Venue venue_;
  OutputFile* day_file_;
  std::vector<bool> named_;  ///< Whether the receiver knows each listing's symbol.
  std::uint64_t match_ = 500'000;
};

}  // namespace

std::unique_ptr<EquityFeed> make_itch_feed(std::span<const Listing> listings, const Clock& clock,
                                           Stream& stream, OutputFile* day_file) {
  return std::make_unique<ItchFeed>(listings, clock, stream, day_file);
}

}  // namespace tapeline::market
