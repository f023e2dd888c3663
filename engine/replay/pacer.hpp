#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/histogram.hpp>
#include <tapeline/core/loss.hpp>
#include <tapeline/core/operator.hpp>

#include "feeds/io/input/status_board.hpp"

namespace tapeline::feeds {

/// How a replay kept time, over all its loops.
struct PaceReport {
  Histogram lateness{};
  std::chrono::nanoseconds scheduled{};  ///< From each loop's first record to its last.
  std::chrono::nanoseconds elapsed{};
  std::uint64_t gaps_cut = 0;
  std::chrono::nanoseconds longest_gap{};  ///< As it was recorded.
};

struct PaceSetup {
  std::optional<double> speed = 1;                    ///< Empty for as fast as it will go.
  std::optional<std::chrono::nanoseconds> max_gap{};  ///< In recorded time.
  std::function<std::chrono::nanoseconds()> clock{};  ///< That of the polls.
  PaceReport* report = nullptr;
  /// Once it is true, the records that are left are filtered.
  const std::atomic<bool>* stop = nullptr;
  /// These join the trades as their times come. It may be null.
  StatusQueue* statuses = nullptr;
  /// Called before a wait of over a minute.
  std::function<void(std::chrono::nanoseconds)> on_long_wait{};
};

/// Lets each record go at its recorded time. Every time is counted from the first record's, so a
/// late one never delays the next. One that steps back goes at once.
///
/// `TimeOf` gives a record's time, or nothing for one that is to go at once.
template <class T, class TimeOf>
class Pacer final : public Operator<T, T> {
 public:
  using Time = std::chrono::nanoseconds;

  Pacer(PaceSetup setup, TimeOf time_of) : setup_(std::move(setup)), time_of_(std::move(time_of)) {
    held_.reserve(most_held);
  }

  // They are held for poll(), which can wait for a time.
  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& /*output*/) override {
    if (next_ == held_.size()) {
      held_.clear();
      next_ = 0;
    }
    batch = batch.first(std::min(batch.size(), most_held - held_.size()));
    held_.insert(held_.end(), batch.begin(), batch.end());
    return batch.size();
  }

  bool control(std::size_t input, const Item<T>& record, Output<T>& output) override {
    return push(input, {&record, 1}, output) == 1;
  }

  bool progress(std::size_t /*input*/, Mark /*mark*/, Output<T>& /*output*/) override {
    return true;
  }
  bool finish(std::size_t /*input*/, Output<T>& output) override {
    return next_ == held_.size() &&
           (is_stopped() || pass_statuses_up_to(detail::highest_int, output));
  }

  Step poll(Time /*now*/, Output<T>& output) override {
    // The step's own time is from before whatever else ran on this thread.
    const Time now = setup_.clock();
    for (; next_ < held_.size() && output.room() > 0; ++next_) {
      const T& record = held_[next_].value;
      if (RecordTraits<T>::is_control(record)) [[unlikely]] {
        if (is_stopped()) {
          continue;
        }
        if (const Time due = due_of_status(record, now); due > now) {
          return {.deadline = due};
        }
        output.emit(record);
        continue;
      }
      if (is_stopped()) [[unlikely]] {
        output.filter(record);
        continue;
      }
      if (const std::optional<std::int64_t> time = std::invoke(time_of_, record)) {
        if (const Time due = setup_.speed ? schedule(*time, now) : now; due > now) {
          return {.deadline = std::min(due, pass_statuses_due(now, due, output))};
        }
        if (!pass_statuses_up_to(*time, output)) {
          break;
        }
        count(now);
      }
      output.emit(record);
    }
    return {};
  }

 private:
  static constexpr std::size_t most_held = 256;

  [[nodiscard]] bool is_stopped() const noexcept {
    return setup_.stop != nullptr && setup_.stop->load(std::memory_order_relaxed);
  }
  [[nodiscard]] Time played(double recorded) const noexcept {
    constexpr double longest = 4e18;
    return Time(static_cast<std::int64_t>(std::clamp(recorded / *setup_.speed, -longest, longest)));
  }
  [[nodiscard]] double since_latest(std::int64_t time) const noexcept {
    std::int64_t step = 0;
    return __builtin_sub_overflow(time, latest_, &step)
               ? static_cast<double>(time) - static_cast<double>(latest_)
               : static_cast<double>(step);
  }

  /// Asking again about the same record changes nothing.
  Time schedule(std::int64_t time, Time now) {
    if (!origin_) {
      origin_ = due_ = last_left_ = last_due_ = now;
      latest_ = time;
    }
    const double step = since_latest(time);
    const double most = setup_.max_gap ? static_cast<double>(setup_.max_gap->count()) : 1e300;
    if (step > 0) {
      position_ += std::min(step, most);
      due_ = *origin_ + played(position_);
      note_gap(step, step > most, now);
    }
    // After one record from far ahead, the rest must still be paced.
    if (step > 0 || -step > most) {
      latest_ = time;
    }
    return due_;
  }

  void note_gap(double step, bool is_cut, Time now) {
    PaceReport& report = *setup_.report;
    report.gaps_cut += is_cut ? 1 : 0;
    report.longest_gap =
        std::max(report.longest_gap, Time(static_cast<std::int64_t>(std::min(step, 9e18))));
    if (due_ - now > std::chrono::minutes(1) && setup_.on_long_wait) [[unlikely]] {
      setup_.on_long_wait(due_ - now);
    }
  }

  void count(Time now) noexcept {
    if (setup_.speed) {
      setup_.report->lateness.add((now - due_).count());
      setup_.report->scheduled += due_ - std::exchange(last_due_, due_);
      setup_.report->elapsed += now - std::exchange(last_left_, now);
    }
  }

  /// A status is timed from the record that follows it, so it never lengthens the replay.
  Time due_of_status([[maybe_unused]] const T& record, Time now) {
    if constexpr (std::is_same_v<T, Trade>) {
      if (!setup_.speed || !origin_ || record.tag() != RecordTag::status) {
        return now;
      }
      const auto rest = std::span(held_).subspan(next_);
      const auto next =
          std::ranges::find_if(rest, [](const Item<T>& item) { return !item.value.is_control(); });
      const std::optional<std::int64_t> time =
          next != rest.end() ? std::invoke(time_of_, next->value) : std::nullopt;
      if (time) {
        const Time due = schedule(*time, now);
        return due + played(std::min(since_latest(status_in(record).ts_recv), 0.0));
      }
    }
    return now;
  }

  /// Returns whether there is room left after them.
  bool pass_statuses_up_to([[maybe_unused]] std::int64_t time, Output<T>& output) {
    if constexpr (std::is_same_v<T, Trade>) {
      while (setup_.statuses != nullptr && output.room() > 0 &&
             (status_ || (status_ = setup_.statuses->pop())) && status_->ts_recv <= time) {
        output.emit(status_record(*status_, no_neighbour()));
        status_.reset();
      }
    }
    return output.room() > 0;
  }
  /// While the record at `latest_` is waited for. Returns when the next is due.
  Time pass_statuses_due(Time now, Time due, Output<T>& output) {
    const double recorded_left = static_cast<double>((due - now).count()) * *setup_.speed;
    pass_statuses_up_to(
        detail::saturating_add(latest_, -static_cast<std::int64_t>(std::min(recorded_left, 9e18))),
        output);
    return status_ ? due + played(std::min(since_latest(status_->ts_recv), 0.0)) : due;
  }

  PaceSetup setup_;
  TimeOf time_of_;
  std::vector<Item<T>> held_;
  std::size_t next_ = 0;
  std::optional<Time> origin_;
  std::int64_t latest_ = 0;
  double position_ = 0;  // Recorded time since the first record, less what was cut.
  Time due_{};
  Time last_due_{};
  Time last_left_{};
  std::optional<Status> status_;
};

}  // namespace tapeline::feeds
