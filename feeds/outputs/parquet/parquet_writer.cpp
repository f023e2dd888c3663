#include "feeds/outputs/parquet/parquet_writer.hpp"

#include <exception>
#include <optional>
#include <utility>

#include <tapeline/feeds/workers.hpp>

#include "feeds/outputs/parquet/file_encoder.hpp"
#include "feeds/outputs/parquet/record_columns.hpp"

namespace tapeline::feeds {
namespace {

class ParquetWriter final : public BatchWriter {
 public:
  ParquetWriter(std::unique_ptr<ByteSink> bytes, ParquetStyle style,
                const ParquetMetadata& key_values, Workers* workers)
      : bytes_(std::move(bytes)),
        style_(style),
        key_values_(&key_values),
        workers_(workers != nullptr && workers->size() > 1 ? workers : nullptr),
        tasks_(workers) {}

  void finish() override { wait(); }
  void stage(Commit& commit) override {
    file_.value().write_footer(*key_values_, *bytes_);
    bytes_->finish();
    bytes_->stage(commit);
  }

  [[nodiscard]] bool is_private() const noexcept override { return bytes_->is_private(); }
  [[nodiscard]] bool can_rewind() const noexcept override { return !is_touched_ || is_private(); }
  [[nodiscard]] bool can_retry() const noexcept override {
    return workers_ == nullptr && bytes_->can_retry();
  }

  void rewind() override {
    wait();
    bytes_->rewind();
    file_.reset();
    is_touched_ = false;
  }

 private:
  /// Of a group of Rows, whose texts have no other bound.
  static constexpr std::size_t most_bytes = std::size_t{16} << 20U;

  BatchOptions prepare(const RecordSchema& schema) override {
    columns_.emplace(schema, style_);
    // The loops of a replay go on in one file.
    if (!file_) {
      file_.emplace(columns_->fields(), workers_);
    }
    return {.records = parquet::RowGroup::most_rows, .bytes = most_bytes};
  }

  void append(Trades trades) override {
    columns_.value().add(trades, prevailing());
    batch().add(trades.size(), 0);
  }

  void append(Rows rows) override {
    // What a cell may take beside its text, in the dictionary and its table.
    constexpr std::size_t cell_cost = 16;
    parquet::RecordColumns& columns = columns_.value();
    for (; !rows.empty() && !batch().is_full(); rows = rows.subspan(1)) {
      columns.add(rows.front().value);
      batch().add(1, rows.front().value.size + cell_cost * columns.fields().size());
    }
  }
  void append(const Status& /*status*/) override {}

  void write_batch() override {
    if (batch().records() == 0) {
      return;
    }
    is_touched_ = true;
    parquet::RowGroup& group = columns_.value().end_group();
    if (workers_ != nullptr) {
      write_behind(group);
    } else {
      file_.value().write(group, *bytes_);
    }
    columns_.value().begin_group();
  }

  void write_behind(parquet::RowGroup& group) {
    wait();
    std::swap(group, being_written_);
    tasks_.run([this] {
      try {
        file_.value().write(being_written_, *bytes_);
      } catch (...) {
        failure_ = std::current_exception();
      }
    });
  }

  void wait() {
    tasks_.wait();
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

  std::unique_ptr<ByteSink> bytes_;
  ParquetStyle style_;
  const ParquetMetadata* key_values_;
  Workers* workers_;  // Null unless groups are written behind.
  bool is_touched_ = false;
  std::optional<parquet::RecordColumns> columns_;
  // A task has these and `bytes_` to itself until wait() returns.
  std::optional<parquet::FileEncoder> file_;
  parquet::RowGroup being_written_;
  std::exception_ptr failure_;
  Tasks tasks_;  // Last, so that it ends first.
};

}  // namespace

std::unique_ptr<BatchWriter> make_parquet_writer(std::unique_ptr<ByteSink> bytes,
                                                 ParquetStyle style,
                                                 const ParquetMetadata& key_values,
                                                 Workers* workers) {
  return std::make_unique<ParquetWriter>(std::move(bytes), style, key_values, workers);
}

}  // namespace tapeline::feeds
