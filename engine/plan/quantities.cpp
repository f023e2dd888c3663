#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include <tapeline/engine/quantities.hpp>
#include <tapeline/feeds/errors.hpp>

#include "feeds/io/values/time_reader.hpp"

namespace tapeline::engine {
namespace {

UsageError expected(std::string_view flag, std::string_view text, std::string_view what) {
  return UsageError{fmt::format("{}: '{}' is not {}.", flag, text, what)};
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || text.starts_with('-')) {
    return std::nullopt;
  }
  return value;
}

/// `number` times `unit`, if that is a whole number in range. No floating point, so no rounding.
std::optional<std::int64_t> scaled(std::string_view number, std::int64_t unit) {
  std::string digits(number);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    for (std::size_t place = point; place < digits.size(); ++place) {
      if (unit % 10 != 0) {
        return std::nullopt;
      }
      unit /= 10;
    }
  }
  const std::optional<std::int64_t> count = whole_number(digits);
  std::int64_t product = 0;
  if (!count || __builtin_mul_overflow(*count, unit, &product)) {
    return std::nullopt;
  }
  return product;
}

}  // namespace

std::chrono::nanoseconds parse_duration(std::string_view flag, std::string_view text) {
  using namespace std::chrono_literals;
  constexpr std::array<std::pair<std::string_view, std::chrono::nanoseconds>, 7> units{
      {{"ns", 1ns}, {"us", 1us}, {"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}}};
  if (text == "0") {
    return 0ns;
  }
  for (const auto& [suffix, unit] : units) {
    if (text.ends_with(suffix)) {
      if (const auto value = scaled(text.substr(0, text.size() - suffix.size()), unit.count())) {
        return std::chrono::nanoseconds(*value);
      }
    }
  }
  throw expected(flag, text,
                 "a time such as 50us or 1.5s. The units are ns, us, ms, s, m, h and d");
}

KeySpan parse_key_span(std::string_view flag, std::string_view text) {
  if (const std::optional<std::int64_t> units = whole_number(text)) {
    return *units;
  }
  return parse_duration(flag, text);
}

std::size_t parse_count(std::string_view flag, std::string_view text) {
  return parse_count_up_to(std::size_t{1} << 30U, flag, text);
}

std::size_t parse_count_up_to(std::size_t most, std::string_view flag, std::string_view text) {
  const auto count = static_cast<std::size_t>(whole_number(text).value_or(0));
  if (count < 1 || count > most) {
    throw expected(flag, text, fmt::format("a whole number from 1 to {}", most));
  }
  return count;
}

std::size_t parse_bytes(std::string_view flag, std::string_view text) {
  constexpr std::string_view prefixes = "KMGT";
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view suffix = text.substr(digits);
  const std::size_t power = suffix.empty() ? 0 : prefixes.find(suffix.front()) + 1;
  const std::string_view rest = suffix.substr(power > 0 ? 1 : 0);
  std::int64_t unit = 1;
  for (std::size_t step = 0; step < power; ++step) {
    unit *= rest == "B" ? 1000 : 1024;
  }
  // In thousandths, so that 1.5GiB is a whole number.
  const std::int64_t bytes = scaled(text.substr(0, digits), 1000 * unit).value_or(0) / 1000;
  const bool known_unit = rest.empty() || rest == "B" || (power > 0 && rest == "iB");
  if (bytes < 1 || !known_unit) {
    throw expected(flag, text, "a size such as 256MiB or 2GiB");
  }
  return static_cast<std::size_t>(bytes);
}

std::size_t parse_memory(std::string_view flag, std::string_view text) {
  const std::size_t bytes = parse_bytes(flag, text);
  if (bytes < std::size_t{64} << 10U) {
    throw expected(flag, text, "a size of 64KiB or more, such as 256MiB or 2GiB");
  }
  return bytes;
}

std::optional<std::chrono::nanoseconds> parse_limit(std::string_view flag, std::string_view text) {
  return text == "off" ? std::nullopt : std::optional(parse_duration(flag, text));
}

double parse_share(std::string_view flag, std::string_view text) {
  double share = -1;
  const std::string_view suffix(std::from_chars(text.begin(), text.end(), share).ptr, text.end());
  share /= suffix == "%" ? 100 : 1;
  const bool is_sound = (suffix.empty() || suffix == "%") && share >= 0 && share < 1;
  if (!is_sound) {
    throw UsageError(
        fmt::format("{}: '{}' is not a share below 100%, such as 5% or 0.05.", flag, text));
  }
  return share;
}

std::string show_duration(std::chrono::nanoseconds duration) {
  auto amount = static_cast<double>(duration.count());
  for (const char* const unit : {"ns", "us", "ms", "s"}) {
    if (amount < 999.5) {
      return amount == 0 ? "0" : fmt::format("{:.3g}{}", amount, unit);
    }
    amount /= 1000;
  }
  return fmt::format("{:.3g}h", amount / 3.6);
}

std::chrono::sys_days parse_day(std::string_view flag, std::string_view text) {
  if (const std::optional<std::chrono::sys_days> date = feeds::parse_date(text)) {
    return *date;
  }
  throw expected(flag, text, "a date such as 2026-03-09");
}

std::vector<std::string> parse_list(std::string_view flag, std::string_view text, char separator) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    if (end == begin) {
      throw expected(flag, text, fmt::format("a list with one '{}' between items", separator));
    }
    items.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return items;
}

std::vector<unsigned> parse_cpus(std::string_view flag, std::string_view text) {
  constexpr std::int64_t highest = 65'535;
  std::vector<unsigned> cpus;
  std::bitset<highest + 1> listed;
  for (const std::string& item : parse_list(flag, text)) {
    const std::size_t dash = item.find('-');
    const auto first = whole_number(item.substr(0, dash));
    const auto last = dash == std::string::npos ? first : whole_number(item.substr(dash + 1));
    if (!first || !last || *first > *last || *last > highest) {
      throw expected(flag, text, "a list of CPUs such as 2,4 or 0-3");
    }
    for (auto cpu = static_cast<unsigned>(*first); cpu <= *last; ++cpu) {
      if (!listed.test(cpu)) {
        listed.set(cpu);
        cpus.push_back(cpu);
      }
    }
  }
  return cpus;
}

}  // namespace tapeline::engine
