// IEX: DEEP, which gives the total at each price, and no orders.

#include <array>
#include <string_view>
#include <unordered_map>

#include "perf/market/bytes.hpp"
#include "perf/market/equity_feed.hpp"

namespace tapeline::market {
namespace {

class DeepFeed final : public EquityFeed {
 public:
  DeepFeed(std::span<const Listing> listings, const Clock& clock, Stream& stream)
      : listings_(listings), clock_(&clock), stream_(&stream) {}

  void announce(Phase phase) override {
    switch (phase) {
      case Phase::start:
        system_events("O");
        directory();
        system_events("S");
        break;
      case Phase::open:
        system_events("R");
        break;
      case Phase::close:
        system_events("MEC");
        break;
    }
  }

  bool add(const Order& order) override { return change_level(order, order.shares); }

  // The two levels are one event, which the second completes.
  bool replace(const Order& old, const Order& order) override {
    const std::int64_t taken = -std::int64_t{old.shares};
    send_level(old, taken, /*completes=*/false);
    const bool arrives = change_level(order, order.shares);
    stream_->change(level_change(listings_[old.listing], old, taken));
    return arrives;
  }

  void cancel_part(const Order& order, std::uint32_t shares) override {
    change_level(order, -std::int64_t{shares});
  }
  void remove(const Order& order) override { cancel_part(order, order.shares); }

  ReportedFill execute(const Order& order, const Fill& fill) override {
    const ReportedFill report = execute_hidden(fill);
    cancel_part(order, fill.shares);
    return report;
  }

  ReportedFill execute_hidden(const Fill& fill) override {
    if (fill.printable) {
      const bool is_odd_lot = fill.shares < listings_[fill.listing].round_lot;
      const bool is_early = clock_->now < clock_->opening_bell();
      send_trade("trade", fill, ++trade_id_, (is_early ? early : 0) | (is_odd_lot ? odd_lot : 0));
    }
    return {fill, trade_id_};
  }

  void cross(const Fill& total, Auction /*auction*/) override {
    if (total.shares != 0) {
      send_trade("cross", total, ++trade_id_, single_price);
    }
  }

  void bust(const ReportedFill& report) override {
    send_trade("cancel", report.fill, report.trade_id, 0);
  }

 private:
  static constexpr unsigned early = 0x40;
  static constexpr unsigned odd_lot = 0x20;
  static constexpr unsigned single_price = 0x08;

  [[nodiscard]] LittleEndian begin(char type, unsigned flags, std::uint32_t listing) const {
    return LittleEndian().u8(type).u8(flags).u64(clock_->now).text(listings_[listing].symbol, 8);
  }

  void system_events(std::string_view codes) {
    for (const char code : codes) {
      stream_->send(LittleEndian().u8('S').u8(code).u64(clock_->now).view());
    }
  }

  void directory() {
    for (std::uint32_t index = 0; const Listing& listing : listings_) {
      stream_->send(
          begin('D', 0, index).u32(listing.round_lot).u64(listing.last_close).u8(1).view());
      stream_->send(begin('H', 'T', index++).text("", 4).view());
    }
  }

  bool send_level(const Order& order, std::int64_t shares, bool completes) {
    const bool is_bid = order.side == 'B';
    const std::uint64_t key = ((order.listing * 2ULL + (is_bid ? 1 : 0)) << 32U) | order.price;
    const std::int64_t total = levels_[key] += shares;
    if (total == 0) {
      levels_.erase(key);
    }
    LittleEndian message = begin(is_bid ? '8' : '5', completes ? 1 : 0, order.listing);
    return stream_->send(message.u32(total).u64(order.price).view());
  }

  bool change_level(const Order& order, std::int64_t shares) {
    const bool arrives = send_level(order, shares, /*completes=*/true);
    stream_->change(level_change(listings_[order.listing], order, shares));
    return arrives;
  }

  void send_trade(std::string_view kind, const Fill& fill, std::uint64_t id, unsigned flags) {
    static constexpr std::array<std::string_view, 4> letters{"", "I", "T", "TI"};
    LittleEndian message = begin(kind == "cancel" ? 'B' : 'T', flags, fill.listing);
    stream_->send(message.u32(fill.shares).u64(fill.price).u64(id).view());
    stream_->print({.venue = "IEXG",
                    .symbol = listings_[fill.listing].symbol,
                    .price = fill.price,
                    .size = fill.shares,
                    .kind = kind,
                    .id = id,
                    .conditions = flags == single_price ? "X" : letters[flags / odd_lot]},
                   {});
  }

  std::span<const Listing> listings_;
  const Clock* clock_;
  Stream* stream_;
  std::unordered_map<std::uint64_t, std::int64_t> levels_;  ///< By listing, side and price.
  std::uint64_t trade_id_ = 70'000;
};

}  // namespace

std::unique_ptr<EquityFeed> make_deep_feed(std::span<const Listing> listings, const Clock& clock,
                                           Stream& stream) {
  return std::make_unique<DeepFeed>(listings, clock, stream);
}

}  // namespace tapeline::market
