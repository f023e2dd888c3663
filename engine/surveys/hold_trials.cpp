#include "engine/surveys/hold_trials.hpp"

#include <deque>
#include <utility>

#include <tapeline/core/detail/junction.hpp>

#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {
namespace {

using Feeds = std::span<const std::size_t>;

/// Keeps what a merge lets go for itself, since only here is it known when that was.
class MeasuredMerge final : public detail::Junction<Trade> {
 public:
  MeasuredMerge(std::unique_ptr<Junction<Trade>> merge, Feeds feeds, HoldOutcome& outcome)
      : merge_(std::move(merge)), feeds_(feeds), outcome_(&outcome) {}

  void open(const Context& context) override { merge_->open(context); }
  void connect(std::span<detail::Ring<Trade>* const> inputs) override { merge_->connect(inputs); }
  [[nodiscard]] std::optional<std::size_t> waiting_on() const noexcept override {
    return merge_->waiting_on();
  }
  [[nodiscard]] detail::ChangedPorts* changed_ports() noexcept override {
    return merge_->changed_ports();
  }

  Step poll(std::chrono::nanoseconds now, Output<Trade>& /*output*/) override {
    const Step step = merge_->poll(now, output_);
    for (const Item<Trade>* item = reader_.peek(); item != nullptr; item = reader_.peek()) {
      if (item->stamp.kind() == ItemKind::record) {
        count(item->value, now.count());
      }
      reader_.pop();
    }
    return step;
  }

 private:
  void count(const Trade& trade, std::int64_t now) {
    const std::size_t feed = feeds_[trade.instrument];
    outcome_->feeds.resize(std::max(outcome_->feeds.size(), feed + 1));
    for (HoldOutcome::Part* const part : {&outcome_->all, &outcome_->feeds[feed]}) {
      part->late += trade.has(TradeFlag::late) ? 1U : 0U;
      part->delay.add(static_cast<std::int64_t>(static_cast<std::uint64_t>(now) -
                                                static_cast<std::uint64_t>(arrival_of(trade))));
    }
  }

  std::unique_ptr<Junction<Trade>> merge_;
  Feeds feeds_;
  HoldOutcome* outcome_;
  detail::Ring<Trade> ring_{256};
  Output<Trade> output_{ring_};
  detail::RingReader<Trade> reader_{ring_};
};

class Trial final : private DecodedFeed {
 public:
  Trial(CaptureMergeSetup setup, Feeds feeds) {
    setup.captures = this;
    setup.merge = std::make_unique<MeasuredMerge>(std::move(setup.merge), feeds, outcome_);
    merge_ = make_capture_merge(std::move(setup));
    merge_->open({.name = "merge", .counters = &counters_});
  }

  /// `flow` says whether more will follow.
  void run_through(const DecodedChunk& chunk, Flow flow) {
    chunk_ = &chunk;
    flow_ = flow;
    for (Step step{.work = 1}; step.work > 0 && !done_; done_ = step.done) {
      step = merge_->poll({}, unused_);
    }
  }

  [[nodiscard]] std::uint64_t late() const noexcept { return outcome_.all.late; }
  [[nodiscard]] HoldOutcome outcome() && {
    outcome_.forced = counters_.total("forced");
    return std::move(outcome_);
  }

 private:
  Flow step(const Observer& observer) override {
    if (chunk_ == nullptr) {
      return flow_ == Flow::end ? Flow::end : Flow::wait;
    }
    for (const Decoded& packet : std::exchange(chunk_, nullptr)->packets) {
      observer(packet);
    }
    return flow_;
  }
  [[nodiscard]] int descriptor() const noexcept override { return -1; }
  [[nodiscard]] Tally tally() const noexcept override { return {}; }

  HoldOutcome outcome_;
  CounterRegistry counters_;
  detail::Ring<Trade> ring_{1};
  Output<Trade> unused_{ring_};
  std::unique_ptr<Source<Trade>> merge_;
  const DecodedChunk* chunk_ = nullptr;
  Flow flow_ = Flow::data;
  bool done_ = false;
};

class ReceivedTrades final : public DecodedFeed {
 public:
  explicit ReceivedTrades(Sorter<Trade>& sorter) noexcept : sorter_(&sorter) {}

  Flow step(const Observer& observer) override {
    const auto [trades, flow] = sorter_->take(Sorter<Trade>::most_read);
    for (Trade trade : trades) {
      trade.set(TradeFlag::late, false);
      observer({0, trade.ts_recv, {&trade, 1}, TradeOutlet::no_progress});
    }
    return flow;
  }
  [[nodiscard]] int descriptor() const noexcept override { return -1; }
  [[nodiscard]] Tally tally() const noexcept override { return {}; }

 private:
  Sorter<Trade>* sorter_;
};

}  // namespace

std::vector<HoldOutcome> try_holds(Recording& recording, std::vector<CaptureMergeSetup> setups,
                                   Feeds feeds, Workers& workers, std::uint64_t most_late) {
  std::deque<Trial> trials;
  std::vector<Trial*> running;
  running.reserve(setups.size());
  for (CaptureMergeSetup& setup : setups) {
    running.push_back(&trials.emplace_back(std::move(setup), feeds));
  }
  const auto run_all = [&](const DecodedChunk& chunk, Flow flow) {
    workers.for_each(running.size(),
                     [&](std::size_t trial) { running[trial]->run_through(chunk, flow); });
    std::erase_if(running, [&](const Trial* trial) { return trial->late() > most_late; });
  };
  DecodedChunk chunk;
  for (recording.rewind(); !running.empty() && recording.read(chunk);) {
    run_all(chunk, Flow::data);
  }
  run_all({}, Flow::end);
  std::vector<HoldOutcome> outcomes;
  outcomes.reserve(trials.size());
  for (Trial& trial : trials) {
    outcomes.push_back(std::move(trial).outcome());
  }
  return outcomes;
}

std::unique_ptr<DecodedFeed> as_received(Sorter<Trade>& by_receive_time) {
  return std::make_unique<ReceivedTrades>(by_receive_time);
}

}  // namespace tapeline::feeds
