#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <tapeline/core/tables/table.hpp>

namespace tapeline {

/// Names a row for good: its source's number in each stack that it is seen through, outermost
/// first, and then its number in its own table. Keys compare in the order of the rows.
using RowKey = std::vector<std::uint64_t>;

/// Rows in ascending order of their keys.
struct KeyedRows {
  /// The keys of some rows of one source, which differ only in their last number.
  struct Run {
    RowKey source;
    std::vector<std::uint64_t> rows;
  };

  Table values{};
  std::vector<Run> runs{};

  [[nodiscard]] std::vector<RowKey> keys() const;
};

struct TableUpdate {
  KeyedRows added{};
  KeyedRows changed{};  ///< With their new values.
  KeyedRows removed{};  ///< With their last values.
};

/// A table that changes, as its readers see it.
///
/// Threads: one at a time, among all the tables that are stacked together.
/// Invariant: a snapshot, with the updates that a listener added just after it is given, is the
/// table. No row's key ever changes or is used again.
class TickingView : public std::enable_shared_from_this<TickingView> {
 public:
  using Listener = std::function<void(const TableUpdate&)>;
  /// The listener is called for as long as this is kept.
  using Subscription = std::shared_ptr<const void>;

  TickingView(const TickingView&) = delete;
  TickingView& operator=(const TickingView&) = delete;
  virtual ~TickingView() = default;

  [[nodiscard]] const Schema& schema() const noexcept { return no_rows_.schema(); }
  [[nodiscard]] virtual std::size_t rows() const noexcept = 0;
  /// Later updates leave it as it is.
  [[nodiscard]] virtual KeyedRows snapshot() const = 0;

  /// A listener runs inside the call that made the change, and may change tables itself. If it
  /// throws, the change stands, the others are still told, and then that call throws.
  [[nodiscard]] Subscription listen(Listener listener);

 protected:
  explicit TickingView(Schema schema) : no_rows_(std::move(schema)) {}

  [[nodiscard]] TableUpdate empty_update() const { return {{no_rows_}, {no_rows_}, {no_rows_}}; }
  void publish(TableUpdate update);

 private:
  friend class PartitionedTable;

  /// Changes are numbered where they are made, so that one which is still on its way through a
  /// stack does not reach a listener whose snapshot already had it.
  using Version = std::uint64_t;
  struct Subscriber {
    std::function<void(const TableUpdate&, Version)> call;
    Version since;
  };

  [[nodiscard]] Subscription subscribe(std::function<void(const TableUpdate&, Version)> call);
  void publish(TableUpdate update, Version version);
  [[nodiscard]] virtual bool shows(const TickingView& view) const noexcept { return this == &view; }

  Table no_rows_;
  std::vector<std::weak_ptr<const Subscriber>> subscribers_;
  std::deque<std::pair<TableUpdate, Version>> untold_;
};

}  // namespace tapeline
