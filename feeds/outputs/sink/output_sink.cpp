#include "feeds/outputs/sink/output_sink.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <tapeline/core/loss.hpp>

#include "feeds/io/input/row_release.hpp"
#include "feeds/outputs/sink/recent_losses.hpp"

namespace tapeline::feeds {
namespace {

template <class T>
class WritingSink : public Sink<T> {
 public:
  explicit WritingSink(SinkSetup setup) noexcept : setup_(std::move(setup)) {}

  void open(const Context& context) override {
    written_ = &context.counter("rows_written");
    digest_ = &context.counter("digest");
    ended_ = &context.counter("ended");
    if (!setup_.writers.empty()) {
      batches_ = &context.counter("batches");
      dropped_ = &context.counter("dropped");
      up_ = &context.counter("up");
    }
    for (RecordWriter* const writer : setup_.writers) {
      writer->begin(setup_.schema);
    }
  }

  Step poll(std::chrono::nanoseconds now) override {
    Step step;
    for (RecordWriter* const writer : setup_.writers) {
      step.deadline = std::min(step.deadline, writer->poll(now));
    }
    publish_counts();
    return step;
  }

  bool finish() override {
    std::ranges::for_each(setup_.writers, &RecordWriter::end);
    publish_counts();
    digest_->set(setup_.digest != nullptr ? setup_.digest->value() : 0);
    ended_->set(1);
    return true;
  }

 protected:
  [[nodiscard]] const SinkSetup& setup() const noexcept { return setup_; }

  /// Every writer is given as many as the first takes.
  std::size_t write(std::span<const Item<T>> records) {
    if (setup_.writers.empty()) {
      written_->add(records.size());
    }
    for (RecordWriter* const writer : setup_.writers) {
      std::size_t taken = 0;
      for (std::size_t more = 1; taken < records.size() && more > 0; taken += more) {
        more = writer->add(records.subspan(taken));
      }
      records = records.first(taken);
    }
    return records.size();
  }

 private:
  void publish_counts() noexcept {
    if (setup_.writers.empty()) {
      return;
    }
    const RecordWriter::Counts counts = setup_.writers.front()->counts();
    written_->set(counts.written);
    batches_->set(counts.batches);
    up_->set(counts.is_up ? 1 : 0);
    if (counts.dropped > 0) {
      dropped_->set(counts.dropped);
    }
  }

  SinkSetup setup_;
  Counter* written_ = nullptr;
  Counter* batches_ = nullptr;
  Counter* dropped_ = nullptr;
  Counter* up_ = nullptr;
  Counter* digest_ = nullptr;
  Counter* ended_ = nullptr;
};

class TradeSink final : public WritingSink<Trade> {
 public:
  TradeSink(SinkSetup its_setup, std::unique_ptr<Sink<Trade>> first)
      : WritingSink(std::move(its_setup)),
        first_(std::move(first)),
        recent_(*setup().schema.names) {}

  void open(const Context& context) override {
    WritingSink::open(context);
    counted_again_ = &context.counter("missing_twice");
    if (setup().statuses != nullptr &&
        std::ranges::any_of(setup().writers, &RecordWriter::takes_statuses)) {
      statuses_ = &setup().statuses->subscribe();
    }
    if (first_) {
      first_->open(context);
    }
  }

  std::size_t push(Trades trades) override {
    write_statuses();
    return write(first_ ? trades.first(first_->push(trades)) : trades);
  }

  bool progress(Mark mark) override { return !first_ || first_->progress(mark); }

  bool control(const Trade& record) override {
    if (record.tag() == RecordTag::prevailing) {
      for (RecordWriter* const writer : setup().writers) {
        writer->prevail(record);
      }
      return !first_ || first_->control(record);
    }
    if (!is_offered_again_ && !recent_.admits(record)) {
      counted_again_->set(recent_.counted_again());
      return true;
    }
    write_statuses();
    is_offered_again_ = (first_ && !first_->control(record)) || !write_status(status_in(record));
    return !is_offered_again_;
  }

  Step poll(std::chrono::nanoseconds now) override {
    write_statuses();
    Step step = first_ ? first_->poll(now) : Step{};
    step.deadline = std::min(step.deadline, WritingSink::poll(now).deadline);
    return step;
  }

  bool finish() override {
    if (first_ && !first_->finish()) {
      return false;
    }
    write_statuses();
    return WritingSink::finish();
  }

 private:
  bool write_status(const Status& status) {
    return std::ranges::all_of(setup().writers,
                               [&status](RecordWriter* writer) { return writer->add(status); });
  }

  void write_statuses() {
    while (unwritten_ || (statuses_ != nullptr && (unwritten_ = statuses_->pop()))) {
      if (!write_status(*unwritten_)) {
        return;
      }
      unwritten_.reset();
    }
  }

  std::unique_ptr<Sink<Trade>> first_;
  StatusQueue* statuses_ = nullptr;
  std::optional<Status> unwritten_;
  RecentLosses recent_;
  bool is_offered_again_ = false;
  Counter* counted_again_ = nullptr;
};

class RowSink final : public WritingSink<Row> {
 public:
  explicit RowSink(SinkSetup its_setup)
      : WritingSink(std::move(its_setup)),
        releasers_(std::bit_ceil(setup().schema.inputs.size())) {}

  std::size_t push(Rows rows) override {
    try {
      rows = rows.first(write(rows));
    } catch (...) {
      abandon(rows, releasers_);
      throw;
    }
    const std::span<BlockReleaser> releasers = releasers_;
    for (const Item<Row>& row : rows) {
      releasers[row.value.input & (releasers.size() - 1)].release(row.value.block);
    }
    return rows.size();
  }

  Step poll(std::chrono::nanoseconds now) override {
    try {
      return WritingSink::poll(now);
    } catch (...) {
      release_held(releasers_);
      throw;
    }
  }

  bool finish() override {
    release_held(releasers_);
    return WritingSink::finish();
  }

 private:
  std::vector<BlockReleaser> releasers_;  // One for each input, whose rows come in runs by block.
};

}  // namespace

std::unique_ptr<Sink<Trade>> make_trade_sink(SinkSetup setup, std::unique_ptr<Sink<Trade>> first) {
  return std::make_unique<TradeSink>(std::move(setup), std::move(first));
}

std::unique_ptr<Sink<Row>> make_row_sink(SinkSetup setup) {
  return std::make_unique<RowSink>(std::move(setup));
}

}  // namespace tapeline::feeds
