#include <array>
#include <ctime>
#include <random>

#include <sys/mman.h>
#include <unistd.h>

#include "feeds/io/values/numeral.hpp"
#include "feeds/values/columns.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::int64_t second = 1'000'000'000;

std::int64_t of_any_size(std::mt19937_64& random) {
  const auto value = static_cast<std::int64_t>(random());
  return value >> (random() % 64);
}

/// `value` / 10^places, with the point anywhere and an exponent to make up for it.
std::string spell(std::int64_t value, unsigned places, std::mt19937_64& random) {
  std::string digits = std::to_string(value).substr(value < 0 ? 1 : 0);
  const std::size_t decimals = random() % 2 == 0 ? places : random() % 25;
  digits.insert(0, decimals - std::min(decimals, digits.size()) + random() % 2, '0');
  digits.insert(digits.size() - decimals, ".");
  digits.append(random() % 3, '0');
  if (decimals != places) {
    digits += "e" + std::to_string(static_cast<std::int64_t>(decimals) - places);
  }
  return (value < 0 ? "-" : "") + digits;
}

std::string damaged(std::string text, std::mt19937_64& random) {
  constexpr std::string_view likely = "0123456789.,:-+ eZ/";
  const std::size_t at = random() % text.size();
  const char letter =
      random() % 4 == 0 ? static_cast<char>(random()) : likely[random() % likely.size()];
  const std::size_t removed = random() % 2;
  return text.replace(at, removed, random() % 2, letter);
}

std::string formatted(std::time_t seconds, const char* format) {
  std::tm fields{};
  std::array<char, 64> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), format, gmtime_r(&seconds, &fields))};
}

TEST(NumberProperty, AnySpellingReadsBackAndSortsAsItsValue) {
  std::mt19937_64 random(1);
  std::int64_t last = 0;
  std::string last_bytes;
  ASSERT_EQ(append_sortable(last_bytes, "0", DecimalMark::point), Fault::none);
  for (int round = 0; round < 10'000; ++round) {
    const std::int64_t value =
        round % 2 == 0 ? of_any_size(random) : last ^ static_cast<std::int64_t>(random() % 4);
    const std::string text = spell(value, 9, random);
    const Parsed parsed = parse_scaled(text, 9, DecimalMark::point);
    ASSERT_TRUE(parsed.ok()) << text;
    ASSERT_EQ(parsed.value, value) << text;
    std::string bytes;
    ASSERT_EQ(append_sortable(bytes, text, DecimalMark::point), Fault::none);
    ASSERT_TRUE((bytes <=> last_bytes) == (value <=> last)) << text << " after " << last;
    last = value;
    last_bytes = bytes;
  }
}

TEST(NumberProperty, TheShortcutAgreesWithTheGrammar) {
  std::mt19937_64 random(2);
  int shortcuts = 0;
  for (int round = 0; round < 30'000; ++round) {
    const auto places = static_cast<unsigned>(random() % 10);
    const auto mark = static_cast<DecimalMark>(random() % 4);
    const std::string text = damaged(spell(of_any_size(random), places / 2, random), random);
    if (const std::optional<std::int64_t> value = values::scale_plain(text, places, mark)) {
      const Parsed full = values::scale(values::scan_numeral(text, mark), places);
      ASSERT_TRUE(full.ok()) << text;
      ASSERT_EQ(*value, full.value) << text;
      ++shortcuts;
    }
  }
  EXPECT_GT(shortcuts, 1000);
}

TEST(TimeProperty, AgreesWithTheCLibrary) {
  struct Spelling {
    const char* before;
    const char* after;
    int offset;
  };
  std::mt19937_64 random(3);
  for (const auto& [before, after, offset] :
       {Spelling{"%FT%T", "Z", 0}, Spelling{"%F %T", "-04:00", -14'400},
        Spelling{"%Y%m%dT%H%M%S", "+0545", 20'700}, Spelling{"%m/%d/%Y %I:%M:%S", " %p", 0},
        Spelling{"%d%b%Y:%T", " UTC", 0}}) {
    TimeReader reader = reader_of({"2026-03-09"}, {.date_order = DateOrder::month_first});
    std::time_t local = 0;
    for (std::size_t round = 0; round < 2000; ++round) {
      local = round % 20 == 0 ? static_cast<std::time_t>(random() % 18'000'000'000) - 9 * second
                              : local + static_cast<std::time_t>(random() % 1000);
      const std::string digits = std::to_string(second + random() % second).substr(1, round % 10);
      const std::string text =
          formatted(local, before) + (digits.empty() ? "" : "." + digits) + formatted(local, after);
      const std::int64_t instant =
          (local - offset) * second + std::stoll((digits + "000000000").substr(0, 9));
      ASSERT_EQ(reader.read(text).value, instant) << text;
      ASSERT_EQ(reader_of({"2026-03-09"}).read(show_time(instant)).value, instant) << text;
    }
  }
}

TEST(TimeProperty, TheLastValueNeverChangesTheNext) {
  std::mt19937_64 random(4);
  for (const std::string good :
       {"2026-03-09T13:30:00.123456789Z", "2026-03-08 01:59:59.5", "2026-03-09 1:30:00 PM",
        "2026-03-09 13:30", "4:06:02.246831104"}) {
    const std::string date = "2026-03-09";
    const TimeReader cold = reader_of({good}, in_zone("America/New_York"), {date});
    TimeReader warm = cold;
    for (int round = 0; round < 2000; ++round) {
      ASSERT_TRUE(warm.read(good, date).ok());
      const std::string time = damaged(good, random);
      const std::string beside = round % 4 == 0 ? damaged(date, random) : date;
      const Parsed expected = TimeReader(cold).read(time, beside);
      const Parsed parsed = warm.read(time, beside);
      ASSERT_EQ(parsed.fault, expected.fault) << time << ' ' << beside;
      ASSERT_EQ(parsed.value, expected.value) << time << ' ' << beside;
    }
  }
}

/// A page between two that cannot be touched.
class FencedPage {
 public:
  FencedPage() { EXPECT_EQ(mprotect(start_ + size_, size_, PROT_READ | PROT_WRITE), 0); }
  FencedPage(const FencedPage&) = delete;
  FencedPage& operator=(const FencedPage&) = delete;
  ~FencedPage() { munmap(start_, 3 * size_); }

  std::string_view place(std::string_view text, bool at_end) {
    char* const at = at_end ? start_ + 2 * size_ - text.size() : start_ + size_;
    return {at, text.copy(at, text.size())};
  }

 private:
  std::size_t size_ = static_cast<std::size_t>(getpagesize());
  char* start_ =
      static_cast<char*>(mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

TEST(ValueProperty, NothingOutsideTheTextIsRead) {
  FencedPage page;
  for (const std::string_view good :
       {"2026-03-09T13:30:00.123456789+05:30", "Mar 9, 2026 1:30:00 p.m.", "13:30:00.12345678",
        "1700000000.123456789", "20260309133000123", "93000417837000", "-1\u00a0234.5e+3"}) {
    TimeReader reader = reader_of({good}, {}, {"2026-03-09"});
    for (std::size_t round = 0; round < 2 * good.size() + 2; ++round) {
      const std::string_view text = good.substr(0, round / 2);
      const std::string_view fenced = page.place(text, round % 2 == 0);
      EXPECT_EQ(parse_scaled(fenced, 9, DecimalMark::point).value,
                parse_scaled(text, 9, DecimalMark::point).value);
      const std::string expected = shown(reader, text, "2026-03-09");
      EXPECT_EQ(shown(reader, fenced, "2026-03-09"), expected);
    }
  }
}

}  // namespace
}  // namespace tapeline::feeds
