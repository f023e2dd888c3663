// NYSE: the Pillar Integrated feed, on two channels that take the listings in turn.

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "perf/market/bytes.hpp"
#include "perf/market/equity_feed.hpp"

namespace tapeline::market {
namespace {

struct MessageType {
  std::uint16_t number;
  std::uint16_t size;
};
constexpr MessageType sequence_reset{1, 14};
constexpr MessageType time_reference{2, 16};
constexpr MessageType symbol_mapping{3, 44};
constexpr MessageType add_order{100, 39};
constexpr MessageType modify_order{101, 35};
constexpr MessageType delete_order{102, 25};
constexpr MessageType order_execution{103, 42};
constexpr MessageType replace_order{104, 42};
constexpr MessageType hidden_trade{110, 33};
constexpr MessageType cross_trade{111, 29};
constexpr MessageType trade_cancel{112, 20};
constexpr MessageType cross_correction{113, 24};

constexpr int nyse_integrated_product = 11;
constexpr int nyse_market = 1;

LittleEndian header(MessageType type) noexcept {
  LittleEndian message;
  message.u16(type.size).u16(type.number);
  return message;
}

std::uint32_t symbol_index(std::uint32_t listing) noexcept { return 1'000 + 3 * listing; }

int price_scale(const Listing& listing) noexcept {
  if (listing.last_close >= 100'000 * dollar) {
    return 3;
  }
  return listing.last_close >= 500 * dollar ? 4 : 6;
}

class PillarFeed final : public EquityFeed {
 public:
  PillarFeed(std::span<const Listing> listings, const Clock& clock, Stream& first, Stream& other,
             OutputFile* symbol_file)
      : listings_(listings),
        clock_(&clock),
        symbol_file_(symbol_file),
        partitions_{Partition{&first, 7}, Partition{&other, 12}},
        symbols_(listings.size()) {}

  void announce(Phase phase) override {
    if (phase == Phase::start) {
      start_day();
    } else {
      correct_crosses();
    }
  }

  bool add(const Order& order) override {
    LittleEndian message = begin(add_order, order.listing);
    message.u64(order.reference).u32(scaled(order.listing, order.price)).u32(order.shares);
    const bool arrives = send(order.listing, message.u8(order.side).text("", 5).zeros(1));
    enter(order);
    return arrives;
  }

  bool replace(const Order& old, const Order& order) override {
    LittleEndian message = begin(replace_order, order.listing);
    message.u64(old.reference).u64(order.reference).u32(scaled(order.listing, order.price));
    const bool arrives = send(order.listing, message.u32(order.shares).u8(order.side).zeros(1));
    take(old, old.shares);
    enter(order);
    return arrives;
  }

  void cancel_part(const Order& order, std::uint32_t shares) override {
    LittleEndian message = begin(modify_order, order.listing);
    message.u64(order.reference).u32(scaled(order.listing, order.price)).u32(order.shares - shares);
    send(order.listing, message.u8(0).u8(order.side).zeros(1));
    take(order, shares);
  }

  void remove(const Order& order) override {
    send(order.listing, begin(delete_order, order.listing).u64(order.reference).zeros(1));
    take(order, order.shares);
  }

  ReportedFill execute(const Order& order, const Fill& fill) override {
    const ReportedFill report =
        send_fill(begin(order_execution, fill.listing).u64(order.reference), fill, 1);
    take(order, fill.shares);
    return report;
  }

  ReportedFill execute_hidden(const Fill& fill) override {
    LittleEndian message = begin(hidden_trade, fill.listing);
    return send_fill(message, fill, 0);
  }

  void cross(const Fill& total, Auction auction) override {
    const std::string_view type = auction == Auction::opening ? "O" : "6";
    const std::uint32_t id = ++partition_of(total.listing).cross_id;
    LittleEndian message = begin(cross_trade, total.listing);
    message.u32(id).u32(scaled(total.listing, total.price)).u32(total.shares).text(type);
    send(total.listing, message);
    if (total.shares == 0) {
      return;
    }
    print(total.listing, {.price = total.price,
                          .size = total.shares,
                          .kind = "cross",
                          .id = id,
                          .conditions = type});
    if (total.listing % 15 == 0) {
      corrections_.push_back(
          {total.listing, id, total.shares + listings_[total.listing].round_lot});
    }
  }

  void bust(const ReportedFill& report) override {
    const std::uint32_t listing = report.fill.listing;
    send(listing, begin(trade_cancel, listing).u32(report.trade_id));
    print(listing, report.cancel(), report.unknowns_of_cancel());
  }

 private:
  /// A matching engine and its channel.
  struct Partition {
    Stream* stream;
    std::uint8_t id;
    bool reset_arrived = false;
    std::int64_t second = 0;
    std::uint64_t time_message = 0;  ///< The number of the one that gave `second`.
    std::uint32_t trade_id = 0;
    std::uint32_t cross_id = 0;
  };
  struct Symbol {
    std::uint32_t sequence = 0;
    bool mapping_arrived = false;
  };
  struct Correction {
    std::uint32_t listing;
    std::uint32_t cross_id;
    std::uint32_t shares;
  };

  Partition& partition_of(std::uint32_t listing) noexcept { return partitions_[listing % 2]; }

  [[nodiscard]] std::uint32_t scaled(std::uint32_t listing, Price price) const noexcept {
    const int scale = price_scale(listings_[listing]);
    if (scale == 3) {
      return price / 10;
    }
    return scale == 4 ? price : price * 100;
  }

  void start_day() {
    for (Partition& partition : partitions_) {
      LittleEndian message = header(sequence_reset);
      message.u32(clock_->now / second).u32(clock_->now % second).u8(nyse_integrated_product);
      message.u8(partition.stream->channel().number);
      partition.reset_arrived = partition.stream->send_reset(message.view());
    }
    for (std::uint32_t listing = 0; listing < listings_.size(); ++listing) {
      map_symbol(listing);
    }
  }

  void map_symbol(std::uint32_t listing) {
    const Listing& stock = listings_[listing];
    const std::uint8_t partition = partition_of(listing).id;
    const char security_type = stock.preferred ? 'P' : 'C';
    LittleEndian message = header(symbol_mapping);
    message.u32(symbol_index(listing)).text(stock.nyse_symbol, 11, '\0').zeros(1).u16(nyse_market);
    message.u8(partition).u8('N').u8(price_scale(stock)).u8(security_type).u16(stock.round_lot);
    message.u32(scaled(listing, stock.last_close)).u32(1'000'000).u8(0).u8('Y');
    message.u16(stock.tick()).u16(stock.round_lot).zeros(2);
    symbols_[listing].mapping_arrived = send(listing, message);
    if (symbol_file_) {
      symbol_file_->write(fmt::format(
          "{}|{}|{}|N|N|A|{}|{}|{}|{}|\n", stock.nyse_symbol, stock.consolidated_symbol,
          symbol_index(listing), stock.round_lot, price_scale(stock), partition, security_type));
    }
  }

  void correct_crosses() {
    for (const auto [listing, cross_id, shares] : corrections_) {
      send(listing, begin(cross_correction, listing).u32(cross_id).u32(shares));
      print(listing, {.size = shares, .kind = "correction", .id = cross_id});
    }
    corrections_.clear();
  }

  /// Starts a message that has only nanoseconds, after sending the second if that is new.
  LittleEndian begin(MessageType type, std::uint32_t listing) {
    Partition& partition = partition_of(listing);
    if (partition.second != clock_->now / second) {
      partition.second = clock_->now / second;
      send(listing, header(time_reference).u32(partition.id).zeros(4).u32(partition.second));
      partition.time_message = partition.stream->messages();
    }
    LittleEndian message = header(type);
    message.u32(clock_->now % second).u32(symbol_index(listing)).u32(++symbols_[listing].sequence);
    return message;
  }

  bool send(std::uint32_t listing, const LittleEndian& message) {
    return partition_of(listing).stream->send(message.view());
  }

  /// Ends an execution or a hidden trade, which differ in the bytes reserved before the conditions.
  ReportedFill send_fill(LittleEndian& message, const Fill& fill, std::size_t reserved) {
    static constexpr std::array<std::string_view, 8> all_conditions{"@",    "@F",   "@ T",  "@FT",
                                                                    "@  I", "@F I", "@ TI", "@FTI"};
    const std::uint32_t id = ++partition_of(fill.listing).trade_id;
    const std::size_t sweep = id % 5 == 0 ? 1 : 0;
    const std::size_t early = clock_->now < clock_->opening_bell() ? 2 : 0;
    const std::size_t odd_lot = fill.shares < listings_[fill.listing].round_lot ? 4 : 0;
    const std::string_view conditions = all_conditions[sweep + early + odd_lot];

    message.u32(id).u32(scaled(fill.listing, fill.price)).u32(fill.shares);
    const bool arrives =
        send(fill.listing, message.u8(fill.printable ? 1 : 0).zeros(reserved).text(conditions, 4));
    if (fill.printable) {
      print(fill.listing,
            {.price = fill.price, .size = fill.shares, .id = id, .conditions = conditions});
    }
    return {fill, id, arrives};
  }

  void enter(const Order& order) { change_level(order, order.shares); }
  void take(const Order& order, std::int64_t shares) { change_level(order, -shares); }
  void change_level(const Order& order, std::int64_t shares) {
    partition_of(order.listing)
        .stream->change(level_change(listings_[order.listing], order, shares));
  }

  void print(std::uint32_t listing, Print trade, Unknowns unknowns = {}) {
    const Partition& partition = partition_of(listing);
    const bool unmapped = !symbols_[listing].mapping_arrived;
    trade.venue = "XNYS";
    trade.symbol = listings_[listing].symbol;
    partition.stream->print(trade,
                            {.venue = unmapped && !partition.reset_arrived,
                             .symbol = unmapped,
                             .price = unmapped || unknowns.price,
                             .size = unknowns.size,
                             .second = !partition.stream->is_whole_from(partition.time_message),
                             .index = symbol_index(listing)});
  }

  std::span<const Listing> listings_;
  const Clock* clock_;
  OutputFile* symbol_file_;
  std::array<Partition, 2> partitions_;
  std::vector<Symbol> symbols_;
  std::vector<Correction> corrections_;  ///< To send once the auction is over.
};

}  // namespace

std::unique_ptr<EquityFeed> make_pillar_feed(std::span<const Listing> listings, const Clock& clock,
                                             Stream& first, Stream& other,
                                             OutputFile* symbol_file) {
  return std::make_unique<PillarFeed>(listings, clock, first, other, symbol_file);
}

}  // namespace tapeline::market
