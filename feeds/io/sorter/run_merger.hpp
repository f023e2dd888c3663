#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/core/detail/merge/tournament.hpp>

#include "feeds/io/sorter/run.hpp"

namespace tapeline::feeds {

/// For the tournament, which finds it by its argument.
[[nodiscard]] inline bool operator<(const tapeline::detail::Leaf<SortKey>& a,
                                    const tapeline::detail::Leaf<SortKey>& b) noexcept {
  if (a.is_absent() || b.is_absent()) {
    return a.rank < b.rank;
  }
  if (a.key.key != b.key.key) {
    return a.key.key < b.key.key;
  }
  const int order = a.key.long_key.compare(b.key.long_key);
  return order != 0 ? order < 0 : a.rank < b.rank;
}

/// Merges runs into one sequence. Among equal keys, the earlier run goes first.
class RunMerger {
 public:
  /// Empties `runs`. Without `long_keys` it compares integers alone, and does so without branches.
  RunMerger(std::span<Run> runs, const SpillFile& file, std::size_t buffer_size, bool long_keys);

  /// Nothing once all have ended. The record is valid until the next call.
  [[nodiscard]] std::optional<StoredRecord> next();

 private:
  using ByInteger = tapeline::detail::Tournament<std::int64_t>;
  using ByLongKey = tapeline::detail::Tournament<SortKey>;

  template <class View>
  void start(tapeline::detail::Tournament<View>& tournament);
  template <class View>
  std::optional<StoredRecord> next_of(tapeline::detail::Tournament<View>& tournament);
  template <class View>
  [[nodiscard]] tapeline::detail::Leaf<View> leaf_of(std::size_t run) const noexcept;

  std::vector<RunCursor> cursors_;
  std::optional<ByInteger> by_integer_;
  std::optional<ByLongKey> by_long_key_;
  bool winner_given_ = false;
};

}  // namespace tapeline::feeds
