#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/core/operator.hpp>
#include <tapeline/feeds/detail/rows/groups.hpp>
#include <tapeline/feeds/detail/rows/row.hpp>
#include <tapeline/feeds/detail/rows/row_reader.hpp>
#include <tapeline/feeds/detail/text/schema.hpp>

namespace tapeline::feeds {

/// One input of a graph. It counts the rows that it parses as `rows_read`.
class RowSource final : public Source<Row> {
 public:
  enum class Order : std::uint8_t {
    any,
    sorted,  ///< A key below the one before it in its group stops the run.
  };

  RowSource(std::unique_ptr<RowReader> reader, const Schema& schema, Order order)
      : reader_(std::move(reader)), schema_(&schema), order_(order) {}

  /// Before the run: reads the first row if it is there, so that the schema knows its key.
  Flow read_ahead();
  /// Before the run: gives each row its group. The table must outlive the source.
  void group_by(GroupTable& groups) { grouper_.emplace(groups); }
  [[nodiscard]] RowReader& reader() noexcept { return *reader_; }

  void open(const Context& context) override;
  Step poll(std::chrono::nanoseconds now, Output<Row>& output) override;

 private:
  struct Previous {
    std::int64_t key = std::numeric_limits<std::int64_t>::min();
    std::uint64_t line = 0;
  };

  void declare_backlog(Output<Row>& output, std::chrono::nanoseconds since) noexcept;
  Read next_rows(std::span<Row> rows);
  void check_order(std::span<const Row> rows);
  [[noreturn, gnu::cold]] void fail_unsorted(const Row& row, Previous previous) const;

  std::unique_ptr<RowReader> reader_;
  const Schema* schema_;
  Order order_;
  std::optional<Grouper> grouper_;
  std::optional<Row> first_row_;
  std::vector<Previous> previous_;  // By group.
  bool backlogged_ = false;
  Counter* rows_read_ = nullptr;
};

}  // namespace tapeline::feeds
