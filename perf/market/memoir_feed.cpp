// MEMX: MEMOIR Depth, which has neither auctions nor a message that replaces an order.

#include <string_view>
#include <vector>

#include "perf/market/bytes.hpp"
#include "perf/market/equity_feed.hpp"

namespace tapeline::market {
namespace {

class MemoirFeed final : public EquityFeed {
 public:
  MemoirFeed(std::span<const Listing> listings, const Clock& clock, Stream& stream)
      : listings_(listings), clock_(&clock), stream_(&stream), named_(listings.size()) {}

  [[nodiscard]] bool holds_auctions() const noexcept override { return false; }

  void announce(Phase phase) override {
    if (phase == Phase::start) {
      directory();
    }
    constexpr std::string_view sessions = "124";  // In the order of Phase.
    send(header(session_status).u8(sessions[static_cast<std::size_t>(phase)]));
  }

  bool add(const Order& order) override {
    BigEndian message = begin(order_added, order.listing);
    message.u64(order.reference).u8(order.side).u32(order.shares).u64(millionths(order.price));
    const bool arrives = send(message);
    change_level(order, order.shares);
    return arrives;
  }

  bool replace(const Order& old, const Order& order) override {
    remove(old);
    return add(order);
  }

  void cancel_part(const Order& order, std::uint32_t shares) override {
    send(begin(order_reduced, order.listing).u64(order.reference).u32(shares));
    change_level(order, -std::int64_t{shares});
  }

  void remove(const Order& order) override {
    send(begin(order_deleted, order.listing).u64(order.reference));
    change_level(order, -std::int64_t{order.shares});
  }

  ReportedFill execute(const Order& order, const Fill& fill) override {
    BigEndian message = begin(order_executed, order.listing);
    send(with_terms(message.u64(order.reference).u64(++trade_id_), fill));
    change_level(order, -std::int64_t{fill.shares});
    // Every order has an add of its own, so it is known if its price is.
    print(fill, {.side = aggressor_against(order), .id = trade_id_}, {.side = !order.price_known});
    return {fill, trade_id_};
  }

  ReportedFill execute_hidden(const Fill& fill) override {
    send(with_terms(begin(hidden_execution, fill.listing).u64(++trade_id_), fill));
    print(fill, {.id = trade_id_});
    return {fill, trade_id_};
  }

  void cross(const Fill& /*total*/, Auction /*auction*/) override {}

  // Every other one is only corrected.
  void bust(const ReportedFill& report) override {
    const bool corrects = report.trade_id % 2 == 0;
    const Fill corrected{report.fill.listing, report.fill.price, report.fill.shares + 1};
    BigEndian message = begin(corrects ? corrected_trade : broken_trade, report.fill.listing);
    with_terms(message.u64(report.trade_id), report.fill);
    send(corrects ? with_terms(message, corrected) : message);
    Print cancel = report.cancel();
    cancel.is_corrected = corrects;
    print(report.fill, cancel);
    if (corrects) {
      print(corrected, {.id = report.trade_id});
    }
  }

 private:
  struct Template {
    std::uint8_t number;
    std::uint8_t size;
  };
  static constexpr Template directory_entry{1, 42};
  static constexpr Template trading_status{3, 18};
  static constexpr Template session_status{5, 15};
  static constexpr Template order_added{10, 37};
  static constexpr Template order_deleted{11, 24};
  static constexpr Template order_reduced{12, 28};
  static constexpr Template order_executed{13, 44};
  static constexpr Template hidden_execution{14, 36};
  static constexpr Template broken_trade{15, 36};
  static constexpr Template corrected_trade{16, 48};

  static std::uint32_t security_id(std::uint32_t listing) noexcept { return listing + 1; }

  static BigEndian& with_terms(BigEndian& message, const Fill& fill) noexcept {
    return message.u32(fill.shares).u64(millionths(fill.price));
  }

  [[nodiscard]] BigEndian header(Template type) const noexcept {
    constexpr int depth_schema = 2;
    constexpr int version = 0x0103;
    BigEndian message;
    return message.u16(type.size - 6)
        .u8(type.number)
        .u8(depth_schema)
        .u16(version)
        .u64(clock_->now);
  }
  [[nodiscard]] BigEndian begin(Template type, std::uint32_t listing) const noexcept {
    return header(type).u16(security_id(listing));
  }

  void directory() {
    for (std::uint32_t index = 0; index < listings_.size(); ++index) {
      const Listing& listing = listings_[index];
      const std::string_view symbol = listing.nyse_symbol;
      const std::string_view root = symbol.substr(0, symbol.find(' '));
      const std::string_view suffix = root == symbol ? "" : symbol.substr(root.size() + 1);
      BigEndian message = begin(directory_entry, index);
      message.text(root, 6, '\0').text(suffix, 6, '\0').u32(listing.round_lot).zeros(2);
      named_[index] = send(message.u64(millionths(listing.tick())));
      send(begin(trading_status, index).text("TX"));
    }
  }

  bool send(const BigEndian& message) { return stream_->send(message.view()); }

  void change_level(const Order& order, std::int64_t shares) {
    stream_->change(level_change(listings_[order.listing], order, shares));
  }

  void print(const Fill& fill, Print trade, Unknowns unknowns = {}) {
    trade.venue = "MEMX";
    trade.symbol = listings_[fill.listing].symbol;
    trade.price = fill.price;
    trade.size = fill.shares;
    unknowns.symbol = !named_[fill.listing];
    unknowns.index = security_id(fill.listing);
    stream_->print(trade, unknowns);
  }

  std::span<const Listing> listings_;
  const Clock* clock_;
  Stream* stream_;
  std::vector<bool> named_;  ///< Whether the receiver knows each listing's symbol.
  std::uint64_t trade_id_ = 0x1400'0000'0000'0000;  ///< As real ones, it is too large for a double.
};

}  // namespace

std::unique_ptr<EquityFeed> make_memoir_feed(std::span<const Listing> listings, const Clock& clock,
                                             Stream& stream) {
  return std::make_unique<MemoirFeed>(listings, clock, stream);
}

}  // namespace tapeline::market
