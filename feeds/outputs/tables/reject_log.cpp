#include "feeds/outputs/tables/reject_log.hpp"

#include <utility>

#include "feeds/outputs/tables/spelling.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t buffer_size = std::size_t{64} << 10U;

}  // namespace

std::vector<Column> reject_columns() {
  using enum Column::Type;
  return {{"input", text}, {"line", number}, {"reason", text}, {"record", text}};
}

std::string reject_line(std::string_view input, std::uint64_t line, std::string_view reason,
                        std::string_view record) {
  return as_csv_field(input) + ',' + (line == 0 ? std::string() : std::to_string(line)) + ',' +
         as_csv_field(reason) + ',' + as_csv_field(record);
}

RejectLog::RejectLog(TableWriter& output, std::vector<std::string> inputs)
    : output_(&output), inputs_(std::move(inputs)) {
  output.begin(reject_columns());
}

void RejectLog::add(std::uint32_t input, std::uint64_t line, std::string_view reason,
                    std::string_view record) {
  const std::string entry = reject_line(inputs_.at(input), line, reason, record) + '\n';
  const std::scoped_lock lock(mutex_);
  lines_ += entry;
  ++size_;
  if (lines_.size() >= buffer_size) {
    flush();
  }
}

void RejectLog::finish() {
  const std::scoped_lock lock(mutex_);
  flush();
  output_->finish();
}

std::uint64_t RejectLog::size() const {
  const std::scoped_lock lock(mutex_);
  return size_;
}

// The lines are given up first, so that after a failure no other thread writes a part twice.
void RejectLog::flush() { output_->write(std::exchange(lines_, {})); }

}  // namespace tapeline::feeds
