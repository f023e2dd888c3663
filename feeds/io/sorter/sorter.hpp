#pragma once

// Puts one input in exact order: by key, and equal keys as they were written.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>

#include <tapeline/core/trade.hpp>

#include "feeds/io/input/record_reader.hpp"
#include "feeds/io/input/row.hpp"
#include "feeds/io/sorter/sort_space.hpp"

namespace tapeline::feeds {

enum class SortPlan : std::uint8_t {
  /// One pass, through a window that starts small and widens as it meets disorder. For an input
  /// that can be read again.
  narrow_window,
  /// One pass, through the widest window from the start. For an input that cannot.
  wide_window,
  /// Reads it all before the first record leaves, spilling sorted runs. It takes any order.
  whole,
  /// Like narrow_window, with Disorder on the same inputs. But where that would turn to sorting the
  /// whole input, this ends at once with sorts_whole() true, having given and stored nothing.
  check_window,
};

/// A record belongs before one that has left the window. Whether this is thrown depends only on
/// the keys, the plan and the SortSpace's limits, never on how reads and takes were batched.
class Disorder : public std::exception {
 public:
  Disorder(std::uint64_t number, std::uint64_t line) noexcept : number_(number), line_(line) {}

  [[nodiscard]] const char* what() const noexcept override { return "the input is not sorted"; }
  /// Counts the input's records from 1. It is among the last Sorter::most_read that were read.
  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }
  /// The record's line, or 0 for a type of record that has none.
  [[nodiscard]] std::uint64_t line() const noexcept { return line_; }

 private:
  std::uint64_t number_;
  std::uint64_t line_;
};

/// Threads: one at a time. It must outlive the records that it gave.
template <class T>
class Sorter {
 public:
  /// The most records that it asks of its reader at once.
  static constexpr std::size_t most_read = 1024;

  struct Batch {
    std::span<const T> records{};  ///< Valid until the next take(). Empty unless `flow` is `data`.
    Flow flow = Flow::data;
  };

  Sorter() = default;
  Sorter(const Sorter&) = delete;
  Sorter& operator=(const Sorter&) = delete;
  virtual ~Sorter() = default;

  /// The next records in order, at most `most`, which is above 0. Throws Disorder or FeedError,
  /// after which it holds no record and every take() throws the same.
  virtual Batch take(std::size_t most) = 0;
  /// True once it sorts the whole input: as planned, or because its first window was in disorder.
  [[nodiscard]] virtual bool sorts_whole() const noexcept = 0;
};

/// The reader and the space must outlive the sorter.
[[nodiscard]] std::unique_ptr<Sorter<Row>> make_sorter(RecordReader<Row>& reader, SortPlan plan,
                                                       SortSpace& space);
[[nodiscard]] std::unique_ptr<Sorter<Trade>> make_sorter(RecordReader<Trade>& reader,
                                                         std::int64_t Trade::* key, SortPlan plan,
                                                         SortSpace& space);

}  // namespace tapeline::feeds
