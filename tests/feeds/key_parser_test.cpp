#include <array>
#include <charconv>
#include <ctime>
#include <limits>
#include <random>
#include <string>

#include <gtest/gtest.h>

#include <tapeline/feeds/detail/text/key_parser.hpp>

namespace tapeline::feeds {
namespace {

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t second = 1'000'000'000;

std::optional<std::int64_t> value_of(ParsedKey key) {
  return key.fault == KeyFault::none ? std::optional(key.value) : std::nullopt;
}
std::optional<std::int64_t> time_of(std::string_view text) {
  return value_of(IsoTimeParser().parse(text));
}

TEST(IntegerKey, CoversTheWholeRangeAndNoMore) {
  EXPECT_EQ(value_of(parse_integer("-9223372036854775808")), lowest);
  EXPECT_EQ(value_of(parse_integer("+9223372036854775807")), highest);
  EXPECT_EQ(value_of(parse_integer("0000000009223372036854775807")), highest);
  EXPECT_EQ(value_of(parse_integer("-000000000000000000000")), 0);
  for (const char* text : {"9223372036854775808", "-9223372036854775809", "18446744073709551617"}) {
    EXPECT_EQ(parse_integer(text).fault, KeyFault::overflow) << text;
  }
  for (const char* text : {"", "-", "+", "--1", "1e9", "1.0"}) {
    EXPECT_EQ(parse_integer(text).fault, KeyFault::malformed) << text;
  }
}

TEST(IntegerKey, AgreesWithFromCharsOnAnyByteInAnyPlace) {
  std::mt19937_64 random(1);
  for (std::size_t size = 1; size <= 26; ++size) {
    for (std::size_t place = 0; place < size; ++place) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text = (std::to_string(random()) + std::to_string(random())).substr(0, size);
        text[place] = static_cast<char>(byte == '+' ? '-' : byte);
        std::int64_t value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + size, value);
        const bool valid = error == std::errc{} && end == text.data() + size;
        ASSERT_EQ(value_of(parse_integer(text)), valid ? std::optional(value) : std::nullopt)
            << text;
      }
    }
  }
}

TEST(IsoTime, EverySpellingOfOneInstantIsEqual) {
  for (const char* text :
       {"2013-10-07T13:30:00Z", "2013-10-07t13:30:00z", "2013-10-07 13:30:00", "2013-10-07T13:30",
        "2013-10-07T09:30:00.000-04:00", "2013-10-07T09:30-0400", "2013-10-07 09:30:00-04",
        "2013-10-07 19:00:00 +05:30", "2013-10-07 13:30:00,0 UTC", "2013-10-08T00:30:00+11:00"}) {
    EXPECT_EQ(time_of(text), 1'381'152'600 * second) << text;
  }
  EXPECT_EQ(time_of("1970-01-02"), 86'400 * second);
}

TEST(IsoTime, CoversTheWholeRangeAndNoMore) {
  EXPECT_EQ(time_of("1677-09-21T00:12:43.145224192Z"), lowest);
  EXPECT_EQ(time_of("2262-04-11T23:47:16.854775807Z"), highest);
  for (const char* text : {"1677-09-21T00:12:43.145224191Z", "2262-04-11T23:47:16.854775808Z",
                           "0001-01-01T00:00:00Z", "9999-12-31"}) {
    EXPECT_EQ(IsoTimeParser().parse(text).fault, KeyFault::overflow) << text;
  }
}

TEST(IsoTime, RefusesWhatIsNotATime) {
  IsoTimeParser parser;
  for (const char* text : {"2023-02-29T00:00:00Z", "2023-02-29T00:00:00Z", "2100-02-29",
                           "2024-13-01T00:00", "2024-01-00T00:00", "2024-01-01T24:00:00",
                           "2024-01-01T00:60:00", "2016-12-31T23:59:60Z", "2024-01-01T00:00+24"}) {
    EXPECT_EQ(parser.parse(text).fault, KeyFault::no_such_time) << text;
  }
  for (const char* text :
       {"", "2024-01-01T", "2024/01/01 00:00:00", "2024-01-01T9:30:00", "2024-01-01T00:00:0",
        "2024-01-01T00:00:00.", "2024-01-01T00:00:00.Z", "2024-01-01T00:00.5",
        "2024-01-01T00:00:00+4", "2024-01-01T00:00:00+04:0", "2024-01-01T00:00:00+04:",
        "2024-01-01 09:30:00 PM", "2024-01-01 09:30:00 EST", "2024-01-01T00:00:00Z "}) {
    EXPECT_EQ(parser.parse(text).fault, KeyFault::malformed) << text;
  }
  EXPECT_EQ(parser.parse("2024-01-01T00:00:00.1234567891").fault, KeyFault::too_precise);
}

TEST(IsoTime, AgreesWithTheCLibraryWithAWarmCache) {
  constexpr std::array<std::pair<const char*, int>, 4> zones{
      {{"", 0}, {"Z", 0}, {"-04:00", -4 * 3600}, {"+0545", (5 * 3600) + (45 * 60)}}};
  std::mt19937_64 random(2);
  IsoTimeParser parser;
  std::time_t local = 0;
  for (std::size_t round = 0; round < 50'000; ++round) {
    local = round % 20 == 0 ? static_cast<std::time_t>(random() % 18'000'000'000) - 9'000'000'000
                            : local + static_cast<std::time_t>(random() % 20);
    std::tm fields{};
    std::array<char, 32> whole{};
    ASSERT_NE(std::strftime(whole.data(), whole.size(), "%FT%T", gmtime_r(&local, &fields)), 0U);
    const std::string fraction = std::to_string(second + (random() % second)).substr(1, round % 10);
    const auto& [zone, offset] = zones[random() % zones.size()];
    const std::string text = whole.data() + (fraction.empty() ? "" : "." + fraction) + zone;
    const std::int64_t expected =
        ((local - offset) * second) + std::stoll((fraction + "000000000").substr(0, 9));
    ASSERT_EQ(value_of(parser.parse(text)), expected) << text;
    ASSERT_EQ(time_of(show_key(expected, KeyType::iso_time)), expected) << text;
  }
}

TEST(KeyFormat, TheMagnitudeShowsTheEpochUnit) {
  EXPECT_EQ(key_format_of("1700000000").tick, second);
  EXPECT_EQ(key_format_of("1700000000000").tick, 1'000'000);
  EXPECT_EQ(key_format_of("1700000000000000").tick, 1000);
  EXPECT_EQ(key_format_of("1700000000000000000").tick, 1);
  for (const char* text : {"7", "-1700000000", "34200000000000", "9223372036854775807"}) {
    EXPECT_EQ(key_format_of(text).tick, std::nullopt) << text;
  }
}

}  // namespace
}  // namespace tapeline::feeds
