#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/detail/operators/interval.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline {

struct HeartbeatOptions {
  std::chrono::nanoseconds interval = std::chrono::seconds(1);
  /// How much longer than `interval` a silence must be to be marked. If empty, only data makes
  /// marks, and they fall in the same places on every run.
  std::optional<std::chrono::nanoseconds> slack = std::chrono::nanoseconds(0);
};

/// Passes records on, and adds a mark before each that takes time past a multiple of the interval.
/// In a silence it marks the last time plus the time since, and again after each interval.
///
/// `TimeOf` gives a record's time in nanoseconds, or an empty optional for one not to be trusted.
template <class T, class TimeOf>
class Heartbeat final : public Operator<T, T> {
 public:
  /// Throws std::invalid_argument.
  Heartbeat(HeartbeatOptions options, TimeOf time_of)
      : options_(options), time_of_(std::move(time_of)), interval_(options.interval) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& output) override {
    heard_ = true;
    std::size_t taken = 0;
    for (std::size_t room = output.room(); room > 0 && taken < batch.size(); --room) {
      const std::optional<std::int64_t> time = std::invoke(time_of_, batch[taken].value);
      if (time && interval_.ends_before(*time)) [[unlikely]] {
        interval_.move_to(*time);
        if (promise({.key = interval_.start()}, output)) {
          continue;
        }
      }
      latest_ = std::max(latest_, time.value_or(latest_));
      output.emit(batch[taken++]);
    }
    return taken;
  }

  bool progress(std::size_t /*input*/, Mark mark, Output<T>& output) override {
    if (output.room() == 0) {
      return false;
    }
    heard_ = heard_ || mark.key > latest_;
    latest_ = std::max(latest_, mark.key);
    promise(mark, output);
    return true;
  }

  Step poll(std::chrono::nanoseconds now, Output<T>& output) override {
    using detail::saturating_add;
    if (!options_.slack || latest_ == detail::lowest_int) {
      return {};
    }
    // Input may be waiting behind a full output, which is no silence. Nor is a clock set back.
    const bool was_set_back = now < std::exchange(polled_at_, now);
    if (std::exchange(heard_, false) || output.room() == 0 || was_set_back) {
      heard_at_ = now;
      due_ = saturating_add(now, saturating_add(options_.interval, *options_.slack));
    } else if (now >= due_) {
      promise({.key = saturating_add(latest_, (now - heard_at_).count())}, output);
      due_ = saturating_add(now, options_.interval);
    }
    return {.deadline = due_};
  }

 private:
  bool promise(Mark mark, Output<T>& output) {
    if (mark.key <= promised_) {
      return false;
    }
    promised_ = mark.key;
    output.mark(mark);
    return true;
  }

  HeartbeatOptions options_;
  std::chrono::nanoseconds polled_at_ = std::chrono::nanoseconds::min();
  TimeOf time_of_;
  detail::Interval interval_;
  std::int64_t latest_ = detail::lowest_int;
  std::int64_t promised_ = detail::lowest_int;
  bool heard_ = false;
  std::chrono::nanoseconds heard_at_{};
  std::chrono::nanoseconds due_{};
};

}  // namespace tapeline
