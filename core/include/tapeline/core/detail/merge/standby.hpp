#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include <tapeline/core/detail/merge/contenders.hpp>
#include <tapeline/core/detail/merge/direct_release.hpp>

namespace tapeline::detail {

/// Shortens the way from a record's arrival to the sink, in a merge that waits on one port and has
/// no window or learned hold.
///
/// While that port's ring is empty nothing can leave, so a poll is little more than a look at one
/// slot. The idle time goes to working out who is next, and an arrival then releases that port's
/// run at once; the tournament catches up afterwards.
template <class Keys>
class Standby {
 public:
  using Place = Leaf<std::int64_t>;

  /// Call it when a poll ends waiting.
  void arm(Contenders<Keys>& contenders) noexcept {
    // Once a hold has overtaken the awaited port, a late record of any other may leave at once.
    const Place winner = contenders.winner();
    if (contenders.waits_on_one_port() && !Rank::is_record(winner.rank) && !winner.is_absent() &&
        (!contenders.can_overtake() ||
         (!contenders.ports().has_windows() && !contenders.learned() &&
          !contenders.frontier().has_reached(winner)))) {
      port_ = Rank::port(winner.rank);
      awaited_ = &contenders.ports()[port_];
      is_lined_up_ = false;
      next_ = Place::absent();
    }
  }

  void disarm() noexcept { awaited_ = nullptr; }

  /// Returns true if the poll has nothing more to do.
  template <class Out>
  [[gnu::always_inline]] bool poll(Contenders<Keys>& contenders, Out& outlet) {
    if (awaited_ == nullptr) {
      return false;
    }
    const auto& head = awaited_->ring.head();
    if (!head.ready()) {
      if (!is_lined_up_) {
        line_up(contenders);
      }
      contenders.look_around();
      if (contenders.is_any_overdue(contenders.now())) [[unlikely]] {
        awaited_ = nullptr;
      }
      return awaited_ != nullptr;
    }
    awaited_ = nullptr;
    if (Rank::is_record(next_.rank) && head.at_record() &&
        !contenders.ports().has_bad_time(head.slot())) {
      // A late arrival has a key below its watermark, and so below the next record's too.
      const Place arrived{Keys::key(head.slot()), Rank::record(port_)};
      if (next_ < arrived) {
        release_run(contenders, Rank::port(next_.rank), std::min(arrived, after_next_), outlet);
      }
    }
    return false;
  }

 private:
  [[gnu::noinline]] void line_up(Contenders<Keys>& contenders) noexcept {
    std::tie(next_, after_next_) = contenders.second_and_third();
    is_lined_up_ = true;
  }

  const PortState<Keys>* awaited_ = nullptr;
  bool is_lined_up_ = false;
  std::uint32_t port_ = 0;
  Place next_ = Place::absent();
  Place after_next_ = Place::absent();
};

}  // namespace tapeline::detail
