#include "engine/surveys/hold_trials.hpp"

#include <deque>
#include <utility>

#include <tapeline/core/detail/junction.hpp>

#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {
namespace {

using FeedOf = std::function<std::size_t(const Trade&)>;

/// What one step of the recording gave.
struct Chunk {
  void take_from(DecodedFeed& recording) {
    packets.clear();
    counts.clear();
    trades.clear();
    flow = recording.step([this](const DecodedFeed::Decoded& decoded) {
      packets.push_back(decoded);
      counts.push_back(decoded.trades.size());
      trades.insert(trades.end(), decoded.trades.begin(), decoded.trades.end());
    });
    std::span<const Trade> rest = trades;
    for (std::size_t packet = 0; packet < packets.size(); ++packet) {
      packets[packet].trades = rest.first(counts[packet]);
      rest = rest.subspan(counts[packet]);
    }
  }

  Flow flow = Flow::data;
  std::vector<DecodedFeed::Decoded> packets;
  std::vector<std::size_t> counts;
  std::vector<Trade> trades;
};

/// Keeps what a merge lets go for itself, since only here is it known when that was.
class MeasuredMerge final : public detail::Junction<Trade> {
 public:
  MeasuredMerge(std::unique_ptr<Junction<Trade>> merge, const FeedOf& feed_of, HoldOutcome& outcome)
      : merge_(std::move(merge)), feed_of_(&feed_of), outcome_(&outcome) {}

  void open(const Context& context) override { merge_->open(context); }
  void connect(std::span<detail::Ring<Trade>* const> inputs) override { merge_->connect(inputs); }
  [[nodiscard]] std::optional<std::size_t> waiting_on() const noexcept override {
    return merge_->waiting_on();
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
    const std::size_t feed = (*feed_of_)(trade);
    outcome_->feeds.resize(std::max(outcome_->feeds.size(), feed + 1));
    for (HoldOutcome::Part* const part : {&outcome_->all, &outcome_->feeds[feed]}) {
      part->late += trade.has(TradeFlag::late) ? 1U : 0U;
      part->delay.add(static_cast<std::int64_t>(static_cast<std::uint64_t>(now) -
                                                static_cast<std::uint64_t>(arrival_of(trade))));
    }
  }

  std::unique_ptr<Junction<Trade>> merge_;
  const FeedOf* feed_of_;
  HoldOutcome* outcome_;
  detail::Ring<Trade> ring_{256};
  Output<Trade> output_{ring_};
  detail::RingReader<Trade> reader_{ring_};
};

class Trial final : private DecodedFeed {
 public:
  Trial(CaptureMergeSetup setup, const FeedOf& feed_of) {
    setup.captures = this;
    setup.merge = std::make_unique<MeasuredMerge>(std::move(setup.merge), feed_of, outcome_);
    merge_ = make_capture_merge(std::move(setup));
    merge_->open({.name = "merge", .counters = &counters_});
  }

  void run_through(const Chunk& chunk) {
    chunk_ = &chunk;
    for (Step step{.work = 1}; step.work > 0 && !done_; done_ = step.done) {
      step = merge_->poll({}, unused_);
    }
  }

  [[nodiscard]] HoldOutcome outcome() && {
    outcome_.forced = counters_.total("forced");
    return std::move(outcome_);
  }

 private:
  Flow step(const Observer& observer) override {
    if (chunk_ == nullptr) {
      return last_flow_ == Flow::end ? Flow::end : Flow::wait;
    }
    std::ranges::for_each(chunk_->packets, observer);
    return last_flow_ = std::exchange(chunk_, nullptr)->flow;
  }
  [[nodiscard]] int descriptor() const noexcept override { return -1; }
  [[nodiscard]] Tally tally() const noexcept override { return {}; }

  HoldOutcome outcome_;
  CounterRegistry counters_;
  detail::Ring<Trade> ring_{1};
  Output<Trade> unused_{ring_};
  std::unique_ptr<Source<Trade>> merge_;
  const Chunk* chunk_ = nullptr;
  Flow last_flow_ = Flow::data;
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

std::vector<HoldOutcome> try_holds(DecodedFeed& recording, std::vector<CaptureMergeSetup> setups,
                                   const FeedOf& feed_of, Workers& workers) {
  std::deque<Trial> trials;
  for (CaptureMergeSetup& setup : setups) {
    trials.emplace_back(std::move(setup), feed_of);
  }
  for (Chunk chunk; chunk.flow != Flow::end;) {
    chunk.take_from(recording);
    std::ranges::for_each(chunk.trades, std::ref(feed_of));
    workers.for_each(trials.size(), [&](std::size_t trial) { trials[trial].run_through(chunk); });
  }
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
