#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <variant>

#include <tapeline/core/detail/merge/backlog_batch.hpp>
#include <tapeline/core/detail/merge/contenders.hpp>
#include <tapeline/core/detail/merge/direct_release.hpp>
#include <tapeline/core/detail/merge/selection_counts.hpp>
#include <tapeline/core/detail/merge/streamed_batch.hpp>

namespace tapeline::detail {

/// Takes over from the tournament under backlog: it copies whole runs while ports come in bursts,
/// and while they interleave it merges two in one pass, or more in batches. Ports must have no
/// window.
template <class Keys>
class BulkRelease {
 public:
  using Place = Leaf<std::int64_t>;

  BulkRelease(std::size_t ports, std::pmr::memory_resource* memory)
      : batch_(ports <= max_sorted_heads ? Batch(std::in_place_index<0>, ports, memory)
                                         : Batch(std::in_place_index<1>, ports, memory)),
        least_batch_(std::max<std::size_t>(32, 2 * ports)),
        warm_up_(least_batch_ / 2),
        until_bulk_(warm_up_) {}

  [[nodiscard]] SelectionCounts counts() const noexcept {
    return {batch_.index() == 0 ? batched_ : 0, batch_.index() == 1 ? batched_ : 0, paired_,
            copied_};
  }

  /// The merge has run dry, so there is no backlog.
  void pause() noexcept { until_bulk_ = warm_up_; }

  /// Given the record that has won, returns false if it is for the tournament to release.
  ///
  /// A batch costs work for every port, so it is tried only after as much has gone on single
  /// records without a pause, and less often while it does not pay.
  template <class Out>
  bool try_release(Contenders<Keys>& contenders, Place winner, Out& outlet) {
    if (until_bulk_ != 0) {
      --until_bulk_;
      return false;
    }
    if (contenders.frontier().is_past(winner)) {
      return false;
    }
    // One of two ports with nothing to merge, as when it has closed, leaves the other a long run.
    const bool is_pair = contenders.ports().size() == 2;
    if (is_pair && contenders.has_head_on_time(0) && contenders.has_head_on_time(1) &&
        !is_bursty()) {
      const std::size_t count = release_pair(contenders, outlet);
      paired_ += count;
      return count != 0;
    }
    if (is_pair || is_bursty()) {
      return copy_runs(contenders, Rank::port(winner.rank), outlet);
    }
    if (outlet.left < least_batch_) {
      return false;
    }
    std::visit([&](auto& batch) { select_batches(batch, contenders, winner.key, outlet); }, batch_);
    return true;
  }

 private:
  using Batch = std::variant<BacklogBatch<Keys>, StreamedBatch<Keys>>;

  // From this length, a run's one mispredicted end costs less than selecting each of its records.
  static constexpr std::size_t long_run = 8;
  // The mean run length is kept in units of 1 / memory, over about that many runs.
  static constexpr std::size_t memory_in_runs = 16;

  [[nodiscard]] bool is_bursty() const noexcept { return mean_run_ >= long_run * memory_in_runs; }

  template <class Out>
  [[gnu::noinline]] bool copy_runs(Contenders<Keys>& contenders, std::uint32_t port, Out& outlet) {
    const std::size_t left_before = outlet.left;
    for (bool go_on = true; go_on;) {
      const Place rival = contenders.least_without(port);
      const std::size_t count = release_run(contenders, port, rival, outlet);
      mean_run_ += std::min(count, 16 * long_run) - (mean_run_ / memory_in_runs);
      // Taking the port from the rival lets its run start while the tournament is still settling.
      port = Rank::port(rival.rank);
      go_on = Rank::is_record(rival.rank) && !(contenders.winner() < rival) && is_bursty() &&
              outlet.left != 0;
    }
    copied_ += left_before - outlet.left;
    return outlet.left != left_before;
  }

  template <class Out>
  [[gnu::noinline]] void select_batches(auto& batch, Contenders<Keys>& contenders,
                                        std::int64_t base, Out& outlet) {
    const std::size_t left_before = outlet.left;
    try {
      for (bool worth_more = true; worth_more;) {
        const std::size_t emitted = batch.release(contenders.ports(), contenders.frontier(), base,
                                                  contenders.now(), outlet);
        batched_ += emitted;
        mean_run_ = batch.recent_run_length() * memory_in_runs;
        worth_more = std::min(emitted, outlet.left) >= least_batch_ && !is_bursty();
      }
    } catch (...) {
      contenders.reread_all();
      throw;
    }
    contenders.reread_all();
    const bool paid = left_before - outlet.left >= least_batch_;
    warm_up_ = paid ? least_batch_ / 2 : std::min(2 * warm_up_, 8 * least_batch_);
    until_bulk_ = paid && (outlet.left < least_batch_ || is_bursty()) ? 0 : warm_up_;
  }

  Batch batch_;
  std::size_t least_batch_;
  std::size_t warm_up_;
  std::size_t until_bulk_;
  std::size_t mean_run_ = 0;
  std::uint64_t batched_ = 0;
  std::uint64_t paired_ = 0;
  std::uint64_t copied_ = 0;
};

}  // namespace tapeline::detail
