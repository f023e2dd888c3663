#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/core/loss.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::feeds {

/// Stands before an output that must not hold the merge up. Its edge is the output's backlog, and
/// what finds that full is dropped and counted.
///
/// Among trades, the drop leaves a loss in its place and the flag `gap` on the next trade. Losses
/// themselves are never dropped: they wait here, which allocates only once the backlog is full.
template <class T>
class OutputBacklog final : public Operator<T, T> {
 public:
  /// `drop` is the loss to leave, but for its numbers and its time. `is_ending` gives the flag to
  /// raise after the last record, and is called when the operator is opened.
  OutputBacklog(std::size_t inputs, Status drop, std::function<std::atomic<bool>&()> is_ending)
      : open_inputs_(inputs, true), drop_(drop), find_flag_(std::move(is_ending)) {}

  void open(const Context& /*context*/) override { is_ending_ = &find_flag_(); }

  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& output) override {
    std::span<const Item<T>> rest = batch;
    if (send_losses(output) && send_prevailing(output)) [[likely]] {
      rest = rest.subspan(send_first_after_drop(rest.front(), output));
      rest = rest.subspan(output.emit_while_room(rest));
    }
    offered_ += batch.size();
    if (!rest.empty()) [[unlikely]] {
      drop(rest);
      output.count_dropped(rest.size());
    }
    return batch.size();
  }

  bool control(std::size_t /*input*/, const Item<T>& record, Output<T>& output) override {
    if constexpr (has_losses) {
      if (record.value.tag() == RecordTag::prevailing) {
        prevailing_ = record;
        return true;
      }
    }
    if (send_losses(output) && output.room() > 0) {
      output.emit(record);
    } else {
      losses_.push_back(record);
    }
    return true;
  }

  /// Marks would take the room of records.
  bool progress(std::size_t /*input*/, Mark /*mark*/, Output<T>& /*output*/) override {
    return true;
  }

  Step poll(std::chrono::nanoseconds /*now*/, Output<T>& output) override {
    send_losses(output);
    return {};
  }

  bool finish(std::size_t input, Output<T>& output) override {
    open_inputs_[input] = false;
    if (std::ranges::count(open_inputs_, true) > 0) {
      return true;
    }
    is_ending_->store(true, std::memory_order_relaxed);
    return send_losses(output);
  }

 private:
  static constexpr bool has_losses = std::is_same_v<T, Trade>;

  /// Whether none is left waiting.
  bool send_losses(Output<T>& output) {
    for (; !losses_.empty() && output.room() > 0; losses_.pop_front()) {
      output.emit(losses_.front());
    }
    return losses_.empty();
  }

  /// A trade's quote is sent or dropped with it. Returns whether the trade may follow.
  bool send_prevailing(Output<T>& output) {
    if (prevailing_ && output.room(2) >= 2) {
      output.emit(*prevailing_);
      prevailing_.reset();
    }
    return !prevailing_;
  }

  /// Returns how many it sent.
  std::size_t send_first_after_drop([[maybe_unused]] const Item<T>& item,
                                    [[maybe_unused]] Output<T>& output) {
    if constexpr (has_losses) {
      if (has_dropped_ && output.room() > 0) [[unlikely]] {
        Trade trade = item.value;
        trade.set(TradeFlag::gap);
        output.emit(trade, item.stamp);
        has_dropped_ = false;
        return 1;
      }
    }
    return 0;
  }

  [[gnu::cold]] void drop(std::span<const Item<T>> records) {
    for (const Item<T>& item : records) {
      RecordTraits<T>::discard(item.value);
    }
    if constexpr (has_losses) {
      const bool goes_on = !losses_.empty() && status_in(losses_.back().value) == drop_;
      if (goes_on) {
        losses_.pop_back();
      } else {
        drop_.first = offered_ - records.size() + 1;
        drop_.ts_recv = records.front().value.ts_recv;
      }
      drop_.last = offered_;
      losses_.emplace_back(status_record(drop_, records.back().value), records.back().stamp);
      has_dropped_ = true;
    }
  }

  std::vector<bool> open_inputs_;
  Status drop_;  // The latest.
  std::function<std::atomic<bool>&()> find_flag_;
  std::atomic<bool>* is_ending_ = nullptr;
  std::deque<Item<T>> losses_;
  std::optional<Item<T>> prevailing_;
  std::uint64_t offered_ = 0;
  bool has_dropped_ = false;
};

}  // namespace tapeline::feeds
