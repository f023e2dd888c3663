#pragma once

// Inputs that have no end of their own, and that cannot be asked to wait.

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/operator.hpp>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {

/// What a live port promises to the merge that reads it.
struct LivePromises {
  /// The merge has a hold, on the clock of utc_now(), which must not run out on our own backlog.
  bool has_hold = false;
  /// Whether it promises at all. Groups are not advanced by orders and quotes.
  bool advances = true;
  std::int64_t window = 0;
  /// For the key ts_recv: the latest of any port's trades, which a drained one need only pass.
  std::atomic<std::int64_t>* newest_trade = nullptr;
};

/// Threads: one at a time.
class LiveInput : public InputReader<Trade> {
 public:
  /// Gives what receive() has taken in.
  Read read(std::span<Trade> trades) final {
    const std::size_t count = queue.take(trades);
    return {count, count > 0 ? Flow::data : Flow::wait};
  }

  /// Makes its counters.
  virtual void open(const Context& context) = 0;
  /// Takes in some of what has come, without waiting.
  virtual Step receive(std::int64_t now) = 0;
  /// As a Source's.
  [[nodiscard]] virtual std::span<Doorbell* const> doorbells() noexcept { return {}; }

  /// It is to take in what has come so far, and then be done.
  virtual void wind_down() noexcept = 0;

  /// All that came before this time has been taken in. Empty if it cannot tell.
  [[nodiscard]] virtual std::optional<std::int64_t> read_through() const noexcept { return {}; }
  /// No later trade will have a lower key.
  [[nodiscard]] virtual std::int64_t progress() const noexcept { return TradeOutlet::no_progress; }

  /// When the message behind that was received, if it can tell.
  [[nodiscard]] virtual std::optional<std::int64_t> last_arrival() const noexcept { return {}; }

  /// Its times have been found to be steadily so far ahead of the host's clock.
  virtual void report_clock_lead(std::chrono::nanoseconds /*lead*/) noexcept {}

  /// What it listens to, as a user would write it.
  [[nodiscard]] virtual std::string description() const = 0;
  /// After the end.
  [[nodiscard]] virtual std::optional<StreamSummary> stream() const { return {}; }

  TradeQueue queue;
};

/// The input must outlive it.
[[nodiscard]] std::unique_ptr<Source<Trade>> make_live_source(LiveInput& input,
                                                              LivePromises promises);

}  // namespace tapeline::feeds
