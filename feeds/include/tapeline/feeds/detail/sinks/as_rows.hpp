#pragma once

// Bars and rejected records as Rows, so that a job can filter, dispatch and write them like a
// table.

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/bar.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/detail/rows/row.hpp>
#include <tapeline/feeds/detail/sinks/table_output.hpp>

namespace tapeline::feeds {

[[nodiscard]] std::vector<Column> bar_columns();
/// A row's key is its bar's time, and its long key the symbol.
[[nodiscard]] std::unique_ptr<Operator<Bar, Row>> make_bar_rows();

/// These have reject_columns(). `inputs` are their names, by number.
[[nodiscard]] std::unique_ptr<Operator<Rejected<Trade>, Row>> make_rejected_rows(
    std::vector<std::string> inputs, const NameTable& names);
[[nodiscard]] std::unique_ptr<Operator<Rejected<Row>, Row>> make_rejected_rows(
    std::vector<std::string> inputs);

/// What readers could not make records of, on its way to an error port.
///
/// Threads: any. It takes a lock.
class BadRecords {
 public:
  explicit BadRecords(std::vector<std::string> inputs) noexcept : inputs_(std::move(inputs)) {}

  /// As RejectLog::add().
  void add(std::uint32_t input, std::uint64_t line, std::string_view reason,
           std::string_view record);
  /// No more will be added.
  void close();
  /// It gives them as rows of reject_columns(), and must not outlive this.
  [[nodiscard]] std::unique_ptr<Source<Row>> source();

 private:
  class Reader;

  std::vector<std::string> inputs_;
  std::mutex mutex_;
  std::vector<std::string> lines_;
  bool closed_ = false;
};

}  // namespace tapeline::feeds
