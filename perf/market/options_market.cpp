#include "perf/market/options_market.hpp"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "perf/market/bytes.hpp"
#include "perf/market/recent_trades.hpp"

namespace tapeline::market {
namespace {

namespace chrono = std::chrono;

enum class Dialect : std::uint8_t { trade_feed, topo };

/// One side of an option's quote.
struct Interest {
  Price price = 0;
  std::uint32_t contracts = 0;
};

struct Contract {
  const Listing* underlying = nullptr;
  Dialect dialect{};
  std::uint32_t id = 0;
  int year = 0;  ///< Of the century.
  unsigned month = 0;
  unsigned day = 0;
  Price strike = 0;
  char right = 'C';
  std::string occ_symbol{};
  bool directory_arrived = false;
  Interest bid{};  ///< Only TOPO quotes.
  Interest ask{};

  /// What exercising it would gain, and a time value of 2% of the underlying.
  [[nodiscard]] Price premium() const noexcept {
    const Price spot = underlying->price;
    const Price gain = std::max(spot, strike) - (right == 'C' ? strike : spot);
    return (gain + spot / 50) / cent * cent;
  }
};

/// For each underlying, a call and a put on the third Friday of each of the next two months.
std::vector<Contract> make_contracts(std::span<const Listing> listings, chrono::sys_days date) {
  constexpr Price strike_step = 250 * cent;
  const chrono::year_month_day today(date);
  std::vector<Contract> contracts;
  for (std::size_t index = 0; index < listings.size(); ++index) {
    const Listing& listing = listings[index];
    for (unsigned series = 0; series < 4 && !listing.option_root.empty(); ++series) {
      const chrono::year_month_day expiry(chrono::sys_days(
          (today.year() / today.month() + chrono::months(1 + series / 2)) / chrono::Friday[3]));
      Contract& contract = contracts.emplace_back();
      contract.underlying = &listing;
      contract.dialect = index % 2 == 0 ? Dialect::trade_feed : Dialect::topo;
      contract.id = static_cast<std::uint32_t>(80'000 + contracts.size());
      contract.year = static_cast<int>(expiry.year()) % 100;
      contract.month = static_cast<unsigned>(expiry.month());
      contract.day = static_cast<unsigned>(expiry.day());
      contract.strike = (listing.last_close / strike_step + series / 2) * strike_step;
      contract.right = series % 2 == 0 ? 'C' : 'P';
      contract.occ_symbol =
          fmt::format("{:<6}{:02}{:02}{:02}{}{:08}", listing.option_root, contract.year,
                      contract.month, contract.day, contract.right, contract.strike / 10);
    }
  }
  return contracts;
}

class OptionsMarket final : public Exchange {
 public:
  OptionsMarket(std::span<const Listing> listings, chrono::sys_days date, const Clock& clock,
                Stream& trade_feed, Stream& topo, Random random)
      : contracts_(make_contracts(listings, date)),
        clock_(&clock),
        trade_feed_(&trade_feed),
        topo_(&topo),
        random_(random) {}

  void announce(Phase phase) override {
    switch (phase) {
      case Phase::start:
        system_events("O");
        for (Contract& contract : contracts_) {
          list(contract);
        }
        system_events("S");
        for (Contract& contract : contracts_) {
          requote(contract);
        }
        break;
      case Phase::open:
        system_events("Q");
        break;
      case Phase::close:
        system_events("NLEC");
        break;
    }
  }

  bool step() override {
    if (const auto busted = random_.one_in(100) ? recent_.take(random_) : std::nullopt) {
      bust(*busted);
      return false;
    }
    trade();
    return true;
  }

  void trade() override {
    constexpr std::string_view conditions = "IIIIIIIISSacfj";
    Contract& contract = draw_contract();
    const bool buys = random_.one_in(2);
    const Execution done = execute(contract, buys ? contract.ask : contract.bid);
    const std::string_view condition = conditions.substr(random_.below(conditions.size()), 1);

    BigEndian message = begin('R', contract.dialect);
    message.u32(contract.id).u32(done.cross_id).text(condition).u32(done.price).u32(done.volume);
    send(contract.dialect, message.zeros(contract.dialect == Dialect::topo ? 0 : 16));
    print(done, "trade", condition);
    recent_.remember(done, random_);
    if (contract.dialect == Dialect::topo) {
      deplete(contract, buys ? 'S' : 'B', done.volume);
      requote(draw_contract());
    }
  }

 private:
  struct Execution {
    const Contract* contract;
    std::uint32_t cross_id;
    Price price;
    std::uint32_t volume;
  };

  Contract& draw_contract() { return contracts_[random_.rank(contracts_.size())]; }

  /// An option that is quoted trades with the side that is `hit`.
  Execution execute(const Contract& contract, const Interest& hit) {
    const std::uint32_t volume = 1 + random_.rank(255);
    if (contract.dialect == Dialect::topo) {
      return {&contract, ++cross_id_, hit.price, std::min(volume, hit.contracts)};
    }
    return {&contract, ++cross_id_, contract.premium() + cent * random_.below(5), volume};
  }

  /// Quotes both sides afresh, one to five cents apart around the premium.
  void requote(Contract& contract) {
    if (contract.dialect != Dialect::topo) {
      return;
    }
    const auto draw_size = [this] { return 10 * (1 + random_.rank(63)); };
    const Price premium = contract.premium();
    const Price bid_price = premium - cent * random_.below(3);
    const Price ask_price = premium + cent * (1 + random_.below(3));
    const Interest bid{bid_price, draw_size()};
    const Interest ask{ask_price, draw_size()};
    send_quote(contract, "qQ", {bid, ask});
    show(contract, 'B', bid);
    show(contract, 'S', ask);
  }

  /// Shows what a trade has left of one side, or a new quote if it has left nothing.
  void deplete(Contract& contract, char side, std::uint32_t volume) {
    Interest left = side == 'B' ? contract.bid : contract.ask;
    left.contracts -= volume;
    if (left.contracts == 0) {
      requote(contract);
      return;
    }
    send_quote(contract, side == 'B' ? "bB" : "aA", {left});
    show(contract, side, left);
  }

  /// `types` are the short form's and the long form's. Every quote here fits the short form, but
  /// some take the long one so that a decoder meets both.
  void send_quote(const Contract& contract, std::string_view types,
                  std::initializer_list<Interest> sides) {
    const bool is_long = random_.one_in(8);
    BigEndian message = begin(types[is_long ? 1 : 0], Dialect::topo);
    message.u32(contract.id).u8(' ');  // Both sides are firm.
    for (const auto [price, contracts] : sides) {
      if (is_long) {
        message.u32(price).u32(contracts);
      } else {
        message.u16(price / cent).u16(contracts);
      }
    }
    send(Dialect::topo, message);
  }

  /// Says that the message just sent has replaced one side of the quote.
  void show(Contract& contract, char side, const Interest& interest) {
    const Interest old = std::exchange(side == 'B' ? contract.bid : contract.ask, interest);
    topo_->change({contract.occ_symbol, 1, side, old.price, -std::int64_t{old.contracts}});
    topo_->change({contract.occ_symbol, 1, side, interest.price, interest.contracts});
  }

  [[nodiscard]] Stream& stream_of(Dialect dialect) const noexcept {
    return dialect == Dialect::topo ? *topo_ : *trade_feed_;
  }

  bool send(Dialect dialect, const BigEndian& message) {
    return stream_of(dialect).send(message.view());
  }

  /// Starts a message. On TOPO it first sends the second, if that is new.
  BigEndian begin(char type, Dialect dialect) {
    const std::int64_t time = clock_->time_of_day();
    if (dialect == Dialect::trade_feed) {
      return BigEndian().u8(type).u16(0).u64(time);
    }
    if (topo_second_ != time / second) {
      topo_second_ = time / second;
      send(dialect, BigEndian().u8('T').u32(topo_second_));
      topo_time_message_ = topo_->messages();
    }
    return BigEndian().u8(type).u32(time % second);
  }

  void system_events(std::string_view codes) {
    for (const char code : codes) {
      send(Dialect::trade_feed, begin('S', Dialect::trade_feed).u8(code));
      send(Dialect::topo, begin('S', Dialect::topo).u8(code).u8(3).u8(3));
    }
  }

  void list(Contract& contract) {
    const bool topo = contract.dialect == Dialect::topo;
    BigEndian message = begin(topo ? 'D' : 'm', contract.dialect);
    message.u32(contract.id).text(contract.underlying->option_root, topo ? 6 : 8);
    message.u8(contract.year).u8(contract.month).u8(contract.day);
    message.u32(contract.strike).u8(contract.right);
    if (topo) {
      message.u8(1);  // The source.
    }
    // It closes at the normal time, is tradable, and is quoted in pennies.
    message.text(contract.underlying->symbol, 13).text("NYE").zeros(topo ? 0 : 16);
    contract.directory_arrived = send(contract.dialect, message);
  }

  void bust(const Execution& done) {
    const Contract& contract = *done.contract;
    BigEndian message = begin('X', contract.dialect);
    message.u32(contract.id).u32(done.cross_id).u32(done.price).u32(done.volume);
    send(contract.dialect, message);
    print(done, "cancel", "");
  }

  void print(const Execution& done, std::string_view kind, std::string_view condition) {
    const Contract& contract = *done.contract;
    const bool topo = contract.dialect == Dialect::topo;
    stream_of(contract.dialect)
        .print({.venue = "XPHL",
                .symbol = contract.occ_symbol,
                .price = done.price,
                .size = done.volume,
                .kind = kind,
                .id = done.cross_id,
                .conditions = condition},
               {.symbol = !contract.directory_arrived,
                .second = topo && !topo_->is_whole_from(topo_time_message_),
                .index = contract.id});
  }

  std::vector<Contract> contracts_;
  const Clock* clock_;
  Stream* trade_feed_;
  Stream* topo_;
  Random random_;
  RecentTrades<Execution> recent_;
  std::int64_t topo_second_ = 0;
  std::uint64_t topo_time_message_ = 0;  ///< The number of the one that gave the second.
  std::uint32_t cross_id_ = 9'000'000;
};

}  // namespace

std::unique_ptr<Exchange> make_options_market(std::span<const Listing> listings,
                                              chrono::sys_days date, const Clock& clock,
                                              Stream& trade_feed, Stream& topo, Random random) {
  return std::make_unique<OptionsMarket>(listings, date, clock, trade_feed, topo, random);
}

}  // namespace tapeline::market
