#include "engine/duplicates/deduplicating.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/duplicates/deduplicator.hpp"
#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/stream_end.hpp"

namespace tapeline::feeds {
namespace {

struct NamedCount {
  std::string_view name;
  std::uint64_t DeduplicationCounts::* count;
};
constexpr std::array named_counts{NamedCount{"duplicates", &DeduplicationCounts::duplicates},
                                  NamedCount{"late_duplicates", &DeduplicationCounts::late},
                                  NamedCount{"bad_time_duplicates", &DeduplicationCounts::bad_time},
                                  NamedCount{"covered", &DeduplicationCounts::covered},
                                  NamedCount{"too_old", &DeduplicationCounts::too_old}};

class Deduplicating final : public Operator<Trade, Trade> {
 public:
  Deduplicating(const NameTable& names, DeduplicationOptions options)
      : tie_wait_(options.mode == DeduplicationOptions::Mode::sorted
                      ? std::chrono::nanoseconds::max()
                      : options.tie_wait),
        trades_(names, std::move(options)) {}

  void open(const Context& context) override {
    std::ranges::transform(named_counts, counters_.begin(),
                           [&](const NamedCount& one) { return &context.counter(one.name); });
  }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    remember_sent();
    if (!send(output)) {
      return 0;
    }
    if (batch.size() == 1 && trades_.is_surely_new(batch.front().value) && output.room() > 0) {
      output.emit(sent_ahead_.emplace(batch.front().value));
      is_same_step_ = true;
      return 1;
    }
    batch = batch.first(std::min({batch.size(), output.room(), Deduplicator::usual_batch}));
    for (const Item<Trade>& item : batch) {
      trades_.prefetch(item.value);
    }
    for (const Item<Trade>& item : batch) {
      if (!trades_.take(item.value)) {
        output.filter(item.value);
      }
    }
    send(output);
    return batch.size();
  }

  // A loss has no number to be paired by, so it is only held in its place.
  bool control(std::size_t input, const Item<Trade>& record, Output<Trade>& output) override {
    remember_sent();
    return (is_stream_end(record.value) && trades_.absorbs(record.value)) ||
           push(input, {&record, 1}, output) == 1;
  }

  // What is still held is not before the mark, so the mark may pass it.
  bool progress(std::size_t input, Mark mark, Output<Trade>& output) override {
    trades_.advance(mark.key);
    return send(output) && Operator::progress(input, mark, output);
  }

  bool finish(std::size_t /*input*/, Output<Trade>& output) override {
    remember_sent();
    trades_.finish();
    return send(output);
  }

  Step poll(std::chrono::nanoseconds now, Output<Trade>& output) override {
    if (!std::exchange(is_same_step_, false)) {
      remember_sent();
    }
    const std::chrono::nanoseconds deadline = time_the_wait(now);
    const std::size_t before = trades_.ready().size();
    send(output);
    return {.work = before - trades_.ready().size(), .deadline = deadline};
  }

 private:
  /// Returns when it must be called again.
  std::chrono::nanoseconds time_the_wait(std::chrono::nanoseconds now) noexcept {
    constexpr auto endless = std::chrono::nanoseconds::max();
    const bool is_new = std::exchange(timed_instant_, trades_.awaited()) != trades_.awaited();
    if (!timed_instant_ || tie_wait_ == endless) {
      return endless;
    }
    waiting_since_ = is_new ? now : waiting_since_;
    // A clock that has been set back ends the wait too.
    if (now < waiting_since_ || now - waiting_since_ >= tie_wait_) {
      trades_.stop_waiting();
      timed_instant_.reset();
      return endless;
    }
    return std::chrono::nanoseconds(after(waiting_since_.count(), tie_wait_.count()));
  }

  void remember_sent() {
    if (sent_ahead_) {
      trades_.take(*sent_ahead_);
      trades_.drop(1);
      sent_ahead_.reset();
    }
  }

  /// Whether all that was ready has gone.
  bool send(Output<Trade>& output) {
    if (trades_.counts() != published_) {
      output.count_filtered(trades_.take_displaced());
      publish();
    }
    const std::span<const Trade> ready = trades_.ready();
    if (ready.empty()) {
      return true;
    }
    const std::size_t count = std::min(ready.size(), output.room());
    for (const Trade& trade : ready.first(count)) {
      output.emit(trade);
    }
    trades_.drop(count);
    return count == ready.size();
  }

  void publish() noexcept {
    published_ = trades_.counts();
    for (std::size_t index = 0; index < counters_.size(); ++index) {
      counters_[index]->set(published_.*named_counts[index].count);
    }
  }

  std::chrono::nanoseconds tie_wait_;
  std::chrono::nanoseconds waiting_since_{};
  std::optional<std::int64_t> timed_instant_;
  Deduplicator trades_;
  // A lone live trade is sent on first, and remembered in the next step.
  std::optional<Trade> sent_ahead_;
  bool is_same_step_ = false;
  DeduplicationCounts published_;
  std::array<Counter*, named_counts.size()> counters_{};
};

class DeduplicatedSorter final : public Sorter<Trade> {
 public:
  DeduplicatedSorter(std::unique_ptr<Sorter> sorter, const NameTable& names,
                     DeduplicationCounts& counts)
      : sorter_(std::move(sorter)),
        trades_(names, {.mode = DeduplicationOptions::Mode::sorted}),
        counts_(&counts) {}

  Batch take(std::size_t most) override {
    trades_.drop(std::exchange(lent_, 0));
    while (trades_.ready().empty()) {
      const Batch batch = sorter_->take(most_read);
      for (const Trade& trade : batch.records) {
        trades_.take(trade);
      }
      if (batch.flow == Flow::end) {
        trades_.finish();
      }
      *counts_ = trades_.counts();
      if (batch.flow != Flow::data && trades_.ready().empty()) {
        return batch;
      }
    }
    lent_ = std::min(most, trades_.ready().size());
    return {trades_.ready().first(lent_)};
  }

  [[nodiscard]] bool sorts_whole() const noexcept override { return sorter_->sorts_whole(); }

 private:
  std::unique_ptr<Sorter> sorter_;
  Deduplicator trades_;
  DeduplicationCounts* counts_;
  std::size_t lent_ = 0;
};

}  // namespace

DeduplicationCounts& DeduplicationCounts::operator+=(const DeduplicationCounts& other) noexcept {
  for (const NamedCount& one : named_counts) {
    this->*one.count += other.*one.count;
  }
  return *this;
}

DeduplicationCounts DeduplicationCounts::of(const CounterRegistry& counters,
                                            std::string_view node) noexcept {
  DeduplicationCounts counts;
  for (const NamedCount& one : named_counts) {
    counts.*one.count = counters.value(node, one.name);
  }
  return counts;
}

std::unique_ptr<Operator<Trade, Trade>> make_deduplicating(const NameTable& names,
                                                           DeduplicationOptions options) {
  return std::make_unique<Deduplicating>(names, std::move(options));
}

std::unique_ptr<Sorter<Trade>> without_duplicates(std::unique_ptr<Sorter<Trade>> sorter,
                                                  const NameTable& names,
                                                  DeduplicationCounts& counts) {
  return std::make_unique<DeduplicatedSorter>(std::move(sorter), names, counts);
}

}  // namespace tapeline::feeds
