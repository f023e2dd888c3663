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
#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>

namespace tapeline::detail {

/// Runs an action when a scope ends, also where a callback has thrown.
template <class Action>
class Finally {
 public:
  explicit Finally(Action action) noexcept : action_(action) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { action_(); }

 private:
  Action action_;
};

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
      if (!contenders_.can_overtake() || !release_early(outlet, steps)) {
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
    const Finally resume([this] { contenders_.reread_all(); });
    while (batch_->release(contenders_.ports(), contenders_.frontier(), base, contenders_.now(),
                           outlet) >= least_batch_ &&
           outlet.left >= least_batch_) {
    }
    return left_before - outlet.left;
  }

  // Sets aside the ports that are in the way for as long as some record must leave: one whose hold
  // has expired, one that a full buffer forces out, or one that the output has passed already.
  // Returns whether anything moved.
  template <class Out>
  [[gnu::noinline]] bool release_early(Out& outlet, std::size_t& steps) {
    const nanoseconds now = contenders_.now();
    nanoseconds horizon = now;
    std::uint32_t first_overdue = 0;
    const auto is_overdue = [&] {
      first_overdue = contenders_.find_overdue(first_overdue, horizon);
      return first_overdue != ports().size();
    };
    const auto is_urgent = [&](Leaf<View> winner) {
      return (horizon == now &&
              (contenders_.is_forcing() || contenders_.frontier().has_reached(winner))) ||
             is_overdue();
    };
    const Finally restore([this] { contenders_.restore_set_aside(); });
    bool moved = false;
    bool starved = false;
    for (; steps != 0; --steps) {
      const Leaf<View> winner = contenders_.winner();
      if (winner.is_absent() || (contenders_.any_set_aside() && !is_urgent(winner))) {
        break;
      }
      const std::uint32_t port = Rank::port(winner.rank);
      if (Rank::is_record(winner.rank)) {
        if (outlet.left == 0) {
          break;
        }
        contenders_.release(port, outlet);
        moved = true;
        if (starved) {
          break;  // There may be room now for input that sorts before the next record.
        }
        continue;
      }
      const nanoseconds backlog = ports()[port].ring.backlog();
      const Pull pull = contenders_.pull(winner);
      if (pull == Pull::moved) {
        moved = true;
        continue;
      }
      if (pull == Pull::nothing) {
        horizon = std::min(horizon, HoldClock<Keys>::horizon(now, backlog));
      } else {
        starved = true;
        if (!is_overdue()) {
          contenders_.force_longest_waiting();
        }
      }
      if (!is_urgent(winner)) {
        break;
      }
      contenders_.set_aside(port);
    }
    return moved;
  }

  Contenders<Keys> contenders_;
  std::optional<BacklogBatch<Keys>> batch_;
  std::size_t most_steps_;
  std::size_t least_batch_;
  std::size_t batch_gap_;
  std::size_t until_batch_;
};

}  // namespace tapeline::detail
