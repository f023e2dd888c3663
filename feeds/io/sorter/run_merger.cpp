#include "feeds/io/sorter/run_merger.hpp"

#include <memory_resource>
#include <type_traits>
#include <utility>

#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::feeds {

using tapeline::detail::Leaf;
using tapeline::detail::Tournament;

RunMerger::RunMerger(std::span<Run> runs, const SpillFile& file, std::size_t buffer_size,
                     bool long_keys) {
  cursors_.reserve(runs.size());
  for (Run& run : runs) {
    cursors_.emplace_back(std::exchange(run, {}), file, buffer_size);
  }
  if (long_keys) {
    start(by_long_key_.emplace(runs.size(), std::pmr::new_delete_resource()));
  } else {
    start(by_integer_.emplace(runs.size(), std::pmr::new_delete_resource()));
  }
}

template <class View>
void RunMerger::start(Tournament<View>& tournament) {
  tournament.rebuild(cursors_.size(), [this](std::size_t run) { return leaf_of<View>(run); });
}

template <class View>
Leaf<View> RunMerger::leaf_of(std::size_t run) const noexcept {
  const RunCursor& cursor = cursors_[run];
  if (cursor.ended()) {
    return Leaf<View>::absent();
  }
  if constexpr (std::is_integral_v<View>) {
    return {cursor.record().header().key, run};
  } else {
    return {cursor.record().key(), run};
  }
}

template <class View>
std::optional<StoredRecord> RunMerger::next_of(Tournament<View>& tournament) {
  if (winner_given_) {
    const std::size_t run = tournament.winner().rank;
    cursors_[run].advance();
    tournament.set(run, leaf_of<View>(run));
  }
  winner_given_ = !tournament.winner().is_absent();
  if (!winner_given_) {
    return std::nullopt;
  }
  const StoredRecord record = cursors_[tournament.winner().rank].record();
  // There are more runs than the hardware follows streams.
  tapeline::detail::prefetch_ahead(record.body(), 192);
  tapeline::detail::prefetch_ahead(record.body(), 256);
  return record;
}

std::optional<StoredRecord> RunMerger::next() {
  return by_integer_ ? next_of(*by_integer_) : next_of(*by_long_key_);
}

}  // namespace tapeline::feeds
