#pragma once

#include <cstddef>
#include <cstdint>

#include "feeds/io/input/trade_log.hpp"
#include "feeds/venues/pillar/directory.hpp"
#include "feeds/venues/pillar/message.hpp"
#include "feeds/venues/pillar/sale_conditions.hpp"

namespace tapeline::feeds::pillar {

/// Turns the messages that bear trades into lines of the tape. Each must be as long as its Shape
/// asks. One that has a Fault has printed nothing.
class TradePrinter {
 public:
  TradePrinter(FeedStream stream, Directory& directory)
      : stream_(stream), directory_(&directory), sales_(stream), log_(stream) {}

  /// For Family::execution.
  [[nodiscard]] Fault print_execution(const Message& message, std::int64_t time, bool inferred);
  /// For Family::report.
  [[nodiscard]] Fault print_report(const Message& message);
  /// Each session numbers its trades anew.
  void forget_trades() noexcept { log_.clear(); }
  void finish();

 private:
  /// A line of the tape in the making.
  struct Print {
    const Message* message;
    Listing* listing;
    Market market;
    Trade trade{};

    [[nodiscard]] TradeLog::Scope scope() const noexcept {
      return {listing->index, static_cast<std::uint16_t>(market)};
    }
  };

  [[nodiscard]] Print begin(const Message& message, std::uint32_t index, std::int64_t time);
  /// `at` is the offset of a trade's id, which its price and size follow.
  [[nodiscard]] static Fault read_terms(Print& print, std::size_t at, bool fractional = false);
  [[nodiscard]] Fault print_fill(Print& print, std::size_t at, std::size_t conditions_at);
  [[nodiscard]] Fault print_sale(Print& print, bool fractional, bool corrects);
  [[nodiscard]] Fault print_prior_day(Print& print, bool fractional, bool cancels);
  /// Returns false if it only announces a price.
  bool emit_sale(Print& print, std::size_t conditions_at);
  void emit_cancel(Print print, std::size_t id_at);
  void emit(Print& print);

  FeedStream stream_;
  Directory* directory_;
  SaleConditions sales_;
  TradeLog log_;  // Without the Integrated feed's crosses, whose ids are apart.
  std::uint64_t unnamed_ = 0;
  std::uint32_t first_unnamed_ = 0;
  std::uint64_t prior_day_ = 0;
  bool lacks_market_ = false;
};

}  // namespace tapeline::feeds::pillar
