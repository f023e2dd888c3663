#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <tapeline/core/handler.hpp>

namespace tapeline {

/// The event that a strategy is given when one of its timers is due.
struct Timer {
  std::int64_t time = 0;  ///< When it was due, in nanoseconds UTC.
  std::uint64_t id = 0;
};

/// A strategy's timers, on the tape's clock: the latest `ts_event` that it has been given. A timer
/// fires just before the first record that reaches its time, so it falls between the same two
/// records live and in any backtest. While the tape is quiet, none fires.
///
/// Threads: the strategy's.
class Timers {
 public:
  /// Empty before the first record. While a timer is being handled, it is that timer's time.
  [[nodiscard]] std::optional<std::int64_t> now() const noexcept { return now_; }

  /// Timers of one time fire in the order in which they were set. Several may have one id. One
  /// whose time has passed fires before the next record.
  void at(std::int64_t time, std::uint64_t id = 0);
  /// Before the first record, it counts from that. Throws std::invalid_argument unless positive.
  void after(std::chrono::nanoseconds delay, std::uint64_t id = 0);
  /// At each later multiple of the period since 1970 UTC, and for each one that a pause in the tape
  /// spans. Throws std::invalid_argument unless it is positive.
  void every(std::chrono::nanoseconds period, std::uint64_t id = 0);
  void cancel(std::uint64_t id);

  /// Moves the clock on to `time`, and calls `fire` with each Timer on the way.
  void advance(std::int64_t time, auto&& fire) {
    time = std::max(time, now_.value_or(time));
    if (time >= next_due_) [[unlikely]] {
      while (const std::optional<Timer> timer = take_due(time)) {
        fire(*timer);
      }
    }
    now_ = time;
  }

 private:
  struct Entry {
    Timer timer{};
    std::int64_t delay = 0;  ///< Or its period. Until the clock starts, it has no other time.
    bool repeats = false;
    std::uint64_t order = 0;
  };

  void set(Entry entry);
  void schedule(Entry entry);
  [[nodiscard]] std::optional<Timer> take_due(std::int64_t time);

  std::optional<std::int64_t> now_;
  std::int64_t next_due_ = std::numeric_limits<std::int64_t>::min();  // Or earlier.
  std::vector<Entry> heap_;
  std::vector<Entry> before_start_;
  std::uint64_t set_so_far_ = 0;
};

/// A handler that gives a strategy its events, and a Timer for each of its timers. It takes the
/// kinds of event that the strategy does, and only those move the clock.
template <class Strategy>
class Timed {
 public:
  static_assert(std::invocable<Strategy&, const Timer&>, "it needs an overload for const Timer&");

  /// Both must outlive it.
  Timed(Strategy& strategy, Timers& timers) noexcept : strategy_(&strategy), timers_(&timers) {}

  template <class Event, class Source>
    requires detail::TakesEvent<Strategy, Event, Source> &&
             (!std::same_as<Source, detail::AnyArgument>)
  void operator()(const Event& event, const Source& source) const {
    if constexpr (requires { event.ts_event; }) {
      if (!has_bad_time(event)) {
        timers_->advance(event.ts_event, *strategy_);
      }
    }
    detail::give_event(*strategy_, event, source);
  }

 private:
  static bool has_bad_time(const Trade& trade) noexcept { return trade.has(TradeFlag::bad_time); }
  static bool has_bad_time(const auto& quote) noexcept {
    return quote.flags.has(QuoteFlag::bad_time);
  }

  Strategy* strategy_;
  Timers* timers_;
};

}  // namespace tapeline
