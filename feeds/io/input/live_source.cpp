#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/clock_lead.hpp"
#include "feeds/io/input/live_input.hpp"

namespace tapeline::feeds {
namespace {

using std::chrono::nanoseconds;

// How long a feed's first trades, if they are from the future, wait for a second packet to show
// whether its clock is steadily ahead.
constexpr std::int64_t second_opinion_wait = 100'000'000;

// A batch of datagrams that are full of trades, and those that waited behind a gap.
constexpr std::size_t usual_backlog = 4096;

class LiveSource final : public Source<Trade> {
 public:
  LiveSource(LiveInput& input, LivePromises promises) noexcept
      : input_(&input), promises_(promises) {}

  void open(const Context& context) override {
    input_->queue.reserve(usual_backlog);
    input_->open(context);
  }

  [[nodiscard]] std::span<Doorbell* const> doorbells() noexcept override {
    return input_->doorbells();
  }

  bool wind_down() override {
    input_->wind_down();
    return true;
  }

  Step poll(nanoseconds now, Output<Trade>& output) override {
    Step step;
    TradeQueue& queue = input_->queue;
    if (queue.waiting().empty() && !ended_) {
      const std::optional<std::int64_t> reach = clock_.usual_reach();
      if (reach && clock_.lead() == told_lead_ && promises_.newest_trade == nullptr) {
        queue.set_shortcut(&output, *reach, was_idle_);
      }
      step = input_->receive(now.count());
      queue.set_shortcut(nullptr);
      ended_ = step.done;
      was_idle_ = step.work == 0;
      if (step.work > 0 || !first_trades_.empty()) {
        watch_clock(queue, now.count(), step);
      }
    }
    if (clock_.lead() > told_lead_ && output.room() > 0) [[unlikely]] {
      told_lead_ = clock_.lead();
      output.mark({TradeOutlet::no_progress, now, told_lead_});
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
    step.may_park = step.may_park && queue.waiting().empty();
    if (queue.waiting().empty() && first_trades_.empty()) {
      promise(now, output);
    }
    declare_backlog(now, step.work > 0, output);
    return step;
  }

 private:
  void watch_clock(TradeQueue& queue, std::int64_t now, Step& step) {
    bool has_learnt = false;
    for (const Trade& trade : queue.waiting()) {
      has_learnt |=
          trade.knows(TradeField::ts_recv) && clock_.observe(trade.ts_event, trade.ts_recv);
    }
    if (queue.waiting().empty() && input_->progress() != TradeOutlet::no_progress &&
        promises_.newest_trade == nullptr && first_trades_.empty()) {
      has_learnt |= clock_.observe(input_->progress(), now);
    }
    if (has_learnt) [[unlikely]] {
      input_->report_clock_lead(clock_.lead());
    }
    if (clock_.is_undecided() || !first_trades_.empty()) [[unlikely]] {
      keep_first_trades(queue, now, step);
    }
  }

  [[gnu::cold]] void keep_first_trades(TradeQueue& queue, std::int64_t now, Step& step) {
    first_trades_.insert(first_trades_.end(), queue.waiting().begin(), queue.waiting().end());
    queue.clear();
    if (first_trades_.empty()) {
      return;
    }
    waiting_since_ = waiting_since_.value_or(now);
    const std::int64_t due = after(*waiting_since_, second_opinion_wait);
    if (clock_.is_undecided() && !ended_ && now >= *waiting_since_ && now < due) {
      step.deadline = std::min(step.deadline, nanoseconds(due));
      return;
    }
    std::ranges::for_each(first_trades_, [&](const Trade& trade) { queue.push(trade); });
    first_trades_.clear();
    ++step.work;
  }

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
      output.mark({key, nanoseconds(input_->last_arrival().value_or(now.count())), told_lead_});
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
  ClockLead clock_;
  nanoseconds told_lead_{};
  std::vector<Trade> first_trades_;
  std::optional<std::int64_t> waiting_since_;
  bool ended_ = false;
  bool was_idle_ = false;
};

}  // namespace

std::unique_ptr<Source<Trade>> make_live_source(LiveInput& input, LivePromises promises) {
  return std::make_unique<LiveSource>(input, promises);
}

}  // namespace tapeline::feeds
