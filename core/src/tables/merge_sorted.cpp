// The output is cut into parts at sampled rows. Each part has a merger of its own, which says which
// rows to gather, so parts run on any threads and the result is the same.

#include <algorithm>
#include <utility>

#include <tapeline/core/merger.hpp>
#include <tapeline/core/tables/operations.hpp>

#include "core/src/tables/buffer.hpp"
#include "core/src/tables/gather.hpp"
#include "core/src/tables/schemas.hpp"
#include "core/src/tables/sort_keys.hpp"

namespace tapeline {
namespace {

using detail::Pick;

/// Rows here are numbered through the stack of all the inputs.
template <class Key>
class TableMerge {
 public:
  TableMerge(const std::vector<const Table*>& inputs, const Table& stacked, std::size_t column,
             const detail::TableKeys<Key>& keys, const TableOptions& options)
      : stacked_(&stacked), column_(column), keys_(&keys), options_(&options) {
    for (const Table* const input : inputs) {
      input_starts_.push_back(input_starts_.back() + input->rows());
    }
    for (const RowBatch& batch : stacked.batches()) {
      batch_starts_.push_back(batch_starts_.back() + batch.rows);
    }
  }

  [[nodiscard]] Table finish() const {
    detail::for_each(*options_, keys_->size(), [this](std::size_t batch) { check(batch); });
    if (inputs() > most_ports) {
      return sort(stacked_->schema()[column_].name, *stacked_, *options_);
    }
    const std::vector<Cut> cuts = choose_cuts();
    return detail::table_of_parts(
        stacked_->schema(), cuts.size() - 1, *options_,
        [&](std::size_t part) { return merge(cuts[part], cuts[part + 1]); });
  }

 private:
  struct Row {
    Key key;
    Pick pick;
  };
  using RowMerger = Merger<Row, &Row::key>;
  /// For each input, its first row that is not in an earlier part.
  using Cut = std::vector<std::size_t>;

  // With more, a part has too few rows of each input to pay for its ring.
  static constexpr std::size_t most_ports = 4096;

  /// Of the last stretch that starts at or before `row`.
  static std::size_t stretch_of(const std::vector<std::size_t>& starts, std::size_t row) noexcept {
    return static_cast<std::size_t>(std::ranges::upper_bound(starts, row) - starts.begin()) - 1;
  }
  [[nodiscard]] std::size_t inputs() const noexcept { return input_starts_.size() - 1; }
  [[nodiscard]] Key key_at(std::size_t row) const noexcept {
    const std::size_t batch = stretch_of(batch_starts_, row);
    return (*keys_)[batch].keys[row - batch_starts_[batch]];
  }

  void check(std::size_t batch) const {
    const std::span<const Key> keys = (*keys_)[batch].keys;
    const Column& column = stacked_->batches()[batch].columns[column_];
    const std::size_t start = batch_starts_[batch];
    const std::size_t input = stretch_of(input_starts_, start);
    const bool follows = start == input_starts_[input] || key_at(start - 1) <= keys.front();
    const auto sorted =
        follows ? static_cast<std::size_t>(std::ranges::is_sorted_until(keys) - keys.begin()) : 0;
    const auto refuse = [&](std::size_t row, const char* fault, const char* remedy) {
      const std::size_t number = start + row - input_starts_[input];
      throw KeyOrderError(detail::table_name(input) + ", row " + std::to_string(number) +
                              " (from 0): its '" + stacked_->schema()[column_].name + "' is " +
                              fault + ". " + remedy + ", or use sort.",
                          input, number);
    };
    for (std::size_t row = 0; column.validity && row < std::min(sorted + 1, keys.size()); ++row) {
      if (column.is_null(row)) {
        refuse(row, "null", "Drop or fill such rows");
      }
    }
    if (sorted < keys.size()) {
      refuse(sorted, "below that of the row before", "Sort that table first");
    }
  }

  // Rows are ordered by key and then by number, so even a long tie can be cut.
  [[nodiscard]] std::vector<Cut> choose_cuts() const {
    using Place = std::pair<Key, std::size_t>;
    const std::size_t part = detail::rows_in_a_part(stacked_->rows());
    const std::size_t stride = std::max<std::size_t>(part / (8 * inputs()), 16);
    std::vector<Place> samples;
    for (std::size_t row = 0; row < stacked_->rows(); row += stride) {
      samples.emplace_back(key_at(row), row);
    }
    std::ranges::sort(samples);
    std::vector<Cut> cuts{{input_starts_.begin(), input_starts_.end() - 1}};
    for (std::size_t sample = part / stride; sample < samples.size(); sample += part / stride) {
      Cut cut = cuts.back();
      for (std::size_t input = 0; input < inputs(); ++input) {
        for (std::size_t end = input_starts_[input + 1]; cut[input] < end;) {
          const std::size_t middle = cut[input] + (end - cut[input]) / 2;
          if (Place(key_at(middle), middle) < samples[sample]) {
            cut[input] = middle + 1;
          } else {
            end = middle;
          }
        }
      }
      cuts.push_back(std::move(cut));
    }
    cuts.emplace_back(input_starts_.begin() + 1, input_starts_.end());
    return cuts;
  }

  [[nodiscard]] std::vector<RowBatch> merge(Cut next, const Cut& end) const {
    std::size_t rows = 0;
    for (std::size_t input = 0; input < inputs(); ++input) {
      rows += end[input] - next[input];
    }
    const detail::Buffer<Pick> picks(rows, options_->memory);
    Pick* out = picks.data();
    // All the rings together stay in L2.
    const std::size_t capacity = std::clamp<std::size_t>(4096 / inputs(), 16, 512);
    RowMerger merger({.ports = inputs(), .capacity = capacity, .buffer = 1, .groups = 1});
    // A round of all the rings is paid for by as many rows. Until then only the dry one is filled.
    for (std::size_t since_round = inputs(); !merger.done();) {
      if (const auto dry = merger.waiting_on(); dry && since_round < inputs()) {
        fill(merger.port(*dry), next[*dry], end[*dry]);
      } else {
        for (std::size_t input = 0; input < inputs(); ++input) {
          fill(merger.port(input), next[input], end[input]);
        }
        since_round = 0;
      }
      since_round += merger.poll({}, [&out](const Row& row) { *out++ = row.pick; });
    }
    return detail::gather(stacked_->schema(), stacked_->batches(), picks.span(), options_->memory);
  }

  void fill(typename RowMerger::Port port, std::size_t& next, std::size_t end) const {
    while (next < end) {
      const std::size_t batch = stretch_of(batch_starts_, next);
      const std::size_t start = batch_starts_[batch];
      const std::span<const Key> keys = (*keys_)[batch].keys;
      const std::size_t last = std::min(end - start, keys.size());
      std::size_t row = next - start;
      while (row < last && port.try_push({keys[row],
                                          {static_cast<std::uint32_t>(batch),
                                           static_cast<std::uint32_t>(row)}})) {
        ++row;
      }
      next = start + row;
      if (row < last) {
        return;
      }
    }
    port.close();
  }

  const Table* stacked_;
  std::size_t column_;
  const detail::TableKeys<Key>* keys_;
  const TableOptions* options_;
  std::vector<std::size_t> input_starts_{0};
  std::vector<std::size_t> batch_starts_{0};
};

}  // namespace

Table merge_sorted(std::string_view key, const std::vector<const Table*>& tables,
                   const TableOptions& options) {
  if (tables.empty()) {
    throw TableError("there is no table to merge. Give at least one.");
  }
  if (const auto null = std::ranges::find(tables, nullptr); null != tables.end()) {
    throw TableError(detail::table_name(static_cast<std::size_t>(null - tables.begin())) +
                     " is null. Leave it out, or use sort, which skips nulls as stack does.");
  }
  const Table stacked = stack(tables);
  const std::size_t column = stacked.index_of(key);
  return std::visit(
      [&]<class Key>(const detail::TableKeys<Key>& keys) {
        return TableMerge<Key>(tables, stacked, column, keys, options).finish();
      },
      detail::keys_of(stacked, column, options));
}

}  // namespace tapeline
