#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <tapeline/core/detail/merge/contenders.hpp>

namespace tapeline::detail {

/// One attempt to get past the ports that hold a merge back.
///
/// It sets them aside for as long as some record must leave: one whose hold has expired, one that
/// a full buffer forces out, or one that the output has passed already. Each port is read once
/// more first, so that what has arrived is never overtaken.
template <class Keys>
class EarlyRelease {
 public:
  explicit EarlyRelease(Contenders<Keys>& contenders) noexcept
      : contenders_(&contenders), horizon_(contenders.now()) {}
  EarlyRelease(const EarlyRelease&) = delete;
  EarlyRelease& operator=(const EarlyRelease&) = delete;
  ~EarlyRelease() { contenders_->restore_set_aside(); }

  /// Returns whether anything moved.
  template <class Out>
  [[gnu::noinline]] bool run(Out& outlet, std::size_t& steps) {
    for (; steps != 0; --steps) {
      const Place winner = contenders_->winner();
      if (winner.is_absent() || (contenders_->any_set_aside() && !is_urgent(winner))) {
        break;
      }
      if (!(Rank::is_record(winner.rank) ? release(winner, outlet) : get_past(winner))) {
        break;
      }
    }
    return moved_;
  }

 private:
  using Place = Leaf<typename Keys::Codec::View>;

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
    if (!is_urgent(winner)) {
      return false;
    }
    contenders_->set_aside(port);
    return true;
  }

  bool is_urgent(Place winner) noexcept {
    const bool no_backlog_in_the_way = horizon_ == contenders_->now();
    if (no_backlog_in_the_way &&
        (contenders_->is_forcing() || contenders_->frontier().has_reached(winner))) {
      return true;
    }
    first_overdue_ = contenders_->find_overdue(first_overdue_, horizon_);
    return first_overdue_ != contenders_->ports().size();
  }

  Contenders<Keys>* contenders_;
  nanoseconds horizon_;              // Holds that expire later than this wait for a backlog.
  std::uint32_t first_overdue_ = 0;  // No lower port has a hold that expires by the horizon.
  bool moved_ = false;
  bool starved_ = false;
};

}  // namespace tapeline::detail
