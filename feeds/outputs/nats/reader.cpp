#include "feeds/outputs/nats/reader.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "feeds/io/input/delivered_trades.hpp"
#include "feeds/outputs/nats/fetcher.hpp"
#include "feeds/outputs/nats/position_file.hpp"

namespace tapeline::feeds::nats {
namespace {

using Cause = Missed::Cause;

/// By Cause. Each may be given the count of trades.
constexpr std::array<std::string_view, Missed::causes> loss_sentences{
    "its sender dropped {} trades. Raise the sender's backlog=",
    "messages have expired, been purged or been damaged, and {} trades with them. Keep them longer",
    "two senders wrote to it at once, and {} trades of the earlier were left out. Give each its "
    "own subject",
    "a run stops with no end and another follows, so trades may be missing. See why its sender "
    "died",
    "its sender failed, so the tape stops short. See that run's messages",
    "messages were removed from the stream before they were read, and may have held whole runs. "
    "Keep them longer",
    "the stream was made anew while it was being read, so trades may be missing. Send them again"};

std::string or_accept(const std::string& sentences) {
  return sentences + ", or pass <<allow-loss>>.";
}

std::string loss_of(Cause cause, std::uint64_t trades) {
  return or_accept(
      fmt::format(fmt::runtime(loss_sentences.at(static_cast<std::size_t>(cause))), trades));
}

/// How long a reader that is told to stop may read on towards the stop line.
constexpr std::chrono::nanoseconds time_for_a_backlog = std::chrono::seconds(10);
constexpr std::chrono::nanoseconds time_for_a_live_sender = std::chrono::seconds(1);

ReaderOptions resumed(ReaderOptions options, const std::optional<PositionFile>& file) {
  if (file && file->saved()) {
    options.start = ReaderOptions::Start::position;
    options.position = *file->saved();
  }
  return options;
}

std::optional<PositionFile> open_position_file(const std::string& path) {
  return path.empty() ? std::nullopt : std::optional<PositionFile>(std::in_place, path);
}

/// The merge's end of a Fetcher. Its position moves only with what it has given the merge.
class SubjectReader final : public Reader {
 public:
  SubjectReader(FeedInput& input, const TradeSchema& schema, const ReaderOptions& options,
                StopLine& line)
      : outlet_(input, schema, queue),
        key_(schema.key),
        line_(&line),
        url_(options.place.url),
        file_(open_position_file(options.position_file)),
        fetcher_(resumed(options, file_), schema.key,
                 {[this](std::string_view venue, std::string_view symbol, FeedChannel channel) {
                    return outlet_.recorded(venue, symbol, channel);
                  },
                  [this](std::string_view text) { return outlet_.exact_conditions(text); }}),
        position_(fetcher_.first_position()),
        itself_(outlet_.instrument({}, url_)),
        dropped_(outlet_.conditions(dropped_reason)),
        no_sender_(outlet_.conditions("its sender is silent")),
        no_broker_(outlet_.conditions("the broker cannot be reached")) {
    ++line.readers;
    if (options.follows) {
      delivered_.emplace(outlet_.memory());
    }
    begin_run();
    add_first_notes(options);
  }

  void open(const Context& context) override {
    up_ = &context.counter("up");
    duplicates_counter_ = &context.counter("duplicates");
    fetcher_.start();
  }

  Step receive(std::int64_t now) override {
    constexpr std::size_t most_at_once = 256;
    Step step;
    // Read first: once all are stopping, the line is where it will stay.
    const bool is_line_final = line_->stopping == line_->readers;
    bool is_at_line = false;
    for (; step.work < most_at_once && !end_ && fetcher_.events.read_available() > 0; ++step.work) {
      const Event& event = fetcher_.events.front();
      if (const auto* const trade = std::get_if<Trade>(&event)) [[likely]] {
        is_at_line = is_stopping_ && is_past_line(*trade);
        if (is_at_line) {
          break;
        }
      }
      std::visit([this](const auto& one) { this->take(one); }, event);
      fetcher_.events.pop();
    }
    if (!is_stopping_) {
      raise_line();
    }
    step.done = end_ || (is_stopping_ && is_line_final && may_stop(is_at_line, step.work, now));
    up_->set(step.done || is_down() ? 0 : 1);
    if (step.done) {
      wind_down();
      add_findings();
    }
    return step;
  }

  void wind_down() noexcept override {
    if (!std::exchange(is_stopping_, true)) {
      ++line_->stopping;
    }
  }

  [[nodiscard]] std::optional<std::int64_t> read_through() const noexcept override {
    return lull_ == Lull::backlog ? std::optional(std::numeric_limits<std::int64_t>::min())
                                  : std::nullopt;
  }
  [[nodiscard]] std::int64_t progress() const noexcept override { return outlet_.progress(); }
  [[nodiscard]] int descriptor() const noexcept override { return -1; }
  [[nodiscard]] Tally tally() const noexcept override {
    Tally tally = outlet_.tally();
    for (const std::optional<std::uint64_t>& trades : missed_) {
      tally.dropped += trades.value_or(0);
    }
    return tally;
  }
  [[nodiscard]] std::string description() const override { return url_; }
  [[nodiscard]] Position position() const noexcept override { return position_; }
  [[nodiscard]] std::uint64_t duplicates() const noexcept override { return duplicates_; }

 private:
  void begin_run() {
    outlet_.input().recordings.begin(/*is_live=*/true);
    run_ = &outlet_.input().recordings.current();
    run_->has_records = true;
    if (delivered_) {
      delivered_->begin_run();
    }
  }

  void take(Trade trade) {
    ++position_.trades;
    if (is_down()) [[unlikely]] {
      outlet_.set_silent(false);
    }
    if (delivered_ && trade.is_trade() && !delivered_->admits(trade)) {
      outlet_.filter();
      return;
    }
    if (!trade.has(TradeFlag::bad_time)) {
      highest_key_ = std::max(highest_key_, trade.*key_);
    }
    // Each run is in order only in itself.
    if (trade.*key_ < earlier_runs_key_) [[unlikely]] {
      trade.set(TradeFlag::late);
      ++behind_earlier_runs_;
    }
    run_->delivered_at = std::max(run_->delivered_at, trade.ts_recv);
    outlet_.emit(trade);
  }
  void take(const Status& status) { outlet_.relay(status); }
  void take(const Position& position) {
    const bool is_another_run = position.run != position_.run;
    if (is_another_run && has_read_) {
      run_->end();
      begin_run();
    }
    earlier_runs_key_ = is_another_run ? highest_key_ : earlier_runs_key_;
    if (!has_read_ && position.trades > (is_another_run ? 0 : position_.trades)) {
      outlet_.lose_track();
    }
    position_ = position;
    has_read_ = true;
    if (file_) {
      file_->keep_sign();
    }
  }
  void take(const Missed& missed) {
    // The next run may have resumed, or a standby may have the rest.
    if (missed.cause == Cause::unfinished_run && has_read_) {
      run_->cut.loss(loss_of(missed.cause, 0));
      outlet_.lose_track();
      return;
    }
    std::optional<std::uint64_t>& total = missed_[static_cast<std::size_t>(missed.cause)];
    total = total.value_or(0) + missed.trades;
    if (missed.trades > 0 && (missed.cause == Cause::dropped || missed.cause == Cause::removed)) {
      outlet_.flag_gap();
      outlet_.report(
          {utc_now(), position_.trades + 1, position_.trades + missed.trades, itself_, dropped_});
      position_.trades += missed.trades;
    } else if (missed.cause > Cause::removed) {
      outlet_.lose_track();
    }
  }
  void take(Promise promise) noexcept { outlet_.promised = promise.key; }
  void take(Skipped skipped) noexcept {
    ++(skipped == Skipped::duplicate ? duplicates_ : foreign_);
    duplicates_counter_->set(duplicates_);
  }
  void take(Lull lull) {
    const bool was_down = is_down();
    lull_ = lull;
    outlet_.set_silent(is_down());
    if (is_down() && !was_down) {
      outlet_.report({.ts_recv = utc_now(),
                      .instrument = itself_,
                      .reason = lull == Lull::no_sender ? no_sender_ : no_broker_,
                      .kind = StatusKind::feed_down});
    } else if (was_down && !is_down()) {
      outlet_.report({.ts_recv = utc_now(), .instrument = itself_, .kind = StatusKind::feed_up});
    }
  }
  void take(End end) {
    if (end == End::failure) {
      std::rethrow_exception(fetcher_.failure());
    }
    end_ = end;
    if (!is_down()) {
      outlet_.end_quotes();
    }
  }

  [[nodiscard]] bool is_down() const noexcept {
    return lull_ == Lull::no_sender || lull_ == Lull::no_broker;
  }

  void raise_line() noexcept {
    std::int64_t highest = std::numeric_limits<std::int64_t>::min();
    for (const Trade& trade : queue.waiting()) {
      highest = trade.has(TradeFlag::bad_time) ? highest : std::max(highest, trade.*key_);
    }
    for (std::int64_t known = line_->key;
         known < highest && !line_->key.compare_exchange_weak(known, highest);) {
    }
  }
  [[nodiscard]] bool is_past_line(const Trade& trade) const noexcept {
    std::int64_t key = 0;
    return line_->readers == 1 ||
           __builtin_add_overflow(trade.*key_, outlet_.options().clock_offset, &key) ||
           (key > line_->key && !trade.has(TradeFlag::bad_time));
  }
  bool may_stop(bool is_at_line, std::size_t work, std::int64_t now) noexcept {
    const std::int64_t line = line_->key;
    const bool has_no_line =
        line_->readers == 1 || line == std::numeric_limits<std::int64_t>::min();
    if (is_at_line || (work == 0 && (has_no_line || outlet_.progress() > line))) {
      return true;
    }
    stopping_since_ = stopping_since_.value_or(now);
    const std::chrono::nanoseconds spent(now - *stopping_since_);
    const bool has_more = work > 0 || (lull_ == Lull::backlog && position_.run != 0);
    stopped_short_ = spent >= (has_more ? time_for_a_backlog : time_for_a_live_sender);
    return stopped_short_;
  }

  void add_first_notes(const ReaderOptions& options) {
    Findings& findings = outlet_.input().findings;
    const std::optional<StreamFacts>& stream = fetcher_.stream();
    was_emptied_ = stream && stream->first > stream->last && position_.sequence == 0 &&
                   options.start == ReaderOptions::Start::position;
    if (!stream) {
      findings.note("no stream held the subject at the start, so it waits for a sender.");
    } else if (was_emptied_) {
      findings.note("its stream was empty at the start, since all had expired or been purged.");
    }
    if (file_ && file_->was_abandoned()) {
      findings.note(fmt::format(
          "the last run that used {} did not reach its end, so what that wrote comes again.",
          options.position_file));
    }
  }

  void add_findings() const {
    Findings& findings = outlet_.input().findings;
    // Only a sender that has stopped is known to have ended.
    if (end_ || is_down()) {
      run_->end();
    }
    const auto lose = [&findings](const std::string& sentences) {
      findings.loss(or_accept(sentences));
    };
    for (std::size_t cause = 0; cause < missed_.size(); ++cause) {
      if (missed_[cause]) {
        findings.loss(loss_of(static_cast<Cause>(cause), *missed_[cause]));
      }
    }
    if (lull_ == Lull::no_sender && end_.value_or(End::timed_out) == End::timed_out) {
      run_->cut.loss(
          "the tape stops with no end: its sender died or is cut off, or the stream was purged. "
          "Resume when it is back, or pass <<allow-loss>>.");
    } else if (lull_ == Lull::no_broker && end_.value_or(End::timed_out) == End::timed_out) {
      lose(fmt::format(
          "the broker could not be reached, so the tape stops short: {}. Resume when it is back",
          fetcher_.last_outage()));
    } else if (!has_read_ && was_emptied_) {
      lose("all that its stream held has expired or been purged. Send it again");
    } else if (!has_read_ && position_.has_ended) {
      findings.note("no run has begun since its position. To wait for one, add ,follow=true.");
    } else if (!has_read_) {
      findings.note("nothing came. Check the subject and partitions=, and that its sender runs.");
    }
    if (end_ == End::of_run && line_->readers > 1) {
      lose("its sender began another run, which this merge went on without. Add ,follow=true");
    } else if (end_ == End::of_run) {
      findings.note("more follows the end of this run. To read on, resume or add ,follow=true.");
    }
    if (behind_earlier_runs_ > 0) {
      findings.note(fmt::format(
          "a run goes back before the end of an earlier one, so trades are flagged late ({}).",
          behind_earlier_runs_));
    }
    if (stopped_short_) {
      findings.note(
          "it was stopped while behind the other inputs, so a resumed run may begin with trades "
          "from before the end of this one.");
    }
    if (foreign_ > 0) {
      findings.note(fmt::format("messages that are not Tapeline's were skipped ({}).", foreign_));
    }
  }

  TradeOutlet outlet_;
  std::int64_t Trade::* key_;
  StopLine* line_;
  std::string url_;
  std::optional<PositionFile> file_;
  Fetcher fetcher_;
  Position position_;
  std::uint32_t itself_;
  std::uint16_t dropped_;
  std::uint16_t no_sender_;
  std::uint16_t no_broker_;

  Lull lull_ = Lull::backlog;
  std::optional<End> end_;
  std::array<std::optional<std::uint64_t>, Missed::causes> missed_{};
  std::uint64_t duplicates_ = 0;
  std::uint64_t foreign_ = 0;
  RecordedRun* run_ = nullptr;
  std::optional<DeliveredTrades> delivered_;
  std::int64_t highest_key_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t earlier_runs_key_ = highest_key_;
  std::uint64_t behind_earlier_runs_ = 0;
  bool was_emptied_ = false;
  bool has_read_ = false;
  bool is_stopping_ = false;
  bool stopped_short_ = false;
  std::optional<std::int64_t> stopping_since_;
  Counter* up_ = nullptr;
  Counter* duplicates_counter_ = nullptr;
};

}  // namespace

std::unique_ptr<Reader> open_reader(FeedInput& input, const TradeSchema& schema,
                                    const ReaderOptions& options, StopLine& line) {
  return std::make_unique<SubjectReader>(input, schema, options, line);
}

}  // namespace tapeline::feeds::nats
