#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/core/detail/merge/backlog_batch.hpp>
#include <tapeline/core/detail/merge/contenders.hpp>
#include <tapeline/core/detail/merge/early_release.hpp>
#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>

namespace tapeline::detail {

/// The merge of rings that someone else owns: decides whether the next record leaves one at a
/// time, in a batch, or early.
template <class Keys>
class MergeEngine {
 public:
  using T = typename Keys::Record;
  using View = typename Keys::Codec::View;

  /// `options` must have been validated, and name as many ports as there are rings.
  MergeEngine(const MergeOptions& options, std::span<Ring<T>* const> rings)
      : contenders_(options, rings),
        most_steps_(4 * (options.buffer + (rings.size() * (options.capacity + 1)))),
        least_batch_(std::max<std::size_t>(32, 2 * rings.size())),
        batch_gap_(least_batch_ / 2),
        until_batch_(batch_gap_) {
    if (batches && !ports().has_windows()) {
      batch_.emplace(rings.size(), options.memory);
    }
  }

  /// Hands at most `outlet.left` records to the outlet's callbacks.
  template <class Out>
  void poll(nanoseconds now, Out& outlet) {
    contenders_.start_poll(now);
    // Enough for all that was queued when the poll began, so that busy producers cannot prolong it.
    std::size_t steps = most_steps_;
    outlet.left = std::min(outlet.left, steps);
    while (release_in_order(outlet, steps)) {
      until_batch_ = batch_gap_;
      contenders_.look_around();
      if (!contenders_.can_overtake() || !EarlyRelease(contenders_).run(outlet, steps)) {
        return;
      }
    }
  }

  [[nodiscard]] bool done() const noexcept { return contenders_.winner().is_absent(); }
  [[nodiscard]] std::optional<std::size_t> waiting_on() const noexcept {
    const Leaf<View> winner = contenders_.winner();
    if (winner.is_absent() || Rank::is_record(winner.rank)) {
      return std::nullopt;
    }
    return Rank::port(winner.rank);
  }
  /// No record that is on time will leave with a lower key. Meaningless once done.
  [[nodiscard]] View watermark() const noexcept { return contenders_.winner().key; }
  [[nodiscard]] nanoseconds next_deadline() noexcept { return contenders_.next_deadline(); }
  [[nodiscard]] const PortSet<Keys>& ports() const noexcept { return contenders_.ports(); }
  /// Null where every record goes through the tournament.
  [[nodiscard]] const Selection* selection() const noexcept {
    return batch_ ? &batch_->selection() : nullptr;
  }

 private:
  static constexpr bool batches = !Keys::Codec::is_text;

  // Returns true if it stopped at a port with nothing to give.
  template <class Out>
  bool release_in_order(Out& outlet, std::size_t& steps) {
    for (; steps != 0; --steps) {
      const Leaf<View> winner = contenders_.winner();
      if (Rank::is_record(winner.rank)) {
        if (outlet.left == 0) {
          return false;
        }
        if (until_batch_ != 0) {
          --until_batch_;
        } else if (release_batches(winner, outlet)) {
          continue;
        }
        contenders_.release(Rank::port(winner.rank), outlet);
      } else if (winner.is_absent()) {
        return false;
      } else if (contenders_.pull(winner) != Pull::moved) {
        return true;
      }
    }
    return false;
  }

  // A batch costs work for every port, so it is tried only after as much has gone on single
  // records without a pause, and less often while it does not pay.
  template <class Out>
  bool release_batches([[maybe_unused]] Leaf<View> winner, [[maybe_unused]] Out& outlet) {
    if constexpr (batches) {
      if (batch_ && outlet.left >= least_batch_ && !contenders_.frontier().is_past(winner)) {
        const bool paid = release_batches_from(winner.key, outlet) >= least_batch_;
        batch_gap_ = paid ? least_batch_ / 2 : std::min(2 * batch_gap_, 8 * least_batch_);
        until_batch_ = paid && outlet.left < least_batch_ ? 0 : batch_gap_;
        return true;
      }
    }
    return false;
  }

  template <class Out>
  [[gnu::noinline]] std::size_t release_batches_from(std::int64_t base, Out& outlet) {
    const std::size_t left_before = outlet.left;
    try {
      while (batch_->release(contenders_.ports(), contenders_.frontier(), base, contenders_.now(),
                             outlet) >= least_batch_ &&
             outlet.left >= least_batch_) {
      }
    } catch (...) {
      contenders_.reread_all();
      throw;
    }
    contenders_.reread_all();
    return left_before - outlet.left;
  }

  Contenders<Keys> contenders_;
  std::optional<BacklogBatch<Keys>> batch_;
  std::size_t most_steps_;
  std::size_t least_batch_;
  std::size_t batch_gap_;
  std::size_t until_batch_;
};

}  // namespace tapeline::detail
