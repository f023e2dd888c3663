#include <algorithm>
#include <cstring>

#include <tapeline/feeds/detail/sinks/csv_sink.hpp>
#include <tapeline/feeds/detail/text/csv_record.hpp>

namespace tapeline::feeds {
namespace {

// Large enough to hide the system call, and small enough to stay in L2.
constexpr std::size_t buffer_size = std::size_t{128} << 10U;

}  // namespace

CsvSink::CsvSink(ByteSink& bytes, std::span<const std::string> columns, std::size_t inputs)
    : bytes_(&bytes), buffer_(buffer_size), releasers_(inputs) {
  for (const std::string& column : columns) {
    append_csv_field(header_, column);
  }
  if (!header_.empty()) {
    header_.back() = '\n';
  }
}

void CsvSink::open(const Context& context) {
  rows_written_ = &context.counter("rows_written");
  final_digest_ = &context.counter("digest");
}

std::size_t CsvSink::push(std::span<const Item<Row>> batch) {
  for (const Item<Row>& item : batch) {
    const Row& row = item.value;
    const std::size_t size = row.text().size();
    if (buffer_.size() - used_ <= size) [[unlikely]] {
      flush();
      buffer_.resize(std::max(buffer_.size(), size + 1));
    }
    char* const place = buffer_.data() + used_;
    used_ += size + 1;
    ++buffered_rows_;
    std::memcpy(place, row.text().data(), size);
    place[size] = '\n';
    releasers_[row.input].release(row.block);
  }
  return batch.size();
}

Step CsvSink::poll(std::chrono::nanoseconds now) {
  if (now >= flush_at_) {
    flush();
  } else if (used_ > 0) {
    flush_at_ = std::min(flush_at_, now + linger);
  }
  return {.deadline = flush_at_};
}

bool CsvSink::finish() {
  flush();
  for (BlockReleaser& releaser : releasers_) {
    releaser.flush();
  }
  final_digest_->set(digest_.value());
  return true;
}

void CsvSink::flush() {
  if (!header_.empty()) {
    bytes_->write(header_);
    header_.clear();
  }
  const std::string_view rows(buffer_.data(), used_);
  digest_.add(rows);
  bytes_->write(rows);
  rows_written_->add(buffered_rows_);
  used_ = 0;
  buffered_rows_ = 0;
  flush_at_ = std::chrono::nanoseconds::max();
}

}  // namespace tapeline::feeds
