#pragma once

#include <chrono>
#include <cstddef>

#include <tapeline/core/detail/batch_triggers.hpp>

#include "feeds/outputs/sink/record_writer.hpp"

namespace tapeline::feeds {

class FileSeries;

/// A writer that gathers records and writes them a batch at a time. A write that fails leaves the
/// batch as it was.
class BatchWriter : public RecordWriter {
 public:
  void begin(const RecordSchema& schema) final {
    counts_ = {};
    batch_ = detail::BatchTriggers(prepare(schema));
  }
  /// For one whose bytes go to `series`: it ends each file whole when the next is due.
  void rotate(FileSeries& series) noexcept { series_ = &series; }

  std::size_t add(Trades trades) final { return take(trades); }
  std::size_t add(Rows rows) final { return take(rows); }
  bool add(const Status& status) final {
    make_room();
    append(status);
    return true;
  }

  std::chrono::nanoseconds poll(std::chrono::nanoseconds now) final {
    return series_ != nullptr ? poll_series(now) : poll_batch(now);
  }
  void end() override { flush(); }

  /// Writes the batch now.
  void flush() {
    write_batch();
    counts_.written += batch_.records();
    counts_.batches += batch_.records() > 0 ? 1U : 0U;
    batch_.reset();
    is_urgent_ = false;
  }
  /// Whether a write that failed left nothing of itself behind, and so may be tried again.
  [[nodiscard]] virtual bool can_retry() const noexcept = 0;

  [[nodiscard]] bool takes_statuses() const noexcept override { return false; }
  [[nodiscard]] Counts counts() const noexcept final {
    Counts counts = counts_;
    counts.taken = counts.written + batch_.records();
    return counts;
  }

 protected:
  /// `asked` within the limit on any batch, or `usual` if nothing was asked.
  [[nodiscard]] static BatchOptions limits(BatchOptions asked, const BatchOptions& usual) noexcept {
    constexpr std::size_t most_bytes = std::size_t{64} << 20U;
    if (asked == BatchOptions()) {
      return usual;
    }
    asked.bytes = std::min(asked.bytes.value_or(most_bytes), most_bytes);
    return asked;
  }

  [[nodiscard]] detail::BatchTriggers& batch() noexcept { return batch_; }
  /// The batch is then written at the next poll, whatever it holds.
  void hurry() noexcept { is_urgent_ = true; }

 private:
  /// Starts an empty batch, and returns when batches are to be written.
  virtual BatchOptions prepare(const RecordSchema& schema) = 0;
  /// These add records until batch() is full, and count them there. They take at least one.
  virtual void append(Trades trades) = 0;
  virtual void append(Rows rows) = 0;
  virtual void append(const Status& /*status*/) {}
  virtual void write_batch() = 0;
  /// These are called between two files, with the batch empty. The first may be tried again.
  virtual void end_file() {}
  virtual void begin_file(bool /*is_new_day*/) {}

  std::chrono::nanoseconds poll_batch(std::chrono::nanoseconds now) {
    if (batch_.is_due(now) || is_urgent_) {
      flush();
    }
    return batch_.deadline();
  }

  std::chrono::nanoseconds poll_series(std::chrono::nanoseconds now);
  /// These move on to the first record's file, and return those that belong in it.
  [[nodiscard]] Trades for_one_file(Trades trades);
  [[nodiscard]] Rows for_one_file(Rows rows);
  void rotate_if_due();

  void make_room() {
    if (batch_.is_full()) {
      flush();
    }
  }

  template <class Records>
  std::size_t take(Records records) {
    make_room();
    if (series_ != nullptr) {
      records = for_one_file(records);
    }
    const std::size_t before = batch_.records();
    append(records.first(std::min(records.size(), batch_.records_left())));
    return batch_.records() - before;
  }

  detail::BatchTriggers batch_{{}};
  Counts counts_;
  FileSeries* series_ = nullptr;
  bool is_urgent_ = false;
};

}  // namespace tapeline::feeds
