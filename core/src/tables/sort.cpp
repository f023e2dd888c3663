#include <algorithm>
#include <limits>
#include <ranges>

#include <tapeline/core/detail/radix_sort.hpp>
#include <tapeline/core/tables/operations.hpp>

#include "core/src/tables/buffer.hpp"
#include "core/src/tables/gather.hpp"
#include "core/src/tables/sort_keys.hpp"

namespace tapeline {
namespace {

using detail::Pick;
using detail::TableKeys;

struct Entry {
  std::int64_t key;
  Pick pick;
};

/// Sorts picks stably by one column.
class PickSorter {
 public:
  PickSorter(std::size_t rows, std::pmr::memory_resource* memory)
      : entries_(rows, memory), scratch_(rows, memory) {}

  void sort(std::span<Pick> picks, bool descending, const TableKeys<std::int64_t>& keys) const {
    sort_by(picks, descending, [&keys](Pick pick) { return keys[pick.batch].keys[pick.row]; });
  }

  // Most text is told apart by its first eight bytes, which sort as a number.
  void sort(std::span<Pick> picks, bool descending, const TableKeys<std::string_view>& keys) const {
    const auto text_of = [&keys](Pick pick) { return keys[pick.batch].keys[pick.row]; };
    const auto before = [&](Pick a, Pick b) {
      return descending ? text_of(b) < text_of(a) : text_of(a) < text_of(b);
    };
    sort_by(picks, descending, [&](Pick pick) { return prefix_of(text_of(pick)); });
    const Entry* const entries = entries_.data();
    for (std::size_t begin = 0, end = 0; begin < picks.size(); begin = end) {
      while (end < picks.size() && entries[end].key == entries[begin].key) {
        ++end;
      }
      if (const auto tie = picks.subspan(begin, end - begin);
          !std::ranges::is_sorted(tie, before)) {
        std::ranges::stable_sort(tie, before);
      }
    }
  }

 private:
  static std::int64_t prefix_of(std::string_view text) noexcept {
    std::uint64_t prefix = 0;
    for (std::size_t index = 0; index < sizeof(prefix); ++index) {
      prefix = prefix << 8U | (index < text.size() ? static_cast<unsigned char>(text[index]) : 0U);
    }
    return static_cast<std::int64_t>(prefix ^ (std::uint64_t{1} << 63U));
  }

  void sort_by(std::span<Pick> picks, bool descending, const auto& key_of) const {
    const std::span<Entry> entries = entries_.span().first(picks.size());
    std::ranges::transform(picks, entries.begin(), [&](Pick pick) {
      return Entry{descending ? ~key_of(pick) : key_of(pick), pick};
    });
    detail::radix_sort(entries, scratch_.span());
    std::ranges::transform(entries, picks.begin(), &Entry::pick);
  }

  detail::Buffer<Entry> entries_;
  detail::Buffer<Entry> scratch_;
};

/// Returns those that are not null.
std::span<Pick> put_nulls_last(std::span<Pick> picks, const Table& table, std::size_t column) {
  const std::vector<RowBatch>& batches = table.batches();
  if (std::ranges::none_of(
          batches, [column](const RowBatch& batch) { return batch.columns[column].validity; })) {
    return picks;
  }
  const auto nulls = std::ranges::stable_partition(
      picks, [&](Pick pick) { return !batches[pick.batch].columns[column].is_null(pick.row); });
  return picks.first(picks.size() - nulls.size());
}

void put_in_order(std::span<Pick> all, const std::vector<SortColumn>& keys, const Table& table,
                  const TableOptions& options) {
  const PickSorter sorter(all.size(), options.memory);
  // Each pass is stable, so the key that matters most goes last.
  for (const SortColumn& key : keys | std::views::reverse) {
    const std::size_t column = table.index_of(key.name);
    const std::span<Pick> picks = put_nulls_last(all, table, column);
    std::visit([&](const auto& of_rows) { sorter.sort(picks, key.descending, of_rows); },
               detail::keys_of(table, column, options));
  }
}

}  // namespace

Table sort(const std::vector<SortColumn>& keys, const Table& table, const TableOptions& options) {
  if (keys.empty()) {
    throw TableError("there is no key to sort by. Name at least one column.");
  }
  if (table.rows() > std::numeric_limits<std::uint32_t>::max()) {
    throw TableError("sort takes fewer than 2^32 rows. Sort it in parts, and merge those.");
  }
  const detail::Buffer<Pick> picks(table.rows(), options.memory);
  Pick* next = picks.data();
  for (std::uint32_t batch = 0; batch < table.batches().size(); ++batch) {
    for (std::uint32_t row = 0; row < table.batches()[batch].rows; ++row) {
      *next++ = {batch, row};
    }
  }
  put_in_order(picks.span(), keys, table, options);
  const std::size_t step = detail::rows_in_a_part(table.rows());
  return detail::table_of_parts(
      table.schema(), (table.rows() + step - 1) / step, options, [&](std::size_t part) {
        const std::span<const Pick> rest = picks.span().subspan(part * step);
        return detail::gather(table.schema(), table.batches(),
                              rest.first(std::min(step, rest.size())), options.memory);
      });
}

}  // namespace tapeline
