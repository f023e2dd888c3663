#include "feeds/io/values/zone.hpp"

#include <algorithm>

#include <cctz/time_zone.h>

#include "feeds/io/values/local_clock.hpp"
#include "feeds/io/values/written_time.hpp"

namespace tapeline::feeds {

struct Zone::Rules {
  std::string name;
  cctz::time_zone zone;
};

namespace {

using Instant = cctz::time_point<cctz::seconds>;

constexpr cctz::civil_second civil_epoch(1970, 1, 1, 0, 0, 0);

/// cctz would also load a path, or the host's "localtime". Every IANA name starts with a capital.
bool is_iana_name(std::string_view name) {
  // The database has EST and MST, but without the summer time that those who write them expect.
  if (name.empty() || name.front() < 'A' || name.front() > 'Z' || name == "EST" || name == "MST" ||
      name == "Factory") {
    return false;
  }
  return std::ranges::all_of(name, [](char letter) {
    return values::is_letter(letter) || values::is_digit(letter) ||
           std::string_view("/_+-").find(letter) != std::string_view::npos;
  });
}

/// ET stands for both EST and EDT.
bool abbreviates(std::string_view written, std::string_view actual) noexcept {
  return written == actual || (written.size() == 2 && actual.size() == 3 && written[1] == 'T' &&
                               written[0] == actual[0] && (actual[1] == 'S' || actual[1] == 'D'));
}

std::int64_t seconds_of(Instant instant) noexcept { return instant.time_since_epoch().count(); }

}  // namespace

std::optional<Zone> Zone::named(std::string_view name) {
  if (values::spells(name, "utc") || name == "Z") {
    return Zone();
  }
  Rules rules{std::string(name), {}};
  values::Scanner scanner{name};
  if (const std::optional<int> offset = values::take_offset(scanner); offset && scanner.done()) {
    rules.zone = cctz::fixed_time_zone(cctz::seconds(*offset));
  } else if (!is_iana_name(name) || !cctz::load_time_zone(rules.name, &rules.zone)) {
    return std::nullopt;
  }
  Zone zone;
  zone.rules_ = std::make_shared<const Rules>(std::move(rules));
  return zone;
}

std::string Zone::name() const { return rules_ ? rules_->name : "UTC"; }

std::chrono::sys_days Zone::date_at(std::int64_t instant) const {
  std::int64_t seconds = values::floor_divide(instant, values::nanos_per_second);
  if (rules_) {
    seconds += rules_->zone.lookup(Instant(cctz::seconds(seconds))).offset;
  }
  return std::chrono::sys_days(
      std::chrono::days(values::floor_divide(seconds, values::seconds_per_day)));
}

std::int64_t Zone::midnight_of(std::chrono::sys_days date) const {
  return values::LocalClock(*this).day(date.time_since_epoch().count()).start *
         values::nanos_per_second;
}

namespace values {

LocalClock::Day LocalClock::look_up(std::int64_t number) const noexcept {
  const std::int64_t midnight = number * seconds_per_day;
  if (!zone_.rules_) {
    return {.number = number, .start = midnight};
  }
  const cctz::time_zone& zone = zone_.rules_->zone;
  const cctz::civil_second first = civil_epoch + midnight;
  const std::int64_t start = seconds_of(cctz::convert(first, zone));
  const std::int64_t length = seconds_of(cctz::convert(first + seconds_per_day, zone)) - start;
  // Clocks that go back across midnight repeat the end of a day without making it longer.
  const bool steady =
      length == seconds_per_day &&
      zone.lookup(first + (seconds_per_day - 1)).kind == cctz::time_zone::civil_lookup::UNIQUE;
  return {.number = number, .start = start, .length = length, .steady = steady};
}

Reading LocalClock::instant(std::int64_t day_number, std::int64_t nanos,
                            std::string_view abbreviation) noexcept {
  if (abbreviation.empty() && day(day_number).steady) [[likely]] {
    return instant_at(day_.start, nanos);
  }
  if (!zone_.rules_) {
    return {.cause = Cause::zone_abbreviation};
  }
  const cctz::time_zone& zone = zone_.rules_->zone;
  const cctz::time_zone::civil_lookup found =
      zone.lookup(civil_epoch + (day_number * seconds_per_day + nanos / nanos_per_second));
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return {.cause = Cause::skipped};
  }
  const auto fits = [&](Instant candidate) {
    return abbreviation.empty() || abbreviates(abbreviation, zone.lookup(candidate).abbr);
  };
  const bool earlier = fits(found.pre);
  const bool later = fits(found.post);
  if (!earlier && !later) {
    return {.cause = Cause::zone_abbreviation};
  }
  if (earlier && later && found.pre != found.post) {
    return {.cause = Cause::repeated};
  }
  return instant_at(seconds_of(earlier ? found.pre : found.post), nanos % nanos_per_second);
}

}  // namespace values
}  // namespace tapeline::feeds
