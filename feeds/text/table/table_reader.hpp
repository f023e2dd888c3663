#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "feeds/io/input/input_reader.hpp"
#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// Turns the rows of one table into records, in the order they were written.
template <class T>
class TableReader : public InputReader<T> {
 public:
  /// The table must outlive the reader.
  explicit TableReader(TextTable& table) noexcept : table_(&table) {}

  /// Finds the columns if the table's head has come, so that a mistake is known before any output.
  Flow start() {
    if (!started_) [[unlikely]] {
      if (const Flow flow = table_->read_head(); flow != Flow::data) {
        return flow;
      }
      find_columns();
      table_->forget_sample();
      is_file_ = descriptor() < 0;
      started_ = true;
    }
    return Flow::data;
  }

  Read read(std::span<T> records) final {
    Flow flow = start();
    for (; flow == Flow::data; flow = table_->cursor().read_more()) {
      if (const std::size_t count = take(records); count > 0) {
        return {count, Flow::data};
      }
    }
    return {0, flow};
  }

  // Every poll asks, and with hundreds of files each stream on the way would be a cache miss.
  [[nodiscard]] int descriptor() const noexcept final {
    return is_file_ ? -1 : table_->cursor().descriptor();
  }
  [[nodiscard]] Tally tally() const noexcept final { return table_->tally(); }
  [[nodiscard]] TextTable& table() const noexcept { return *table_; }
  /// The line of one of the last few thousand records, which count from 1, or 0 if it is not known.
  [[nodiscard]] virtual std::uint64_t line_of(std::uint64_t /*number*/) const noexcept { return 0; }

 private:
  virtual void find_columns() = 0;
  /// Fills the front of `records` from what has been read, and returns how many.
  virtual std::size_t take(std::span<T> records) = 0;

  TextTable* table_;
  bool started_ = false;
  bool is_file_ = false;
};

}  // namespace tapeline::feeds
