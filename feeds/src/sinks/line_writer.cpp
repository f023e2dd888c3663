#include "sinks/line_writer.hpp"

#include <algorithm>
#include <utility>

#include "sinks/spelling.hpp"

namespace tapeline::feeds {
namespace {

// Large enough to hide the system call, and small enough to stay in L2.
constexpr std::size_t buffer_size = std::size_t{128} << 10U;

}  // namespace

LineWriter::LineWriter(SinkSetup setup, std::vector<Column> columns)
    : outputs_(std::move(setup.outputs)),
      columns_(std::move(columns)),
      // Inputs with no columns have no records to name the source of.
      names_sources_(setup.source_column && !columns_.empty()),
      buffer_(buffer_size) {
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
  final_digest_ = &context.counter("digest");
  for (TableOutput* output : outputs_) {
    output->begin(columns_);
  }
}

Step LineWriter::poll(std::chrono::nanoseconds now) {
  if (now >= flush_at_) {
    flush();
  } else if (buffered_lines_ > 0) {
    flush_at_ = std::min(flush_at_, now + linger);
  }
  return {.deadline = flush_at_};
}

void LineWriter::finish() {
  flush();
  for (TableOutput* output : outputs_) {
    output->finish();
  }
  final_digest_->set(digest_.value());
}

void LineWriter::flush() {
  digest_.add(buffer_.text());
  for (TableOutput* output : outputs_) {
    output->write(buffer_.text());
  }
  rows_written_->add(std::exchange(buffered_lines_, 0));
  buffer_.clear();
  flush_at_ = std::chrono::nanoseconds::max();
}

}  // namespace tapeline::feeds
