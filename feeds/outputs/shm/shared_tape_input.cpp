#include "feeds/outputs/shm/shared_tape_input.hpp"

#include <limits>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/subscriber.hpp>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/delivered_trades.hpp"
#include "feeds/io/input/live_input.hpp"
#include "feeds/outputs/shm/recorded_past.hpp"

namespace tapeline::feeds {
namespace {

class SharedTapeInput final : public LiveInput {
 public:
  SharedTapeInput(FeedInput& input, const TradeSchema& schema, const SharedTapeOptions& options)
      : outlet_(input, schema, queue),
        name_(options.name),
        follows_(options.follows),
        itself_(outlet_.instrument({}, "shm://" + name_)),
        dropped_(outlet_.conditions(dropped_reason)),
        instruments_(outlet_.memory()),
        conditions_(outlet_.memory()) {
    if (options.follows || !options.recording.empty()) {
      delivered_.emplace(outlet_.memory());
    }
    if (!options.recording.empty()) {
      past_.emplace(with_date(options.recording, input.options), input, schema);
      return;
    }
    begin(Subscriber::open(name_, options.start));
    if (tape_ && tape_->has_joined_late()) {
      outlet_.lose_track();
      take_current();
    }
  }

  void open(const Context& context) override { up_ = &context.counter("up"); }

  Step receive(std::int64_t now) override {
    constexpr std::size_t most_at_once = 256;
    Step step;
    now_ = now;
    if (past_) [[unlikely]] {
      step.work = read_past();
    } else if ((!tape_ || ended_) && is_time_to_look(now)) [[unlikely]] {
      // It was there before them all.
      begin(tape_ ? tape_->successor() : Subscriber::open(name_, Subscriber::Start::first));
    }
    if (winds_down_ && !left_ && (!past_ || step.work == 0)) {
      left_ = tape_ ? tape_->backlog() : 0;
    }
    for (; tape_ && step.work < most_at_once && !ended_ && left_ != 0U; ++step.work) {
      const std::optional<Subscriber::Event> event = tape_->next_record();
      if (!event) {
        if (is_time_to_look(now)) {
          alive_at_ = std::max(alive_at_, std::exchange(checked_at_, utc_now()));
          tape_->check_publisher();
        }
        break;
      }
      std::visit([this](const auto& one) { take(one); }, *event);
    }
    step.done = (ended_ && (!follows_ || winds_down_)) || left_ == 0U;
    up_->set(tape_ && !ended_ && !step.done ? 1 : 0);
    if (step.done) {
      add_findings();
    }
    return step;
  }

  void wind_down() noexcept override { winds_down_ = true; }

  [[nodiscard]] int descriptor() const noexcept override { return -1; }
  [[nodiscard]] Tally tally() const noexcept override {
    Tally tally = outlet_.tally();
    tally.dropped = missed_.trades;
    return tally;
  }
  [[nodiscard]] std::string description() const override { return "shm://" + name_; }

 private:
  bool is_time_to_look(std::int64_t now) noexcept {
    constexpr std::int64_t interval = 2'000'000;
    const bool is_time = now < looked_at_ || now >= after(looked_at_, interval);
    looked_at_ = is_time ? now : looked_at_;
    return is_time;
  }

  void begin(std::optional<Subscriber> run) {
    if (!run) {
      return;
    }
    tape_ = std::move(run);
    if (delivered_) {
      delivered_->begin_run();
    }
    ended_ = false;
    trades_ = 0;
    alive_at_ = checked_at_ = utc_now();
    instruments_.clear();
    conditions_.clear();
    outlet_.input().recordings.begin(/*is_live=*/true);
    run_ = &outlet_.input().recordings.current();
    run_->has_records = tape_->has_joined_late();
    if (tape_->has_missed_a_run()) {
      outlet_.flag_gap();
      outlet_.input().findings.loss(
          "a whole run of its publisher came and went while this reader was busy. Read the "
          "recordings, or pass <<allow-loss>>.");
    }
  }

  std::size_t read_past() {
    std::array<Trade, 256> batch;
    const Read got = past_.value().read(batch);
    for (Trade record : std::span(batch).first(got.size)) {
      if (record.is_control()) {
        outlet_.report(status_in(record));
        continue;
      }
      // The ring has only the kind of a channel, and a symbol must keep its number.
      const Instrument& named = outlet_.schema().names->instrument(record.instrument);
      const auto [entry, is_new] = instruments_.try_emplace(record.instrument);
      record.instrument = entry->second =
          is_new ? outlet_.recorded(named.venue, named.symbol, {.kind = named.channel.kind})
                 : entry->second;
      give(record);
    }
    if (got.size == 0 && is_time_to_look(now_)) {
      join();
    }
    return got.size;
  }

  void join() {
    std::optional<RecordedPast::Junction> junction = past_.value().join(name_, now_);
    if (!junction) {
      return;
    }
    past_.reset();
    begin(std::move(junction->tape));
    if (junction->has_hole) {
      outlet_.flag_gap();
      outlet_.input().findings.loss(
          "its recording does not reach what its ring still has, so records between them are "
          "missing. Check that recording= is this publisher's, and raise its ,capacity=.");
    }
    for (const Status& status : junction->passed) {
      if (!is_loss(status.kind)) {
        take(status);
      }
    }
  }

  void emit(Trade record) {
    record.instrument = instrument(record.instrument);
    record.conditions = conditions(record.conditions);
    give(record);
  }

  void give(const Trade& record) {
    if (delivered_ && record.is_trade() && !delivered_->admits(record)) {
      outlet_.filter();
    } else {
      outlet_.emit(record);
    }
  }

  // A quote that has not changed must still follow the stale one that was given in its place.
  void take_current() {
    if (!outlet_.schema().kinds.quotes && !outlet_.schema().needs_nbbo()) {
      return;
    }
    for (Trade record : tape_.value().current_records()) {
      if (record.ts_event < latest_) {
        record.ts_event = latest_;
        record.set(TradeFlag::time_inferred);
      }
      emit(record);
    }
  }

  void take(const Trade& record) {
    latest_ = record.ts_event;
    read_at_ = now_;
    run_->has_records = true;
    run_->delivered_at = std::max(run_->delivered_at, record.ts_recv);
    emit(record);
    count_read(1);
  }
  void take(Status status) {
    status.instrument = instrument(status.instrument);
    status.reason = conditions(status.reason);
    outlet_.relay(status);
  }
  void take(const Subscriber::Missed& missed) {
    missed_.trades += missed.trades;
    missed_.statuses += missed.statuses;
    if (missed.trades > 0) {
      outlet_.flag_gap();
      outlet_.report({utc_now(), trades_ + 1, trades_ + missed.trades, itself_, dropped_});
      take_current();
    }
    count_read(missed.trades);
  }
  void take(const Subscriber::End& end) {
    ended_ = true;
    run_->end(alive_at_);
    if (end.clean && follows_) {
      outlet_.lose_track();
    } else if (end.clean) {
      // The tape has no heartbeats, so its publisher was heard until now.
      outlet_.promised = after(latest_, std::max<std::int64_t>(now_ - read_at_, 0));
      outlet_.end_quotes();
    } else {
      outlet_.lose_track();
      run_->cut.loss(
          "its publisher failed or was killed, so the tape stops short. Start it with <<resume>> "
          "and read it with ,follow=true, or pass <<allow-loss>>.");
      outlet_.report({.ts_recv = utc_now(),
                      .instrument = itself_,
                      .reason = outlet_.conditions("no publisher"),
                      .kind = StatusKind::feed_down});
    }
  }

  void count_read(std::uint64_t trades) noexcept {
    trades_ += trades;
    if (left_) {
      *left_ -= std::min(*left_, trades);
    }
  }

  std::uint32_t instrument(std::uint32_t number) {
    const auto [entry, is_new] = instruments_.try_emplace(number);
    if (is_new) [[unlikely]] {
      entry->second = outlet_.recorded(tape_->venue(number), tape_->symbol(number),
                                       {.kind = tape_->feed_kind(number)});
    }
    return entry->second;
  }
  std::uint16_t conditions(std::uint16_t number) {
    const auto [entry, is_new] = conditions_.try_emplace(number);
    if (is_new) [[unlikely]] {
      entry->second = outlet_.exact_conditions(tape_->conditions(number));
    }
    return entry->second;
  }

  void add_findings() const {
    Findings& findings = outlet_.input().findings;
    if (!tape_) {
      findings.note("nobody published it. Check the name, and that both run as one user.");
    }
    if (missed_.trades > 0 || missed_.statuses > 0) {
      findings.loss(
          fmt::format("this reader fell behind, and missed {} trades and {} statuses. Raise the "
                      "publisher's ,capacity=, or pass <<allow-loss>>.",
                      missed_.trades, missed_.statuses));
    }
  }

  TradeOutlet outlet_;
  std::string name_;
  bool follows_;
  std::optional<RecordedPast> past_;
  std::optional<Subscriber> tape_;
  RecordedRun* run_ = nullptr;  // Its own.
  std::uint32_t itself_;
  std::uint16_t dropped_;
  std::uint64_t trades_ = 0;  // Read or missed.
  std::pmr::unordered_map<std::uint32_t, std::uint32_t> instruments_;
  std::pmr::unordered_map<std::uint16_t, std::uint16_t> conditions_;
  std::optional<DeliveredTrades> delivered_;
  Subscriber::Missed missed_;
  std::int64_t now_ = 0;
  std::int64_t read_at_ = 0;
  std::int64_t alive_at_ = 0;  // These two are UTC. The publisher lived at least until then.
  std::int64_t checked_at_ = 0;
  std::int64_t looked_at_ = 0;
  std::int64_t latest_ = std::numeric_limits<std::int64_t>::min();
  bool winds_down_ = false;
  std::optional<std::uint64_t> left_;  // Of the trades that had been published by then.
  bool ended_ = false;
  Counter* up_ = nullptr;
};

}  // namespace

std::unique_ptr<LiveInput> open_shared_tape(FeedInput& input, const TradeSchema& schema,
                                            const SharedTapeOptions& options) {
  return std::make_unique<SharedTapeInput>(input, schema, options);
}

}  // namespace tapeline::feeds
