#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/rows/row_source.hpp>

namespace tapeline::feeds {

Flow RowSource::read_ahead() {
  if (first_row_) {
    return Flow::data;
  }
  Row row;
  const Flow flow = reader_->read({&row, 1}).flow;
  if (flow == Flow::data) {
    first_row_ = row;
  }
  return flow;
}

void RowSource::open(const Context& context) { rows_read_ = &context.counter("rows_read"); }

Step RowSource::poll(std::chrono::nanoseconds now, Output<Row>& output) {
  const int pipe = reader_->cursor().descriptor();
  if (pipe < 0) {
    // All of a file is there from the start, so it is waited for right up to its end.
    declare_backlog(output, std::chrono::nanoseconds::min());
  }
  // Shared by the sources of a thread, so that it stays in cache and is not cleared on each poll.
  static thread_local std::array<Row, RowReader::batch> batch;
  std::size_t work = 0;
  for (const std::size_t room = output.room(); work < room;) {
    const Read got = next_rows(std::span(batch).first(std::min(room - work, batch.size())));
    if (got.flow == Flow::end) {
      return {.work = work, .done = true};
    }
    if (got.flow == Flow::wait) {
      output.clear_backlog();
      backlogged_ = false;
      return {.work = work, .descriptor = pipe};
    }
    declare_backlog(output, now);
    for (const Row& row : std::span(batch).first(got.size)) {
      output.emit(row);
    }
    work += got.size;
  }
  return {.work = work};
}

// A backlog keeps the time at which it began until it is cleared.
void RowSource::declare_backlog(Output<Row>& output, std::chrono::nanoseconds since) noexcept {
  if (!std::exchange(backlogged_, true)) {
    output.declare_backlog(since);
  }
}

Read RowSource::next_rows(std::span<Row> rows) {
  Read got{1, Flow::data};
  if (first_row_) [[unlikely]] {
    rows.front() = *first_row_;
    first_row_.reset();
  } else {
    got = reader_->read(rows);
  }
  rows = rows.first(got.size);
  rows_read_->add(rows.size());
  if (grouper_) {
    for (Row& row : rows) {
      row.group = grouper_->group_of(row.text());
    }
  }
  if (order_ == Order::sorted) {
    check_order(rows);
  }
  return got;
}

void RowSource::check_order(std::span<const Row> rows) {
  for (const Row& row : rows) {
    if (row.group >= previous_.size()) [[unlikely]] {
      previous_.resize(std::size_t{row.group} + 1);
    }
    Previous& previous = previous_[row.group];
    if (row.key < previous.key) [[unlikely]] {
      fail_unsorted(row, previous);
    }
    previous = {row.key, row.line};
  }
}

void RowSource::fail_unsorted(const Row& row, Previous previous) const {
  const KeyType type = schema_->key_format()->type;
  throw line_error(
      reader_->cursor().name(), row.line,
      fmt::format("the input is not sorted by {}{}: {} comes after {} on line {}. Sort it first, "
                  "or pass --reorder WINDOW if its rows are only a little out of order.",
                  excerpt(schema_->header().names[schema_->key_column()]),
                  grouper_ ? " within each group" : "", show_key(row.key, type),
                  show_key(previous.key, type), previous.line));
}

}  // namespace tapeline::feeds
