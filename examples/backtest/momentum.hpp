#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <ostream>
#include <string>
#include <string_view>

#include <tapeline/core/loss.hpp>
#include <tapeline/core/timers.hpp>

/// Ten times a second, buys each symbol that has risen since the last look, and sells it 250 ms
/// later. It forgets a price when its symbol is halted or messages are lost, and ignores late
/// trades. It does not know where its events come from.
class Momentum {
 public:
  Momentum(tapeline::Timers& timers, std::ostream& log) : timers_(&timers), log_(&log) {
    timers.every(std::chrono::milliseconds(100), look);
  }

  void operator()(const tapeline::Trade& trade, tapeline::Names names) {
    ++trades_;
    const std::string_view symbol = names.symbol(trade.instrument);
    if (trade.has(tapeline::TradeFlag::late)) {
      line() << "late " << symbol << '\n';
    } else if (trade.kind() == tapeline::TradeKind::trade &&
               !trade.has(tapeline::TradeFlag::no_price)) {
      prices_[std::string(symbol)].last = trade.price;
    }
  }

  void operator()(const tapeline::Status& status, tapeline::Names names) {
    const std::string_view subject = names.symbol(status.instrument);
    if (status.kind == tapeline::StatusKind::halt) {
      line() << "halt " << subject << '\n';
      prices_[std::string(subject)].earlier = 0;
    } else if (tapeline::is_loss(status.kind)) {
      line() << "loss " << subject << '\n';
      for (auto& [symbol, prices] : prices_) {
        prices.earlier = 0;
      }
    }
  }

  void operator()(const tapeline::Timer& timer) { timer.id == look ? buy() : sell(timer.id); }

 private:
  /// Any other id is that of a position.
  static constexpr std::uint64_t look = 0;

  struct Prices {
    std::int64_t last = 0;
    std::int64_t earlier = 0;
  };
  struct Position {
    std::string symbol;
    std::int64_t cost = 0;
  };

  void buy() {
    for (auto& [symbol, prices] : prices_) {
      if (prices.earlier > 0 && prices.last > prices.earlier) {
        line() << "buy " << symbol << '\n';
        positions_[++last_position_] = {symbol, prices.last};
        timers_->after(std::chrono::milliseconds(250), last_position_);
      }
      prices.earlier = prices.last;
    }
  }

  void sell(std::uint64_t id) {
    const Position position = positions_.extract(id).mapped();
    const std::int64_t cent = tapeline::Trade::price_scale / 100;
    line() << "sell " << position.symbol << ' '
           << (prices_[position.symbol].last - position.cost) / cent << '\n';
  }

  std::ostream& line() { return *log_ << timers_->now().value_or(0) << ' ' << trades_ << ' '; }

  tapeline::Timers* timers_;
  std::ostream* log_;
  std::map<std::string, Prices> prices_;
  std::map<std::uint64_t, Position> positions_;
  std::uint64_t last_position_ = 0;
  std::uint64_t trades_ = 0;
};
