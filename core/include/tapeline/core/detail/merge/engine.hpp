#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/core/detail/merge/bulk_release.hpp>
#include <tapeline/core/detail/merge/contenders.hpp>
#include <tapeline/core/detail/merge/early_release.hpp>
#include <tapeline/core/detail/merge/lone_release.hpp>
#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/standby.hpp>

namespace tapeline::detail {

/// The merge of rings that someone else owns: decides whether the next record leaves one at a
/// time, in bulk, or early.
template <class Keys>
class MergeEngine {
 public:
  using T = typename Keys::Record;
  using View = typename Keys::Codec::View;

  /// `options` must have been validated, and name as many ports as there are rings.
  MergeEngine(const MergeOptions& options, std::span<Ring<T>* const> rings)
      : contenders_(options, rings),
        early_(contenders_, options.memory),
        most_steps_(4 * (options.buffer + (rings.size() * (options.capacity + 1)))) {
    if (has_integer_keys && !ports().has_windows()) {
      bulk_.emplace(rings.size(), options.memory);
    }
  }

  /// Hands at most `outlet.left` records to the outlet's callbacks.
  template <class Out>
  void poll(nanoseconds now, Out& outlet) {
    contenders_.set_time(now);
    if constexpr (has_integer_keys) {
      if ((contenders_.has_hold() &&
           lone_.poll(contenders_, early_.found_all_idle(), standby_, outlet)) ||
          standby_.poll(contenders_, outlet)) {
        return;
      }
    }
    early_.forget_idleness();
    contenders_.start_poll();
    // Enough for all that was queued when the poll began, so that busy producers cannot prolong it.
    std::size_t steps = most_steps_;
    outlet.left = std::min(outlet.left, steps);
    while (release_in_order(outlet, steps)) {
      if (bulk_) {
        bulk_->pause();
      }
      contenders_.look_around();
      if (!contenders_.can_overtake() || !early_.run(contenders_, outlet, steps)) {
        if constexpr (has_integer_keys) {
          standby_.arm(contenders_);
        }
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
  [[nodiscard]] nanoseconds next_deadline() noexcept {
    return std::min(contenders_.next_deadline(), early_.learned_deadline());
  }

  /// How long after an event's time the port is waited for. Empty until a learned hold knows.
  [[nodiscard]] std::optional<nanoseconds> learned_hold(std::uint32_t port) const noexcept {
    const auto& learned = contenders_.learned();
    return learned && learned->allowance(port) != LearnedHold::unlearnt
               ? std::optional(learned->allowance(port))
               : std::nullopt;
  }

  /// Whether a record has just left, and watermark() does not show it yet.
  [[nodiscard]] bool is_catching_up() const noexcept { return lone_.is_catching_up(); }

  /// Null if it has no use for them.
  [[nodiscard]] ChangedPorts* changed_ports() noexcept {
    return contenders_.has_hold() ? &contenders_.changes() : nullptr;
  }
  [[nodiscard]] const PortSet<Keys>& ports() const noexcept { return contenders_.ports(); }
  /// Polls that returned only because input kept coming.
  [[nodiscard]] std::uint64_t polls_cut_short() const noexcept { return polls_cut_short_; }
  [[nodiscard]] SelectionCounts selection_counts() const noexcept {
    return bulk_ ? bulk_->counts() : SelectionCounts{};
  }

 private:
  static constexpr bool has_integer_keys = !Keys::Codec::is_text;

  // Returns true if it stopped at a port with nothing to give.
  template <class Out>
  bool release_in_order(Out& outlet, std::size_t& steps) {
    for (; steps != 0; --steps) {
      const Leaf<View> winner = contenders_.winner();
      if (Rank::is_record(winner.rank)) {
        if (outlet.left == 0) {
          return false;
        }
        if (!release_in_bulk(winner, outlet)) {
          contenders_.release(Rank::port(winner.rank), outlet);
        }
      } else if (winner.is_absent()) {
        return false;
      } else if (const Pull pull = contenders_.pull(winner);
                 pull == Pull::nothing || pull == Pull::starved) {
        return true;
      }
    }
    ++polls_cut_short_;
    return false;
  }

  template <class Out>
  bool release_in_bulk([[maybe_unused]] Leaf<View> winner, [[maybe_unused]] Out& outlet) {
    if constexpr (has_integer_keys) {
      return bulk_ && bulk_->try_release(contenders_, winner, outlet);
    } else {
      return false;
    }
  }

  Standby<Keys> standby_;
  LoneRelease<Keys> lone_;
  Contenders<Keys> contenders_;
  EarlyRelease<Keys> early_;
  std::optional<BulkRelease<Keys>> bulk_;
  std::size_t most_steps_;
  std::uint64_t polls_cut_short_ = 0;
};

}  // namespace tapeline::detail
