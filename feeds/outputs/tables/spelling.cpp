#include "feeds/outputs/tables/spelling.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <set>

#include <tapeline/feeds/words.hpp>

#include "feeds/io/bytes/text.hpp"
#include "feeds/io/bytes/utf8.hpp"
#include "feeds/outputs/tables/numerals.hpp"

namespace tapeline::feeds {
namespace {

char* put_quoted(char* out, std::string_view value) noexcept {
  *out++ = '"';
  for (const char letter : value) {
    *out++ = letter;
    if (letter == '"') {
      *out++ = '"';
    }
  }
  *out++ = '"';
  return out;
}

char* put_json_escape(char* out, char letter) noexcept {
  constexpr std::string_view named = "\"\\\b\f\n\r\t";
  constexpr std::string_view names = "\"\\bfnrt";
  constexpr std::string_view hex = "0123456789abcdef";
  *out++ = '\\';
  if (const std::size_t which = named.find(letter); which != std::string_view::npos) {
    *out++ = names[which];
    return out;
  }
  const auto code = static_cast<unsigned char>(letter);
  out = std::ranges::copy(std::string_view("u00"), out).out;
  *out++ = hex[code / 16];
  *out++ = hex[code % 16];
  return out;
}

struct Division {
  std::int64_t quotient;
  std::uint64_t remainder;
};

// It rounds down. std::chrono::floor does too, but its remainder overflows on the earliest day.
constexpr Division divide(std::int64_t value, std::int64_t divisor) noexcept {
  const std::int64_t borrow = value % divisor < 0 ? 1 : 0;
  return {value / divisor - borrow, static_cast<std::uint64_t>(value % divisor + borrow * divisor)};
}

/// Removes and returns up to `most` of these letters from the front of `text`.
std::string_view take(std::string_view& text, std::string_view letters,
                      std::size_t most = std::string_view::npos) noexcept {
  const std::string_view taken = text.substr(0, std::min(text.find_first_not_of(letters), most));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

char* put_delimited(char* out, std::string_view value, char separator) noexcept {
  char* end = out;
  for (const char letter : value) {
    if (letter == separator || letter == '"' || letter == '\n' || letter == '\r') [[unlikely]] {
      return put_quoted(out, value);
    }
    *end++ = letter;
  }
  return end;
}

char* put_json_string(char* out, std::string_view value) noexcept {
  *out++ = '"';
  for (const char letter : value) {
    if (static_cast<unsigned char>(letter) < 0x20 || letter == '"' || letter == '\\') [[unlikely]] {
      out = put_json_escape(out, letter);
    } else {
      *out++ = letter;
    }
  }
  *out++ = '"';
  return out;
}

char* put_iso_time(char* out, std::int64_t nanoseconds) noexcept {
  const auto [seconds, fraction] = divide(nanoseconds, 1'000'000'000);
  const auto [day, second] = divide(seconds, 86'400);
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day}}};
  const auto put = [&out](std::uint64_t value, unsigned width, char after) {
    out = put_padded(out, value, width);
    *out++ = after;
  };
  put(static_cast<std::uint64_t>(static_cast<int>(date.year())), 4, '-');
  put(static_cast<unsigned>(date.month()), 2, '-');
  put(static_cast<unsigned>(date.day()), 2, 'T');
  put(second / 3600, 2, ':');
  put(second / 60 % 60, 2, ':');
  put(second % 60, 2, '.');
  out = put_padded(out, fraction / 100'000'000, 1);
  put(fraction % 100'000'000, 8, 'Z');
  return out;
}

std::string iso_time(std::int64_t nanoseconds) {
  std::array<char, spelling_room(0)> text{};
  return {text.data(), put_iso_time(text.data(), nanoseconds)};
}

std::vector<std::string> distinct_names(const std::vector<Column>& columns, bool ignores_case) {
  const auto key_of = [=](const std::string& name) { return ignores_case ? folded(name) : name; };
  std::set<std::string> taken;
  for (const Column& column : columns) {
    taken.insert(key_of(as_utf8(column.name)));
  }
  std::set<std::string> used;
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) {
    std::string& name = names.emplace_back(as_utf8(column.name));
    if (!used.insert(key_of(name)).second) {
      for (unsigned repeat = 1; !taken.insert(key_of(name)).second; ++repeat) {
        name = as_utf8(column.name) + '.' + std::to_string(repeat);
      }
    }
  }
  return names;
}

bool starts_like_formula(std::string_view value) noexcept {
  const std::size_t first = value.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(value[first]) != std::string_view::npos;
}

bool is_plain_number(std::string_view value) noexcept {
  constexpr std::string_view digits = "0123456789";
  take(value, " ");
  take(value, "+-", 1);
  if (take(value, "0123456789.,").find_first_of(digits) == std::string_view::npos) {
    return false;
  }
  if (!take(value, "eE", 1).empty()) {
    take(value, "+-", 1);
    if (take(value, digits).empty()) {
      return false;
    }
  }
  take(value, " ");
  return value.empty();
}

}  // namespace tapeline::feeds
