// The merge is always left to do all that it can before the captures' clock moves on, so the result
// depends on the captures alone.

#include "feeds/wire/streams/capture_merge.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <utility>

#include <tapeline/core/detail/output_control.hpp>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/stream_end.hpp"
#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/wire/streams/lane.hpp"

namespace tapeline::feeds {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

class CaptureMerge final : public Source<Trade> {
 public:
  explicit CaptureMerge(CaptureMergeSetup setup) noexcept : setup_(std::move(setup)) {}

  void open(const Context& context) override {
    std::vector<detail::Ring<Trade>*> rings;
    rings.reserve(setup_.ports.size());
    lanes_.reserve(setup_.ports.size());
    is_busy_.resize(setup_.ports.size());
    for (std::uint32_t port = 0; port < setup_.ports.size(); ++port) {
      lanes_.push_back(std::make_unique<Lane>(setup_.options.capacity, context.memory));
      rings.push_back(&lanes_.back()->ring());
      if (setup_.ports[port].trades == 0) {
        busy_lane(port).end();
      }
      if (setup_.ports[port].reader != nullptr) {
        other_inputs_.push_back(port);
      }
    }
    setup_.merge->open(context);
    setup_.merge->connect(rings);
    changes_ = setup_.merge->changed_ports();
    for (std::uint32_t port = 0; changes_ != nullptr && port < lanes_.size(); ++port) {
      changes_->set_announced(port, true);
    }
    forced_ = &context.counter(forced_by_quiet_stream);
  }

  Step poll(std::chrono::nanoseconds /*now*/, Output<Trade>& output) override {
    constexpr std::size_t most_rounds = 256;
    Step step;
    for (; step.work < most_rounds && !step.done && output.room() > 0; ++step.work) {
      if (step.descriptor = read_other_inputs(); step.descriptor >= 0) {
        break;
      }
      // Taking marks is no work to the merge, yet it makes room for what a lane still holds.
      const bool may_flush_more = flush() && !busy_.empty();
      const Step merged = merge(output);
      step.done = merged.done;
      if (!may_flush_more && merged.work == 0 && !move_on(merged.deadline.count())) {
        step.descriptor = setup_.captures->descriptor();
        break;
      }
    }
    // What is left after the last trade may still hold a gap, or trades that are filtered.
    if (step.done && !ended_) {
      step.done = false;
      step.descriptor = move_on(Limits::max()) ? -1 : setup_.captures->descriptor();
    }
    for (; step.done && !last_losses_.empty() && output.room() > 0; last_losses_.pop_front()) {
      output.emit(last_losses_.front());
    }
    step.done = step.done && last_losses_.empty();
    step.work += count_left_out(output) ? 1U : 0U;
    return step;
  }

 private:
  struct Event {
    static constexpr std::uint32_t no_trade = std::numeric_limits<std::uint32_t>::max();

    std::int64_t now = 0;
    std::int64_t progress = 0;  // If there is no trade.
    std::uint32_t port = 0;
    std::uint32_t trade = no_trade;  // In `trades_`.
  };

  /// For whatever adds to a lane or ends it. Only those are flushed, so a quiet port costs nothing.
  Lane& busy_lane(std::uint32_t port) {
    if (std::exchange(is_busy_[port], 1) == 0) {
      busy_.push_back(port);
    }
    return *lanes_[port];
  }

  /// Returns a descriptor if one of them must be waited for.
  int read_other_inputs() {
    for (const std::uint32_t port : other_inputs_) {
      InputReader<Trade>* const reader = setup_.ports[port].reader;
      Lane& lane = busy_lane(port);
      // More than a ring takes, so that the merge never finds this port empty by our fault.
      while (!lane.is_ending() && lane.trades_waiting() <= setup_.options.capacity) {
        const Read got = reader->read(batch_);
        if (got.flow == Flow::wait) {
          return reader->descriptor();
        }
        for (const Trade& trade : std::span(batch_).first(got.size)) {
          lane.add(trade, setup_.options.max_hold ? arrival_of(trade) : Limits::min());
        }
        if (got.flow == Flow::end) {
          lane.end();
        }
      }
    }
    return -1;
  }

  bool flush() noexcept {
    bool moved = false;
    std::size_t still_busy = 0;
    for (const std::uint32_t port : busy_) {
      Lane& lane = *lanes_[port];
      moved |= lane.flush(ended_ ? Limits::max() : now_, setup_.key);
      if (changes_ != nullptr) {
        changes_->changed.add(port);
      }
      is_busy_[port] = lane.is_empty() ? 0 : 1;
      busy_[still_busy] = port;
      still_busy += is_busy_[port];
    }
    busy_.resize(still_busy);
    return moved;
  }

  Step merge(Output<Trade>& output) {
    const std::uint64_t before = detail::OutputControl::ledger(output).out;
    const std::int64_t now = std::min(now_, Limits::max() - 1);
    const Step step = setup_.merge->poll(std::chrono::nanoseconds(now), output);
    forced_->add(forcing_ ? detail::OutputControl::ledger(output).out - before : 0);
    return step;
  }

  /// Once the merge can do no more. False if the captures must be waited for.
  bool move_on(std::int64_t deadline) {
    forcing_ = overtake_quiet_stream();
    if (forcing_) {
      return true;
    }
    if (events_.empty()) {
      return read_captures();
    }
    const bool keeps_time = setup_.options.max_hold.has_value();
    if (keeps_time && deadline < events_.front().now) {
      now_ = std::max(now_, deadline);
      return true;
    }
    if (keeps_time && !setup_.options.marks && !setup_.options.late_target) {
      hand_over_idle_promises(deadline);
      if (deadline < events_.front().now) {
        return true;
      }
    }
    // However much one read gave, the merge looks at the buffer between these.
    std::size_t room = 256;
    do {
      hand_over_next();
    } while (!events_.empty() && (keeps_time ? events_.front().now <= now_ : --room > 0));
    return true;
  }

  /// Most packets bring only a promise, which moves nothing unless a trade waits for that port.
  void hand_over_idle_promises(std::int64_t deadline) {
    const std::optional<std::size_t> awaited =
        deadline == Limits::max() ? std::nullopt : setup_.merge->waiting_on();
    const auto is_idle = [&](const Event& event) {
      return event.trade == Event::no_trade && event.port != awaited;
    };
    // Events of one time are given together.
    while (events_.size() > 1 && is_idle(events_[0]) &&
           events_[0].now < std::min(deadline, events_[1].now)) {
      hand_over_next();
    }
  }

  void hand_over_next() {
    now_ = std::max(now_, events_.front().now);
    hand_over(events_.front());
    events_ = events_.subspan(1);
  }

  bool overtake_quiet_stream() {
    std::size_t waiting = 0;
    std::pair<std::size_t, std::int64_t> longest;  // Of two as long, the lower port.
    for (const std::uint32_t port : busy_) {
      if (setup_.ports[port].reader == nullptr) {
        waiting += lanes_[port]->trades_waiting();
        longest = std::max(longest, {lanes_[port]->trades_waiting(), -std::int64_t{port}});
      }
    }
    if (waiting <= setup_.options.buffer) {
      return false;
    }
    const std::optional<std::size_t> quiet = setup_.merge->waiting_on();
    const std::int64_t sent = lanes_[static_cast<std::size_t>(-longest.second)]->highest_sent();
    return quiet && setup_.ports[*quiet].reader == nullptr &&
           busy_lane(static_cast<std::uint32_t>(*quiet))
               .promise(std::min(sent, Limits::max() - 1) + 1, now_);
  }

  bool read_captures() {
    read_.clear();
    trades_.clear();
    const Flow flow = setup_.captures->step([this](const auto& decoded) { observe(decoded); });
    events_ = read_;
    if (flow == Flow::end && events_.empty()) {
      ended_ = true;
      for (std::uint32_t port = 0; port < lanes_.size(); ++port) {
        if (setup_.ports[port].reader == nullptr) {
          busy_lane(port).end();
        }
      }
    }
    return flow != Flow::wait;
  }

  void observe(const DecodedFeed::Decoded& decoded) {
    if (!setup_.shared_port && decoded.stream >= setup_.port_of_stream.size()) {
      throw changed();
    }
    const auto port = static_cast<std::uint32_t>(
        setup_.shared_port ? *setup_.shared_port : setup_.port_of_stream[decoded.stream]);
    if (lanes_[port]->set_clock_lead(decoded.clock_lead)) {
      busy_lane(port);
    }
    for (const Trade& trade : decoded.trades) {
      read_.push_back({decoded.now, 0, port, static_cast<std::uint32_t>(trades_.size())});
      trades_.push_back(trade);
    }
    // A promise does not trail by the window, so the window is taken off here.
    std::int64_t key = 0;
    if (setup_.orders_advance_ports && decoded.progress != TradeOutlet::no_progress &&
        !__builtin_sub_overflow(decoded.progress, setup_.options.port_reorder[port], &key)) {
      read_.push_back({decoded.now, key, port});
    }
  }

  void hand_over(const Event& event) {
    Lane& lane = busy_lane(event.port);
    if (event.trade == Event::no_trade) {
      lane.promise(event.progress, event.now);
      return;
    }
    const Trade& trade = trades_[event.trade];
    if (is_stream_end(trade) && !setup_.shared_port) {
      return;
    }
    if (trade.is_control()) {
      // A port closes with its last trade, so that the others need not wait for it.
      lane.is_ending() ? last_losses_.push_back(trade) : lane.add(trade, event.now);
      return;
    }
    if (lane.is_ending()) {
      throw changed();
    }
    lane.add(trade, event.now);
    if (std::optional<std::uint64_t>& left = setup_.ports[event.port].trades;
        left && --*left == 0) {
      for (const Trade& end : setup_.ports[event.port].ends) {
        lane.add(end, event.now);
      }
      lane.end();
    }
  }

  bool count_left_out(Output<Trade>& output) noexcept {
    Tally tally = setup_.captures->tally();
    for (const std::uint32_t port : other_inputs_) {
      tally += setup_.ports[port].reader->tally();
    }
    output.count_filtered(tally.filtered - counted_.filtered);
    output.count_rejected(tally.rejected - counted_.rejected);
    return std::exchange(counted_, tally).all() != tally.all();
  }

  static FeedError changed() {
    return FeedError{
        "a capture changed after its streams were counted. Run again once it is complete."};
  }

  CaptureMergeSetup setup_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<std::uint32_t> other_inputs_;  // The ports that have a reader.
  std::vector<std::uint32_t> busy_;
  std::vector<std::uint32_t> is_busy_;
  detail::ChangedPorts* changes_ = nullptr;
  std::vector<Event> read_;
  std::vector<Trade> trades_;
  std::span<const Event> events_;  // Those that have not been handed over.
  std::deque<Trade> last_losses_;
  std::array<Trade, 256> batch_{};
  std::int64_t now_ = Limits::min();
  Tally counted_;
  Counter* forced_ = nullptr;
  bool forcing_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Source<Trade>> make_capture_merge(CaptureMergeSetup setup) {
  return std::make_unique<CaptureMerge>(std::move(setup));
}

}  // namespace tapeline::feeds
