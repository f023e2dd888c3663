#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "feeds/io/values/reading.hpp"
#include "feeds/io/values/zone.hpp"

namespace tapeline::feeds::values {

/// Turns the local times of a zone into instants. It remembers the last day, so one thread only.
class LocalClock {
 public:
  struct Day {
    std::int64_t number = 0;  ///< Since 1970.
    std::int64_t start = 0;   ///< Seconds since 1970 UTC.
    std::int64_t length = seconds_per_day;
    bool steady = true;  ///< The clocks were not changed.
  };

  explicit LocalClock(Zone zone) noexcept : zone_(std::move(zone)), day_(look_up(0)) {}

  [[nodiscard]] const Zone& zone() const noexcept { return zone_; }

  [[nodiscard]] const Day& day(std::int64_t number) noexcept {
    if (number != day_.number) {
      day_ = look_up(number);
    }
    return day_;
  }

  /// The instant at which clocks showed `nanos` past midnight. An abbreviation must be the zone's
  /// own at that time, and then tells apart the two times that an hour came.
  [[nodiscard]] Reading instant(std::int64_t day_number, std::int64_t nanos,
                                std::string_view abbreviation = {}) noexcept;

 private:
  [[nodiscard]] Day look_up(std::int64_t number) const noexcept;

  Zone zone_;
  Day day_;
};

}  // namespace tapeline::feeds::values
