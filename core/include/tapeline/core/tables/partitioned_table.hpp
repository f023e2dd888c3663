#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <tapeline/core/tables/ticking_view.hpp>

namespace tapeline {

/// A growing list of tables, seen as their stack. It holds no rows of its own.
class PartitionedTable final : public TickingView {
 public:
  explicit PartitionedTable(Schema schema) : TickingView(std::move(schema)) {}

  /// Puts a constituent after all others, and reports its rows as added. Throws TableError if it is
  /// null, has other columns, or contains this table.
  void add(std::shared_ptr<TickingView> constituent);
  void add(const Table& constituent);

  [[nodiscard]] const std::vector<std::shared_ptr<TickingView>>& constituents() const noexcept {
    return constituents_;
  }
  [[nodiscard]] std::size_t rows() const noexcept override;
  [[nodiscard]] KeyedRows snapshot() const override;

 private:
  [[nodiscard]] bool shows(const TickingView& view) const noexcept override;
  [[nodiscard]] KeyedRows as_ours(KeyedRows rows, std::size_t constituent) const;

  std::vector<std::shared_ptr<TickingView>> constituents_;
  std::vector<Subscription> subscriptions_;
};

/// A table that always shows these one under another. Nulls are skipped, unless all are null.
[[nodiscard]] std::shared_ptr<TickingView> stack(
    const std::vector<std::shared_ptr<TickingView>>& sources);

}  // namespace tapeline
