#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>

#include <tapeline/perf/market.hpp>

#include "perf/market/output.hpp"
#include "perf/market/stream.hpp"
#include "perf/market/venues.hpp"

namespace tapeline::market {

/// The CSV files that say what a merge must print. They share no code with the sinks they check.
class Tables {
 public:
  Tables(const MarketOptions& options, OutputDirectory& directory);

  /// Takes the streams' trades that are earlier than `horizon`. Ties go to the first stream.
  void write_before(std::int64_t horizon, std::deque<Stream>& streams);

 private:
  void write(const TrueTrade& trade, Venue venue);

  std::array<OutputFile*, venue_count> by_venue_{};
  OutputFile* truth_ = nullptr;
  OutputFile* received_ = nullptr;  ///< Null unless a message can be lost on both lines.
  std::string row_;
};

}  // namespace tapeline::market
