#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <tapeline/core/detail/merge/contenders.hpp>

namespace tapeline::detail {

/// Gets past the ports that hold a merge back, for as long as some record must leave: one whose
/// hold has expired, one that a full buffer forces out, or one that the output has passed already.
/// Each port in the way is read once more first, so that what has arrived is never overtaken.
///
/// It has a tournament of its own without the idle ports, so that passing hundreds of quiet feeds
/// costs no more than passing one.
template <class Keys>
class EarlyRelease {
 public:
  EarlyRelease(const Contenders<Keys>& contenders, std::pmr::memory_resource* memory)
      : busy_(contenders.can_overtake() ? contenders.ports().size() : 1, memory),
        stale_(contenders.ports().size(), memory),
        set_aside_(contenders.ports().size(), memory) {
    if (contenders.can_overtake()) {
      busy_.rebuild(contenders.ports().size(), [](std::size_t port) { return lowest_of(port); });
    }
  }

  /// After Contenders::look_around(). Returns whether anything moved.
  template <class Out>
  [[gnu::noinline]] bool run(Contenders<Keys>& contenders, Out& outlet, std::size_t& steps) {
    contenders_ = &contenders;
    horizon_ = contenders.now();
    learned_deadline_ = nanoseconds::max();
    moved_ = starved_ = false;
    note_changes();

    // The port that the merge waits on is dealt with first, since most polls end there.
    Place winner = contenders.winner();
    for (; steps != 0 && !winner.is_absent(); --steps) {
      if (!(Rank::is_record(winner.rank) ? release(winner, outlet) : get_past(winner))) {
        break;
      }
      if (set_aside_.members().empty()) {
        winner = contenders.winner();
        continue;
      }
      // A text key that has just left would dangle.
      if constexpr (Keys::Codec::is_text) {
        busy_.set(Rank::port(winner.rank), busy_leaf(Rank::port(winner.rank)));
      }
      winner = busy_.true_winner([](Place one) { return Rank::port(one.rank); },
                                 [this](std::size_t port) { return busy_leaf(port); });
      found_all_idle_ = winner.is_absent() && horizon_ == contenders.now();
      if (winner.is_absent() || !is_urgent(winner)) {
        break;
      }
    }
    return moved_;
  }

  /// Whether the last run left no port with a record or a backlog.
  [[nodiscard]] bool found_all_idle() const noexcept { return found_all_idle_; }
  void forget_idleness() noexcept { found_all_idle_ = false; }

  /// Under a learned hold: no record will be due before this, unless more input comes.
  [[nodiscard]] nanoseconds learned_deadline() const noexcept { return learned_deadline_; }

 private:
  using Place = Leaf<typename Keys::Codec::View>;

  [[nodiscard]] static Place lowest_of(std::size_t port) noexcept {
    return {Keys::Codec::lowest, Rank::record(static_cast<std::uint32_t>(port))};
  }

  // These two return whether to go on.
  template <class Out>
  bool release(Place winner, Out& outlet) {
    if (outlet.left == 0) {
      return false;
    }
    contenders_->release(Rank::port(winner.rank), outlet);
    moved_ = true;
    // The buffer may have room now for input that sorts before the next record.
    return !starved_;
  }

  bool get_past(Place winner) {
    const std::uint32_t port = Rank::port(winner.rank);
    const nanoseconds backlog = contenders_->ports()[port].ring.backlog();
    switch (contenders_->pull(winner)) {
      case Pull::moved:
        moved_ = true;
        return true;
      case Pull::yielded:
        return true;
      case Pull::nothing:
        horizon_ = std::min(horizon_, HoldClock<Keys>::horizon(contenders_->now(), backlog));
        break;
      case Pull::starved:
        starved_ = true;
        contenders_->force_longest_waiting();
        break;
    }
    const bool is_first = set_aside_.members().empty();
    // A learned deadline is that of a record, which is yet to be found.
    if (!(is_first && contenders_->learned()) && !is_urgent(winner)) {
      return false;
    }
    set_aside_.add(port);
    if (is_first) {
      find_busy_ports();
    }
    return true;
  }

  bool is_urgent(Place winner) noexcept {
    const bool no_backlog_in_the_way = horizon_ == contenders_->now();
    if (no_backlog_in_the_way &&
        (contenders_->is_forcing() || contenders_->frontier().has_reached(winner))) {
      return true;
    }
    if (contenders_->is_any_overdue(horizon_)) {
      return true;
    }
    if (!contenders_->learned()) {
      return false;
    }
    const nanoseconds deadline = contenders_->learned_deadline(winner);
    learned_deadline_ = deadline > horizon_ ? deadline : nanoseconds::max();
    return deadline <= horizon_;
  }

  [[nodiscard]] Place busy_leaf(std::size_t entry) const noexcept {
    const auto port = static_cast<std::uint32_t>(entry);
    if (set_aside_.contains(port)) {
      return contenders_->leaf_past_watermark(port);
    }
    return contenders_->has_hold() && contenders_->is_idle(port) ? Place::absent()
                                                                 : contenders_->leaf(port);
  }

  // A text key lies in its record or its watermark, so a leaf that outlasts them would dangle.
  void find_busy_ports() {
    const ChangedPorts& changes = contenders_->changes();
    if (Keys::Codec::is_text) {
      busy_.rebuild(contenders_->ports().size(),
                    [this](std::size_t port) { return busy_leaf(port); });
    } else {
      for (const std::uint32_t port : stale_.members()) {
        lower(port, busy_leaf(port));
      }
      for (const std::uint32_t port :
           changes.scanned().first(contenders_->has_hold() ? changes.scanned().size() : 0)) {
        lower(port, busy_leaf(port));
      }
    }
    stale_.clear();
  }

  void note_changes() noexcept {
    for (IndexSet* const ports : {&set_aside_, &contenders_->changes().changed}) {
      for (const std::uint32_t port : ports->members()) {
        stale_.add(port);
      }
      ports->clear();
    }
  }

  void lower(std::uint32_t port, Place leaf) noexcept {
    if (leaf < busy_.leaf(port)) {
      busy_.set(port, leaf);
    }
  }

  // By port: no more than its leaf, or absent if it is idle. It is raised only when it wins.
  Tournament<typename Keys::Codec::View> busy_;
  IndexSet stale_;  // The ports for which that may no longer hold.
  IndexSet set_aside_;
  nanoseconds learned_deadline_ = nanoseconds::max();
  bool found_all_idle_ = false;

  // These are of one run().
  Contenders<Keys>* contenders_ = nullptr;
  nanoseconds horizon_{};  // Holds that expire later than this wait for a backlog.
  bool moved_ = false;
  bool starved_ = false;
};

}  // namespace tapeline::detail
