#pragma once

#include <cstdint>
#include <memory>

#include "perf/market/clock.hpp"
#include "perf/market/listings.hpp"
#include "perf/market/stream.hpp"

namespace tapeline::market {

/// A trade, as a participant reports it to a consolidated tape.
struct SaleReport {
  const Listing* listing = nullptr;
  char participant = 'D';  ///< As CTS has it. D is FINRA.
  std::uint64_t id = 0;
  Price price = 0;
  std::uint64_t volume = 0;  ///< In millionths of a share.
  std::string_view conditions = "    ";
};

/// Puts reports on the wire. FINRA's are of its facility in Carteret.
class ConsolidatedFeed {
 public:
  ConsolidatedFeed() = default;
  ConsolidatedFeed(const ConsolidatedFeed&) = delete;
  ConsolidatedFeed& operator=(const ConsolidatedFeed&) = delete;
  virtual ~ConsolidatedFeed() = default;

  virtual void announce(Phase /*phase*/) {}
  virtual void trade(const SaleReport& sale) = 0;
  virtual void cancel(const SaleReport& sale) = 0;
  virtual void correct(const SaleReport& old, const SaleReport& sale) = 0;
};

/// CTS or UTDF, as the stream's venue says. Both must outlive it.
[[nodiscard]] std::unique_ptr<ConsolidatedFeed> make_consolidated_feed(const Clock& clock,
                                                                       Stream& stream);

}  // namespace tapeline::market
