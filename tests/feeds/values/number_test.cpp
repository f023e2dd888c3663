#include "feeds/io/values/number.hpp"

#include <limits>
#include <vector>

#include <gmock/gmock.h>

namespace tapeline::feeds {
namespace {

using enum DecimalMark;

struct Accepted {
  std::string_view text;
  unsigned places;
  std::int64_t value;
  DecimalMark mark = assumed_point;
};

void expect_values(const std::vector<Accepted>& cases) {
  for (const auto& [text, places, value, mark] : cases) {
    const Parsed parsed = parse_scaled(text, places, mark);
    EXPECT_EQ(parsed.fault, Fault::none) << text;
    EXPECT_EQ(parsed.value, value) << text;
    EXPECT_TRUE(is_number(text)) << text;
  }
}

std::string sortable(std::string_view text) {
  std::string bytes;
  EXPECT_EQ(append_sortable(bytes, text, point), Fault::none) << text;
  return bytes;
}

TEST(Number, KeepsDecimalsThatFloatingPointWouldChange) {
  expect_values({{"0.29", 9, 290'000'000},
                 {"1.15", 9, 1'150'000'000},
                 {"1.005", 9, 1'005'000'000},
                 {".8494", 9, 849'400'000},
                 {"-37.63", 9, -37'630'000'000},
                 {"0.25", 9, 250'000'000},
                 {".1", 9, 100'000'000},
                 {"0.000001", 9, 1000}});
}

TEST(Number, TakesSignsExponentsAndSpareZeros) {
  expect_values({{"+5.", 0, 5},
                 {"\u22122.5", 1, -25},
                 {" 7\t", 0, 7},
                 {"\u00a07\u00a0", 0, 7},
                 {"-0", 0, 0},
                 {"1.5E+3", 0, 1500},
                 {"1e-06", 6, 1},
                 {"1200e-2", 0, 12},
                 {"0e99999999999999999999999", 9, 0},
                 {"0", 40, 0},
                 {"12.000000000000000000000000", 0, 12},
                 {"0000000000000000000000012", 0, 12}});
}

TEST(Number, CoversTheWholeRangeAndNoMore) {
  using Limits = std::numeric_limits<std::int64_t>;
  expect_values({{"-9223372036854775808", 0, Limits::min()},
                 {"9223372036854775807", 0, Limits::max()},
                 {"-9223372036.854775808", 9, Limits::min()}});
  for (const char* text : {"9223372036854775808", "-9223372036854775809", "18446744073709551617",
                           "1e19", "1e99999999999999999999"}) {
    EXPECT_EQ(parse_scaled(text, 0, point).fault, Fault::overflow) << text;
  }
  EXPECT_EQ(parse_scaled("9223372037", 9, point).fault, Fault::overflow);
}

TEST(Number, TakesThousandsOnlyInGroupsOfThree) {
  expect_values({{"1,234,567.5", 1, 12'345'675, unknown},
                 {"1.234.567,5", 1, 12'345'675, unknown},
                 {"1 234 567", 0, 1'234'567},
                 {"1\u00a0234,5", 1, 12'345},
                 {"1\u202f234", 0, 1234},
                 {"-1'234.5", 1, -12'345},
                 {"1,234", 0, 1234, point},
                 {"1.234", 0, 1234, comma}});
  for (const char* text : {"1,23,456", "1,234,56", "1234,567,890", "1,234 567", "0,123,456", "1 2",
                           "1.2.3", ",234.5", "1.234,567.8", "1,234,567e3"}) {
    EXPECT_EQ(parse_scaled(text, 9, unknown).fault, Fault::malformed) << text;
    EXPECT_FALSE(is_number(text)) << text;
  }
}

TEST(Number, ADecimalCommaMustShowItselfOrBeGiven) {
  expect_values({{"0,123", 3, 123, unknown},
                 {"1234,567", 3, 1'234'567, unknown},
                 {"1.234,5", 1, 12'345, unknown},
                 {"1,5", 1, 15, unknown},
                 {"1,234E+3", 0, 1234, unknown},
                 {"1,234", 3, 1234, comma},
                 {"1.234", 3, 1234, assumed_point}});
  EXPECT_EQ(parse_scaled("1.234", 3, unknown).fault, Fault::ambiguous_mark);
  EXPECT_EQ(parse_scaled("1,234", 3, unknown).fault, Fault::ambiguous_mark);
}

TEST(Number, TheEvidentMarkIsThatOfMostValuesThatShowOne) {
  using Texts = std::vector<std::string_view>;
  EXPECT_EQ(evident_mark(Texts{"1,234", "1.234", "7", "IBM", ""}), unknown);
  EXPECT_EQ(evident_mark(Texts{"1,234", "1,5"}), comma);
  EXPECT_EQ(evident_mark(Texts{"1,234,567"}), point);
  EXPECT_EQ(evident_mark(Texts{"1.5", "2.5", "1,5"}), point);
  EXPECT_EQ(evident_mark(Texts{"1.5", "1,5"}), unknown);
}

TEST(Number, ARefusalNamesItsCause) {
  struct Refused {
    std::string_view text;
    std::string advice;
    Fault fault = Fault::malformed;
    DecimalMark mark = assumed_point;
  };
  for (const auto& [text, advice, fault, mark] :
       std::vector<Refused>{{" ", "is empty", Fault::empty},
                            {"$1.50", "'$1.50' has a currency sign"},
                            {"1,50 \u20ac", "currency sign"},
                            {"5%", "percentage"},
                            {"(1.50)", "accountants"},
                            {"1.50-", "minus at the end"},
                            {"\uff11\uff12", "full-width"},
                            {"NaN", "missing value"},
                            {"NULL", "missing value"},
                            {"N/A", "missing value"},
                            {"-", "missing value"},
                            {"-inf", "infinite"},
                            {"#VALUE!", "spreadsheet's error"},
                            {"#####", "too narrow"},
                            {"1,23,456", "threes"},
                            {"1e", "not a number"},
                            {"--1", "not a number"},
                            {"0x10", "not a number"},
                            {"1.00001", "more than 4 decimal places", Fault::too_precise},
                            {"1e-99999999999999999999", "nothing is rounded", Fault::too_precise},
                            {"1e15", "too large", Fault::overflow},
                            {"1,234", ",decimal=point or ,decimal=comma", Fault::ambiguous_mark},
                            {"1,5", ",decimal=comma", Fault::malformed, point},
                            {"1.5", ",decimal=point", Fault::malformed, comma}}) {
    EXPECT_EQ(parse_scaled(text, 4, mark).fault, fault) << text;
    EXPECT_THAT(explain_number(fault, text, 4), testing::HasSubstr(advice));
  }
}

TEST(SortableNumber, OrdersNumbersOfAnySize) {
  const std::vector<std::string_view> ascending{"-1e300",
                                                "-1e127",
                                                "-1e126",
                                                "-10",
                                                "-1.01",
                                                "-1",
                                                "-1e-126",
                                                "-1e-127",
                                                "-1e-300",
                                                "0",
                                                "1e-300",
                                                "1e-127",
                                                "1e-126",
                                                "1",
                                                "1.0000000000000000000000001",
                                                "1.01",
                                                "1.1",
                                                "9",
                                                "123456789012345678901234567890",
                                                "123456789012345678901234567891",
                                                "1e126",
                                                "1e127",
                                                "1e300"};
  for (std::size_t i = 1; i < ascending.size(); ++i) {
    // What follows a key must not change its order.
    EXPECT_LT(sortable(ascending[i - 1]) + "\xff", sortable(ascending[i])) << ascending[i];
  }
}

TEST(SortableNumber, IsEqualForEqualNumbersAndAbsentOnAFault) {
  EXPECT_EQ(sortable("1,500.00"), sortable("0.015E+5"));
  EXPECT_EQ(sortable("-0.0"), sortable("0e9"));
  std::string bytes;
  EXPECT_EQ(append_sortable(bytes, "x", point), Fault::malformed);
  EXPECT_EQ(append_sortable(bytes, "1e999999999999999999999", point), Fault::overflow);
  EXPECT_EQ(bytes, "");
}

}  // namespace
}  // namespace tapeline::feeds
