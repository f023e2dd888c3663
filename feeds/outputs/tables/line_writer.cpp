#include "feeds/outputs/tables/line_writer.hpp"

#include <algorithm>
#include <utility>

#include "feeds/outputs/tables/spelling.hpp"

namespace tapeline::feeds {
namespace {

// Large enough to hide the system call, and small enough to stay in L2.
constexpr std::size_t usual_bytes = std::size_t{128} << 10U;
constexpr std::size_t most_bytes = std::size_t{64} << 20U;
constexpr std::size_t last_line_room = 4096;

BatchOptions completed(BatchOptions options) {
  if (options == BatchOptions()) {
    return {.bytes = usual_bytes, .age = std::chrono::milliseconds(1)};
  }
  options.bytes = std::min(options.bytes.value_or(most_bytes), most_bytes);
  return options;
}

}  // namespace

LineWriter::LineWriter(SinkSetup setup, std::vector<Column> columns)
    : outputs_(std::move(setup.outputs)),
      columns_(std::move(columns)),
      // Inputs with no columns have no records to name the source of.
      names_sources_(setup.source_column && !columns_.empty()),
      buffer_(usual_bytes + last_line_room),
      batch_(completed(setup.batch)),
      series_(setup.series != nullptr ? setup.series : &own_series_) {
  if (names_sources_) {
    columns_.push_back({*setup.source_column, Column::Type::text});
    for (const std::string& input : setup.inputs) {
      endings_.push_back(',' + as_csv_field(input) + '\n');
      longest_ending_ = std::max(longest_ending_, endings_.back().size());
    }
  }
}

void LineWriter::open(const Context& context) {
  rows_written_ = &context.counter("rows_written");
  batches_ = &context.counter("batches");
  final_digest_ = &context.counter("digest");
  if (!std::exchange(series_->has_begun, true)) {
    for (TableWriter* output : outputs_) {
      output->begin(columns_);
    }
  }
}

Step LineWriter::poll(std::chrono::nanoseconds now) {
  if (batch_.is_due(now)) {
    flush();
  }
  return {.deadline = batch_.deadline()};
}

void LineWriter::finish() {
  flush();
  if (finishes_outputs()) {
    std::ranges::for_each(outputs_, &TableWriter::finish);
  }
  final_digest_->set(series_->digest.value());
}

void LineWriter::flush() {
  series_->digest.add(buffer_.text());
  for (TableWriter* output : outputs_) {
    output->write(buffer_.text());
  }
  rows_written_->add(batch_.records());
  batches_->add(batch_.records() > 0 ? 1 : 0);
  buffer_.clear();
  batch_.reset();
}

}  // namespace tapeline::feeds
