#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/detail/batch_triggers.hpp>
#include <tapeline/core/operator.hpp>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/io/bytes/text_buffer.hpp"
#include "feeds/outputs/tables/table_sink.hpp"

namespace tapeline::feeds {

/// What the table sinks share. It gathers lines of CSV, and counts, hashes and writes them a batch
/// at a time. open(), poll() and finish() are a Sink's.
class LineWriter {
 public:
  /// `columns` are the records' own, without the source column.
  LineWriter(SinkSetup setup, std::vector<Column> columns);

  void open(const Context& context);
  Step poll(std::chrono::nanoseconds now);
  void finish();

  [[nodiscard]] bool finishes_outputs() const noexcept { return series_ == &own_series_; }
  [[nodiscard]] bool names_sources() const noexcept { return names_sources_; }
  /// What follows a record's own fields: its source, if that is wanted, and a line feed.
  [[nodiscard]] std::string_view ending(std::uint32_t input) const noexcept {
    return names_sources_ ? std::string_view(endings_[input]) : "\n";
  }
  [[nodiscard]] std::size_t longest_ending() const noexcept { return longest_ending_; }

  [[nodiscard]] const tapeline::detail::BatchTriggers& batch() const noexcept { return batch_; }

  /// Space for more lines. It first writes a batch that is full.
  [[nodiscard]] std::span<char> room(std::size_t at_least) {
    if (batch_.is_full()) [[unlikely]] {
      flush();
    }
    return buffer_.room(at_least);
  }
  /// Takes the `count` whole lines that were put in the last room(), up to `end`.
  void keep(const char* end, std::size_t count) noexcept {
    const std::size_t before = buffer_.text().size();
    buffer_.keep(end);
    batch_.add(count, buffer_.text().size() - before);
  }

 private:
  void flush();

  std::vector<TableWriter*> outputs_;
  std::vector<Column> columns_;
  bool names_sources_;
  std::vector<std::string> endings_;  // By input.
  std::size_t longest_ending_ = 1;
  TextBuffer buffer_;
  tapeline::detail::BatchTriggers batch_;
  SinkSeries own_series_;
  SinkSeries* series_;
  Counter* rows_written_ = nullptr;
  Counter* batches_ = nullptr;
  Counter* final_digest_ = nullptr;
};

}  // namespace tapeline::feeds
