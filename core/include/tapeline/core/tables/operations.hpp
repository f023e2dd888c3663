#pragma once

// Whole tables in, a new table out. Each throws TableError. Inputs must have the same names and
// types, in any column order, and the result has the first one's order.

#include <cstddef>
#include <functional>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/tables/table.hpp>

namespace tapeline {

struct TableOptions {
  using Task = std::function<void(std::size_t)>;

  /// Calls the task with each number below the count, on any threads, and rethrows the exception
  /// of the lowest that threw. Without it, all the work is on the caller's thread.
  std::function<void(std::size_t, const Task&)> for_each{};
  /// It must outlive the result, and serve all the threads of `for_each`.
  std::pmr::memory_resource* memory = std::pmr::get_default_resource();
};

/// An input of merge_sorted() is out of order, or has a null key.
class KeyOrderError : public TableError {
 public:
  KeyOrderError(const std::string& message, std::size_t table, std::size_t row)
      : TableError(message), table_(table), row_(row) {}

  /// Both count from 0.
  [[nodiscard]] std::size_t table() const noexcept { return table_; }
  [[nodiscard]] std::size_t row() const noexcept { return row_; }

 private:
  std::size_t table_;
  std::size_t row_;
};

/// Puts tables one under another, and copies no values. Nulls are skipped, unless all are null.
[[nodiscard]] Table stack(const std::vector<const Table*>& tables);

/// Interleaves tables that each ascend by `key`. It equals sort() of their stack().
[[nodiscard]] Table merge_sorted(std::string_view key, const std::vector<const Table*>& tables,
                                 const TableOptions& options = {});

struct SortColumn {
  std::string name;
  bool descending = false;
};

/// Rows with equal keys keep their order, and nulls come last in either direction.
[[nodiscard]] Table sort(const std::vector<SortColumn>& keys, const Table& table,
                         const TableOptions& options = {});
[[nodiscard]] inline Table sort(std::string_view key, const Table& table,
                                const TableOptions& options = {}) {
  return sort(std::vector{SortColumn{std::string(key)}}, table, options);
}

}  // namespace tapeline
