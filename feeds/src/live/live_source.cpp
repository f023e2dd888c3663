#include <algorithm>
#include <utility>

#include <tapeline/feeds/detail/lines/position.hpp>
#include <tapeline/feeds/detail/live/live_input.hpp>

namespace tapeline::feeds {
namespace {

using std::chrono::nanoseconds;

class LiveSource final : public Source<Trade> {
 public:
  LiveSource(LiveInput& input, LivePromises promises) noexcept
      : input_(&input), promises_(promises) {}

  void open(const Context& context) override { input_->open(context); }

  bool wind_down() override {
    input_->wind_down();
    return true;
  }

  Step poll(nanoseconds now, Output<Trade>& output) override {
    Step step;
    TradeQueue& queue = input_->queue;
    if (queue.waiting().empty() && !ended_) {
      step = input_->receive(now.count());
      ended_ = step.done;
    }
    if (!queue.waiting().empty()) {
      emit(queue, output);
    }
    if (step.work > 0 || ended_) {
      const Tally tally = input_->tally();
      output.count_filtered(tally.filtered - counted_.filtered);
      output.count_rejected(tally.rejected - counted_.rejected);
      output.count_dropped(tally.dropped - counted_.dropped);
      counted_ = tally;
    }
    step.done = ended_ && queue.waiting().empty();
    if (queue.waiting().empty()) {
      promise(now, output);
    }
    declare_backlog(now, step.work > 0, output);
    return step;
  }

 private:
  void emit(TradeQueue& queue, Output<Trade>& output) const {
    const auto trades = queue.waiting().first(std::min(queue.waiting().size(), output.room()));
    for (const Trade& trade : trades) {
      output.emit(trade);
    }
    if (promises_.newest_trade != nullptr && !trades.empty()) {
      std::int64_t known = promises_.newest_trade->load(std::memory_order_relaxed);
      while (known < trades.back().ts_recv &&
             !promises_.newest_trade->compare_exchange_weak(known, trades.back().ts_recv,
                                                            std::memory_order_relaxed)) {
      }
    }
    queue.drop(trades.size());
  }

  // A promise does not trail by the window, so the window is taken off here.
  void promise(nanoseconds now, Output<Trade>& output) {
    std::int64_t key = 0;
    if (!promises_.advances || input_->progress() == TradeOutlet::no_progress ||
        __builtin_sub_overflow(input_->progress(), promises_.window, &key) || key == promised_) {
      return;
    }
    // The clock always moves, and a thread that always had a mark to send would never sleep.
    const bool is_needed = promises_.newest_trade == nullptr ||
                           promised_ <= promises_.newest_trade->load(std::memory_order_relaxed);
    if (is_needed && output.room() > 0) {
      output.mark({key, now});
      promised_ = key;
    }
  }

  // Under a hold, how far the sockets have been read is declared even when they were empty, since
  // the merge may be on another thread and this one may lose its CPU.
  void declare_backlog(nanoseconds now, bool may_have_more, Output<Trade>& output) const noexcept {
    const std::optional<std::int64_t> read_through = input_->read_through();
    if (!input_->queue.waiting().empty() || (!read_through && may_have_more)) {
      output.declare_backlog();
    } else if (read_through && (promises_.has_hold || *read_through < now.count())) {
      output.declare_backlog(nanoseconds(after(*read_through, 1)));
    } else {
      output.clear_backlog();
    }
  }

  LiveInput* input_;
  LivePromises promises_;
  std::int64_t promised_ = TradeOutlet::no_progress;
  Tally counted_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Source<Trade>> make_live_source(LiveInput& input, LivePromises promises) {
  return std::make_unique<LiveSource>(input, promises);
}

}  // namespace tapeline::feeds
