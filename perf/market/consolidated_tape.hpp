#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "perf/market/consolidated_feed.hpp"
#include "perf/market/exchange.hpp"
#include "perf/market/recent_trades.hpp"

namespace tapeline::market {

/// One of the two consolidated tapes, which divide the listings between them. It repeats the
/// exchanges' trades, which the true tape has only once, and adds trades that FINRA reports.
class ConsolidatedTape final : public Exchange {
 public:
  /// What it is given must outlive it.
  ConsolidatedTape(std::span<const Listing> listings, const Clock& clock, Stream& stream,
                   Random random);

  /// It passes over a listing of the other tape.
  void repeat(Venue venue, const Print& print);

  void announce(Phase phase) override { feed_->announce(phase); }
  bool step() override;
  void trade() override;

 private:
  [[nodiscard]] std::string_view conditions_of(bool is_odd_lot) const noexcept;
  void print(const SaleReport& sale, std::string_view kind);

  Stream* stream_;
  bool is_utp_;
  std::unique_ptr<ConsolidatedFeed> feed_;
  Random random_;
  std::vector<const Listing*> listings_;  ///< The most traded first.
  std::unordered_map<std::string_view, const Listing*> by_symbol_;
  std::optional<SaleReport> corrected_;  ///< Until the trade that replaces it comes.
  RecentTrades<SaleReport> recent_;
  std::uint64_t report_id_ = 9'000'000;
};

}  // namespace tapeline::market
