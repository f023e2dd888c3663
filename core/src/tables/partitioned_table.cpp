#include <algorithm>
#include <iterator>
#include <numeric>

#include <tapeline/core/tables/operations.hpp>
#include <tapeline/core/tables/partitioned_table.hpp>
#include <tapeline/core/tables/ticking_table.hpp>

#include "core/src/tables/schemas.hpp"

namespace tapeline {

void PartitionedTable::add(std::shared_ptr<TickingView> constituent) {
  if (!constituent) {
    throw TableError("a constituent cannot be null. Leave it out.");
  }
  if (constituent->shows(*this)) {
    throw TableError("a partitioned table cannot hold itself, or a stack that it is in.");
  }
  const std::size_t index = constituents_.size();
  TableUpdate update = empty_update();
  // Taking a snapshot costs a word a row, which is wasted if nobody listens.
  update.added = as_ours(
      subscribers_.empty() ? KeyedRows{constituent->no_rows_} : constituent->snapshot(), index);
  subscriptions_.push_back(
      constituent->subscribe([this, index](const TableUpdate& theirs, Version version) {
        publish({as_ours(theirs.added, index), as_ours(theirs.changed, index),
                 as_ours(theirs.removed, index)},
                version);
      }));
  constituents_.push_back(std::move(constituent));
  if (update.added.values.rows() > 0) {
    publish(std::move(update));
  }
}

void PartitionedTable::add(const Table& constituent) {
  add(std::make_shared<TickingTable>(constituent));
}

std::size_t PartitionedTable::rows() const noexcept {
  return std::transform_reduce(constituents_.begin(), constituents_.end(), std::size_t{0},
                               std::plus(), [](const auto& one) { return one->rows(); });
}

KeyedRows PartitionedTable::snapshot() const {
  std::vector<RowBatch> batches;
  std::vector<KeyedRows::Run> runs;
  for (std::size_t index = 0; index < constituents_.size(); ++index) {
    KeyedRows rows = as_ours(constituents_[index]->snapshot(), index);
    std::ranges::copy(rows.values.batches(), std::back_inserter(batches));
    std::ranges::move(rows.runs, std::back_inserter(runs));
  }
  return {Table(schema(), std::move(batches)), std::move(runs)};
}

bool PartitionedTable::shows(const TickingView& view) const noexcept {
  return this == &view ||
         std::ranges::any_of(constituents_, [&view](const auto& one) { return one->shows(view); });
}

KeyedRows PartitionedTable::as_ours(KeyedRows rows, std::size_t constituent) const {
  if (rows.values.schema() != schema()) {
    rows.values = Table(schema(), detail::batches_in_order_of(schema(), "the partitioned table",
                                                              rows.values, "the constituent"));
  }
  for (KeyedRows::Run& run : rows.runs) {
    run.source.insert(run.source.begin(), constituent);
  }
  return rows;
}

std::shared_ptr<TickingView> stack(const std::vector<std::shared_ptr<TickingView>>& sources) {
  // Stacking their bare columns gives the errors that static tables would.
  std::deque<Table> bare;
  std::vector<const Table*> tables;
  tables.reserve(sources.size());
  for (const std::shared_ptr<TickingView>& source : sources) {
    tables.push_back(source ? &bare.emplace_back(source->schema()) : nullptr);
  }
  auto stacked = std::make_shared<PartitionedTable>(stack(tables).schema());
  for (const std::shared_ptr<TickingView>& source : sources) {
    if (source) {
      stacked->add(source);
    }
  }
  return stacked;
}

}  // namespace tapeline
