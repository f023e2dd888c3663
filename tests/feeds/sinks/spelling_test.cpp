#include "feeds/outputs/tables/spelling.hpp"

#include <array>
#include <cstdint>
#include <ctime>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "feeds/outputs/tables/numerals.hpp"

namespace tapeline::feeds {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

/// The buffer is exactly as large as is promised, so that the sanitizers see a store beyond it.
template <std::size_t room, class Value>
std::string spelled(auto put, Value value) {
  std::array<char, room> text{};
  return {text.data(), put(text.data(), value)};
}

/// The neighbours of each power of ten, and random values with each count of digits and of zeros.
std::vector<std::int64_t> awkward_values() {
  std::vector<std::int64_t> values{Limits::min(), Limits::max()};
  std::mt19937_64 random(1);
  for (std::uint64_t power = 1; power <= Limits::max(); power *= 10) {
    for (const std::uint64_t value : {power - 1, power, power + 1}) {
      values.push_back(static_cast<std::int64_t>(value));
      values.push_back(-values.back());
    }
    for (unsigned draw = 0; draw < 630; ++draw) {
      values.push_back(static_cast<std::int64_t>((random() >> (1 + draw % 63)) / power * power));
      values.push_back(-values.back());
    }
  }
  return values;
}

std::string with_point(std::int64_t units, std::size_t places) {
  std::string digits = std::string(places, '0') + std::to_string(units).substr(units < 0 ? 1 : 0);
  digits.insert(digits.size() - places, ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.find('.') - 1));
  digits.erase(digits.find_last_not_of('.') + 1);
  return (units < 0 ? "-" : "") + digits;
}

TEST(Numerals, AgreeWithTheStandardLibrary) {
  for (const std::int64_t value : awkward_values()) {
    const auto bits = static_cast<std::uint64_t>(value);
    ASSERT_EQ(spelled<numeral_room>(put_signed, value), std::to_string(value));
    ASSERT_EQ(spelled<numeral_room>(put_unsigned, bits), std::to_string(bits));
    ASSERT_EQ(spelled<numeral_room>(put_decimal<1'000'000>, value), with_point(value, 6));
    ASSERT_EQ(spelled<numeral_room>(put_decimal<1'000'000'000>, value), with_point(value, 9));
  }
}

TEST(Numerals, EveryValueOfALaneIsRight) {
  for (std::uint64_t lane = 0; lane < 10'000; ++lane) {
    const std::uint64_t value = lane * 10'000 + (9'999 - lane);
    ASSERT_EQ(spelled<numeral_room>(put_unsigned, value), std::to_string(value));
  }
}

std::string iso(std::int64_t nanoseconds) {
  return spelled<spelling_room(0)>(put_iso_time, nanoseconds);
}

TEST(IsoTimes, HaveNineDigitsOnBothSidesOf1970) {
  EXPECT_EQ(iso(0), "1970-01-01T00:00:00.000000000Z");
  EXPECT_EQ(iso(-1), "1969-12-31T23:59:59.999999999Z");
  EXPECT_EQ(iso(-86'400'000'000'000), "1969-12-31T00:00:00.000000000Z");
  EXPECT_EQ(iso(Limits::min()), "1677-09-21T00:12:43.145224192Z");
  EXPECT_EQ(iso(Limits::max()), "2262-04-11T23:47:16.854775807Z");
}

TEST(IsoTimes, AgreeWithTheCLibrary) {
  for (std::time_t second = -9'000'000'000; second < 9'000'000'000; second += 1'234'567) {
    std::tm parts{};
    std::array<char, 40> text{};
    ASSERT_GT(
        std::strftime(text.data(), text.size(), "%FT%T.000000042Z", ::gmtime_r(&second, &parts)),
        0U);
    ASSERT_EQ(iso(second * 1'000'000'000 + 42), text.data());
  }
}

TEST(PlainNumbers, HoldNothingThatASpreadsheetCouldEvaluate) {
  for (const char* text : {"-37.63", "+5", "-1e-3", "-1,5", "-.5", "-1,234.50", " -2E+10 "}) {
    EXPECT_TRUE(is_plain_number(text)) << text;
  }
  for (const char* text :
       {"", "-", "-.", "--1", "-1+2", "-1e", "-e1", "=1", "-1 2", "\t1", "-A1"}) {
    EXPECT_FALSE(is_plain_number(text)) << text;
  }
}

}  // namespace
}  // namespace tapeline::feeds
