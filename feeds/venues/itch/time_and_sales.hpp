#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/input/protocol.hpp"
#include "feeds/venues/itch/book.hpp"
#include "feeds/venues/nasdaq/letter_conditions.hpp"
#include "feeds/venues/nasdaq/trading_date.hpp"

namespace tapeline::feeds::itch {

/// A message that is long enough for its type, and where it came from.
struct Message {
  std::string_view bytes;
  std::uint64_t sequence;  ///< 0 if it has no number.
  const Arrival& arrival;
};

/// Turns executions, crosses and breaks into trades, for captures and day files alike.
class TimeAndSales {
 public:
  /// Both must outlive it.
  TimeAndSales(TradeOutlet& outlet, const nasdaq::TradingDate& date) noexcept
      : outlet_(&outlet), date_(&date) {}

  /// For a message that Book::apply_order() has declined, and that the date has followed.
  /// Returns whether it bears a trade.
  bool apply(const Message& message, Book& book);
  /// Notes what the trades lack.
  void finish() const;

 private:
  void execution(const Message& message, Book& book);
  void hidden_trade(const Message& message, Book& book);
  void cross(const Message& message, Book& book);
  void broken_trade(const Message& message, Book& book);
  void trading_action(const Message& message);
  /// With its times, numbers and instrument. Empty if the message was rejected.
  std::optional<Trade> begin_trade(const Message& message, Book& book, std::size_t match_at,
                                   const char* symbol = nullptr);

  TradeOutlet* outlet_;
  const nasdaq::TradingDate* date_;
  nasdaq::LetterConditions conditions_;
  std::uint64_t unpriced_ = 0;
};

}  // namespace tapeline::feeds::itch
