#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "perf/market/clock.hpp"
#include "perf/market/exchange.hpp"
#include "perf/market/random.hpp"

namespace tapeline::market {

/// Decides when each event happens, and at which venue.
class Arrivals {
 public:
  /// Many events come faster, so that any number of them ends on the same afternoon.
  Arrivals(std::uint64_t events, Clock& clock, Random random)
      : clock_(&clock),
        random_(random),
        mean_gap_(std::min<std::uint64_t>(
            100 * microsecond, 5 * 3600 * second / std::max<std::uint64_t>(events, 1))) {}

  /// `weight` is its share of the events, against the others'.
  void add(Exchange& exchange, std::size_t weight) { lots_.insert(lots_.end(), weight, &exchange); }

  /// Moves the clock, but not past `latest`, and makes one event happen.
  void step(std::int64_t latest) {
    // A sweep trades again in the same nanosecond, here or elsewhere, which makes ties to break.
    if (std::exchange(traded_, false) && random_.one_in(5)) {
      draw_exchange().trade();
      traded_ = true;
      return;
    }
    const bool new_burst = busy_ == nullptr || random_.one_in(8);
    if (new_burst) {
      busy_ = &draw_exchange();
    }
    clock_->now = std::min(clock_->now + (new_burst ? lull() : gap_in_burst()), latest);
    traded_ = busy_->step();
  }

 private:
  Exchange& draw_exchange() noexcept { return *lots_[random_.below(lots_.size())]; }

  /// Eight mean gaps on average, half of that from the rare long ones.
  std::int64_t lull() noexcept { return random_.below(mean_gap_ * (random_.one_in(64) ? 512 : 8)); }

  std::int64_t gap_in_burst() noexcept {
    return random_.one_in(10) ? 0 : random_.below(mean_gap_ / 16);
  }

  Clock* clock_;
  Random random_;
  std::uint64_t mean_gap_;
  std::vector<Exchange*> lots_;
  Exchange* busy_ = nullptr;
  bool traded_ = false;
};

}  // namespace tapeline::market
