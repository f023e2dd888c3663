#pragma once

// What each of several holds would do to one recording. It is decoded once, and the real merge is
// run on it for each, so a trial cannot disagree with a run.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <tapeline/core/histogram.hpp>
#include <tapeline/feeds/workers.hpp>

#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::feeds {

struct HoldOutcome {
  struct Part {
    std::uint64_t late = 0;
    Histogram delay{};  ///< From receipt until it left, for every trade.
  };

  Part all{};
  std::vector<Part> feeds{};
  std::uint64_t forced = 0;
};

/// Reads `recording` to its end, which it must not have to wait for. The setups have no reader of
/// their own. `feed_of` numbers a trade's feed, from 0. It is first asked about each trade on the
/// calling thread, and then on any.
[[nodiscard]] std::vector<HoldOutcome> try_holds(
    DecodedFeed& recording, std::vector<CaptureMergeSetup> setups,
    const std::function<std::size_t(const Trade&)>& feed_of, Workers& workers);

/// Trades in the order of their receive times, as one stream that makes no promises. The sorter
/// must outlive it.
[[nodiscard]] std::unique_ptr<DecodedFeed> as_received(Sorter<Trade>& by_receive_time);

}  // namespace tapeline::feeds
