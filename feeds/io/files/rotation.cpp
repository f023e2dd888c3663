#include "feeds/io/files/rotation.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {
namespace {

using std::chrono::nanoseconds;

// The day's last records may still be in a merge or a backlog at midnight.
constexpr std::int64_t after_midnight = nanoseconds(std::chrono::minutes(1)).count();
// A Zone knows no midnight much later than the year 2200.
constexpr std::int64_t latest_time = nanoseconds(std::chrono::years(230)).count();

}  // namespace

Rotation::Rotation(RotationOptions options, std::int64_t now)
    : options_(std::move(options)), is_dated_(options_.is_live || options_.first_date) {
  const Zone& zone = options_.zone;
  set_date(options_.first_date.value_or(zone.date_at(now)));
  days_ahead_ = zone.midnight_of(zone.date_at(now)) - zone.midnight_of(date_);
}

void Rotation::before_records(std::optional<std::int64_t> time, std::uint64_t size) {
  if (time && *time >= 0 && *time < latest_time) {
    follow(*time);
  }
  if (has_records_ && options_.bytes && size >= *options_.bytes) {
    ask(Cause::limit);
  }
  is_dated_ = true;
}

void Rotation::follow(std::int64_t time) {
  has_had_times_ = true;
  if (!is_dated_ || time >= day_end_) {
    set_date(options_.zone.date_at(time));
    ask(is_dated_ ? Cause::new_day : Cause::none);
  }
  if (!options_.is_live) {
    count_periods(time);
  }
  cut_ = std::min(day_end_, options_.is_live ? no_end : period_end_);
}

void Rotation::pass_time(std::int64_t now) {
  if (options_.requests != nullptr) {
    const std::uint32_t requests = options_.requests->load(std::memory_order_relaxed);
    ask(std::exchange(requests_seen_, requests) != requests ? Cause::limit : Cause::none);
  }
  if (!options_.is_live) {
    return;
  }
  count_periods(now);
  // With date=, the records may be of a rehearsal, whose day does not end when the host's does.
  if (const std::int64_t time = dated(now) - after_midnight;
      time >= day_end_ && (days_ahead_ == 0 || !has_had_times_)) {
    set_date(options_.zone.date_at(time));
    ask(Cause::midnight);
  }
}

void Rotation::begin_file() noexcept {
  due_ = Cause::none;
  has_records_ = false;
}

void Rotation::set_date(std::chrono::sys_days date) {
  date_ = date;
  day_end_ = options_.by_day ? options_.zone.midnight_of(date + std::chrono::days(1)) : no_end;
}

// A period that had no records leaves no file of its own.
void Rotation::count_periods(std::int64_t time) noexcept {
  if (time < period_end_) {
    return;
  }
  const bool is_first = period_end_ < 0;
  const std::int64_t every = options_.every.value_or(nanoseconds::max()).count();
  period_end_ = after(time - (time % every), every);
  ask(has_records_ && !is_first ? Cause::limit : Cause::none);
}

void Rotation::ask(Cause cause) noexcept { due_ = std::max(due_, cause); }

}  // namespace tapeline::feeds
