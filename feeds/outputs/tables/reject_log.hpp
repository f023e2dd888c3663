#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/row.hpp"
#include "feeds/outputs/tables/table_output.hpp"

namespace tapeline::feeds {

/// `input`, `line`, `reason` and `record`.
[[nodiscard]] std::vector<Column> reject_columns();
/// As CSV with no line end. A `line` of 0 is unknown. Bytes that are not UTF-8 are written as \xNN.
[[nodiscard]] std::string reject_line(std::string_view input, std::uint64_t line,
                                      std::string_view reason, std::string_view record);

/// The records that a run left out, as a table.
///
/// Threads: any. It takes a lock and may block.
class RejectLog {
 public:
  /// Calls begin() on `output`, which must outlive it. `inputs` are their names, by number.
  RejectLog(TableWriter& output, std::vector<std::string> inputs);

  void add(std::uint32_t input, std::uint64_t line, std::string_view reason,
           std::string_view record);
  /// Writes what is buffered, and calls finish() on the output.
  void finish();
  [[nodiscard]] std::uint64_t size() const;

 private:
  void flush();

  TableWriter* output_;
  std::vector<std::string> inputs_;
  mutable std::mutex mutex_;
  std::string lines_;
  std::uint64_t size_ = 0;
};

/// The end of a merge's error port. It counts what it takes as `rejects_written`.
[[nodiscard]] std::unique_ptr<Sink<Rejected<Row>>> make_row_reject_sink(RejectLog& log);
[[nodiscard]] std::unique_ptr<Sink<Rejected<Row>>> make_packet_reject_sink(RejectLog& log);
[[nodiscard]] std::unique_ptr<Sink<Rejected<Trade>>> make_trade_reject_sink(RejectLog& log,
                                                                            const NameTable& names);

}  // namespace tapeline::feeds
