#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/key_agreement.hpp>

#include "text/time_hints.hpp"

namespace tapeline::feeds {
namespace {

using FirstKey = KeyAgreement::FirstKey;

std::string_view kind_of(const FirstKey& key) {
  return is_calendar_number(key.text) ? "calendar digits" : describe(key_format_of(key.text));
}

bool clash(const FirstKey& timed, const FirstKey& other, bool is_time) {
  const KeyFormat format = key_format_of(timed.text);
  const KeyFormat other_format = key_format_of(other.text);
  if (format.type != other_format.type || other_format.tick) {
    return format.type != other_format.type || format.tick != other_format.tick;
  }
  if (is_calendar_number(other.text)) {
    return true;
  }
  // It could count from midnight, and is not just an old or a distant date in the same unit.
  constexpr std::int64_t second = 1'000'000'000;
  const std::int64_t value = parse_integer(other.text).value;
  const std::int64_t seconds = value / (second / *format.tick);
  const bool same_unit = seconds >= 100'000'000 && seconds < 10'000'000'000;
  return is_time && value >= 0 && value < 86'400 * second && !same_unit;
}

std::string warning(const FirstKey& evident, const FirstKey& other) {
  return fmt::format(
      "the keys look like {} in {} ({}), but not of that unit in {} ({}). They were compared as "
      "plain integers; check that they count the same thing.",
      kind_of(evident), evident.input, excerpt(evident.text), other.input, excerpt(other.text));
}

}  // namespace

void KeyAgreement::add(FirstKey key, std::string_view column, bool is_time) {
  const auto refuse = [&](const FirstKey& earlier) {
    return line_error(key.input, key.line,
                      fmt::format("the column {} holds {} here ({}), but {} in {} ({}). Write it "
                                  "the same way in every input.",
                                  excerpt(column), kind_of(key), excerpt(key.text),
                                  kind_of(earlier), earlier.input, excerpt(earlier.text)),
                      earlier.input);
  };
  if (timed_ && clash(*timed_, key, is_time)) {
    throw refuse(*timed_);
  }
  if (!key_format_of(key.text).tick) {
    others_.push_back(std::move(key));
  } else if (!timed_) {
    for (const FirstKey& other : others_) {
      if (clash(key, other, is_time)) {
        throw refuse(other);
      }
    }
    timed_ = std::move(key);
  }
}

std::optional<KeyFormat> KeyAgreement::format() const {
  if (timed_) {
    return key_format_of(timed_->text);
  }
  return others_.empty() ? std::nullopt : std::optional(KeyFormat{});
}

std::optional<std::string> KeyAgreement::doubt() const {
  if (timed_) {
    return others_.empty() ? std::nullopt : std::optional(warning(*timed_, others_.front()));
  }
  const auto calendar = std::ranges::find_if(others_, is_calendar_number, &FirstKey::text);
  if (calendar == others_.end()) {
    return std::nullopt;
  }
  const auto unlike = std::ranges::find_if(
      others_, [&](const FirstKey& other) { return other.text.size() != calendar->text.size(); });
  return unlike == others_.end() ? std::nullopt : std::optional(warning(*calendar, *unlike));
}

}  // namespace tapeline::feeds
