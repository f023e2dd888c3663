#include "feeds/venues/itch/night_messages.hpp"

#include <cstdlib>

#include "feeds/io/input/trading_date.hpp"

namespace tapeline::feeds::itch {

bool defines(Version version, std::string_view message) noexcept {
  if (!is_whole(version, message)) {
    return false;
  }
  const std::string_view body = message.substr(1);
  const bool has_time = version == Version::plus ? is_plausible_clock(unix_time_of(body))
                                                 : is_time_of_day(time_of(body));
  return body.size() == body_lengths(version)[body[0]] && has_time &&
         nasdaq::has_itch_contents(body);
}

bool is_of_night_feed(std::string_view message) noexcept {
  return defines(Version::v5_2, message) || defines(Version::plus, message);
}

bool is_timely(Version version, std::string_view message, std::int64_t received) noexcept {
  // It is short, since the clock of a replay may agree with a misread time of day by chance.
  constexpr std::int64_t tolerance = 5 * one_second;
  if (!is_plausible_clock(received)) {
    return false;
  }
  const std::string_view body = message.substr(1);
  if (version == Version::plus) {
    return std::abs(received - unix_time_of(body)) < tolerance;
  }
  // Midnight in New York is 04:00 UTC in summer, and 05:00 in winter.
  const std::int64_t midnight =
      (received - static_cast<std::int64_t>(time_of(body))) % (24 * one_hour);
  return std::abs(midnight - (4 * one_hour)) < tolerance ||
         std::abs(midnight - (5 * one_hour)) < tolerance;
}

}  // namespace tapeline::feeds::itch
