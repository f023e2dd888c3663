#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/input/protocol.hpp"
#include "feeds/io/input/trade_log.hpp"
#include "feeds/io/input/trading_date.hpp"
#include "feeds/venues/itch/day.hpp"
#include "feeds/venues/nasdaq/letter_conditions.hpp"

namespace tapeline::feeds::itch {

/// Turns executions, crosses and breaks into trades, for captures and day files alike.
class TimeAndSales {
 public:
  /// The date must outlive it.
  TimeAndSales(FeedStream stream, const TradingDate& date, Version version = Version::v5_0)
      : stream_(stream), date_(&date), version_(version), log_(stream) {}

  /// For a message that is long enough for its type, that DayState::apply_order() has declined, and
  /// that the date has followed unless it is of Plus. Returns whether it bears a trade.
  bool apply(const FeedMessage& message, DayState& day);
  /// Each session numbers its trades anew.
  void forget_trades() noexcept { log_.clear(); }
  /// Notes what the trades lack.
  void finish() const;

 private:
  void execution(const FeedMessage& message, DayState& day);
  void hidden_trade(const FeedMessage& message, DayState& day);
  void cross(const FeedMessage& message, DayState& day);
  void broken_trade(const FeedMessage& message, DayState& day);
  void trading_action(const FeedMessage& message, const DayState& day);
  void emit(const FeedMessage& message, const Trade& trade, const DayState& day);
  [[nodiscard]] TradeLog::Scope scope_of(const FeedMessage& message,
                                         const DayState& day) const noexcept;
  /// The message from its type on.
  [[nodiscard]] std::string_view body_of(const FeedMessage& message) const noexcept {
    std::string_view bytes = message.bytes();
    bytes.remove_prefix(version_ != Version::v5_0 ? 1 : 0);
    return bytes;
  }
  [[nodiscard]] std::optional<Trade> timed_trade(const FeedMessage& message) const;
  /// With its times, numbers and instrument. Empty if the message was rejected.
  std::optional<Trade> begin_trade(const FeedMessage& message, DayState& day, std::size_t match_at,
                                   const char* symbol = nullptr);

  FeedStream stream_;
  const TradingDate* date_;
  Version version_;
  TradeLog log_;
  nasdaq::LetterConditions conditions_;
};

}  // namespace tapeline::feeds::itch
