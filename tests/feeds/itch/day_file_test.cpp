#include "feeds/itch/messages.hpp"
#include "feeds/venues/itch/venue.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing {
namespace {

using feeds::itch_file;
using feeds::Likeness;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Lines = FeedRig::Lines;

const Stock bac{};
const std::string end_of_session(2, '\0');

std::string framed(const std::vector<std::string>& messages, bool with_lengths = true) {
  std::string bytes;
  for (const std::string& message : messages) {
    bytes += big(with_lengths ? message.size() : 0, 2) + message;
  }
  return bytes;
}

/// Each takes 46 bytes.
std::string trades(std::uint64_t first, std::uint64_t last, bool with_lengths = true) {
  return first > last
             ? ""
             : framed({bac.trade(first)}, with_lengths) + trades(first + 1, last, with_lengths);
}

struct Outcome {
  Lines lines;
  Lines losses;
  Lines notes;

  /// Each trade's id, with a ! if it follows a gap.
  [[nodiscard]] std::string ids() const {
    std::string text;
    for (const std::string& line : lines) {
      text += (line.ends_with("gap") ? "!" : "") + field_of(line, id_column) + ' ';
    }
    return text;
  }
};

Outcome read_in_steps(const std::string& bytes, std::size_t step, const std::string& name) {
  FeedRig rig;
  rig.input.name = name;
  rig.input.options.venue = "XNAS";
  Lines lines = rig.read_file(itch_file, bytes, step);
  return {std::move(lines), tapeline::texts_of(rig.input.findings.losses()),
          tapeline::texts_of(rig.input.findings.notes())};
}

/// However the bytes arrive, the outcome must be the same.
Outcome read(const std::string& bytes) {
  Outcome whole = read_in_steps(bytes, std::string::npos, "08222023.NASDAQ_ITCH50");
  const Outcome trickled = read_in_steps(bytes, 1, "08222023.NASDAQ_ITCH50");
  EXPECT_EQ(trickled.lines, whole.lines);
  EXPECT_EQ(trickled.losses, whole.losses);
  EXPECT_EQ(trickled.notes, whole.notes);
  return whole;
}

std::string line_for(const NamedFields& row, std::int64_t date) {
  std::string price = row.at("price");
  price.erase(price.find_last_not_of('0') + 1);
  price.erase(price.find_last_not_of('.') + 1);
  const std::string& symbol = row.at("symbol");
  std::string flags = price.empty() ? "no_price" : "";
  if (symbol.empty()) {
    flags += flags.empty() ? "no_symbol" : "|no_symbol";
  }
  return std::to_string(date + std::stoll(row.at("ts_ns_since_midnight_et"))) + ",,XNAS," +
         (symbol.empty() ? '#' + row.at("stock_locate") : symbol) + ',' + price + ',' +
         row.at("size") + (row.at("msg_type") == "Q" ? ",,cross," : ",,trade,") +
         row.at("match_id") + ',' + row.at("seq") + ',' + row.at("cross_type") + ',' + flags;
}

void expect_real_file(const std::string& name, const std::string& suffix, std::int64_t date) {
  const std::string path = market_data() / "itch" / name;
  const std::string bytes = contents_of(path + suffix);
  const Outcome outcome = read_in_steps(bytes, 4099, path + suffix);
  EXPECT_THAT(outcome.losses, IsEmpty());
  std::size_t count = 0;
  for (const NamedFields& row : named_rows(contents_of(path + ".expected.csv"))) {
    if (row.at("printable") != "N" && row.at("size") != "0") {
      // The expected files do not give the side, only whether the order was known.
      std::string line = outcome.lines.at(count++);
      if (row.at("price_from") == "order") {
        const std::size_t side = line.find(",trade,") - 1;
        ASSERT_THAT(line[side], ::testing::AnyOf('B', 'S'));
        line.erase(side, 1);
      }
      ASSERT_EQ(line, line_for(row, date));
    }
  }
  EXPECT_EQ(outcome.lines.size(), count);
  EXPECT_EQ(itch_file.recognise(contents_of(path).substr(0, 512), false), Likeness::yes);
}

TEST(ItchFile, MatchesIndependentDecoders) {
  REQUIRE_MARKET_DATA();
  expect_real_file("12302019_SNIPPET.NASDAQ_ITCH50", "", 1'577'682'000 * second);
  expect_real_file("ex20101224.TEST_ITCH_50", ".gz", 1'293'166'800 * second);
}

TEST(ItchFile, NumbersEveryMessageKnownOrNot) {
  const Outcome outcome = read(framed({bac.add(1, 'S', 5, 20'000), "z", padded("y", 300),
                                       bac.cancel(1, 1) + "more", bac.execute(1, 4) + "more"}) +
                               end_of_session);
  EXPECT_THAT(outcome.lines, ElementsAre("1692711000000000000,,XNAS,BAC-D,2,4,B,trade,900,5,,"));
  EXPECT_THAT(outcome.losses, IsEmpty());
  EXPECT_THAT(outcome.notes, IsEmpty());
}

TEST(ItchFile, RejectsAShortMessageAndReadsOn) {
  const Outcome outcome = read(trades(1, 1) + framed({bac.trade(2).substr(0, 30)}) + trades(3, 3));
  EXPECT_EQ(outcome.ids(), "1 3 ");
  EXPECT_THAT(outcome.losses, ElementsAre(HasSubstr("byte 46: a message of type P has 30 bytes")));
}

TEST(ItchFile, NeedsADateAndRefusesAnotherFeed) {
  EXPECT_THAT([] { read_in_steps(trades(1, 1), 99, "day.itch"); }, throws_feed_error(",date="));
  EXPECT_THAT([] { read(framed({bac.event('O'), padded("m", 63)})); },
              throws_feed_error("belongs to the PHLX Trade Feed"));
}

TEST(ItchFile, OneWithNoKnownMessageIsALoss) {
  EXPECT_THAT(read(framed({padded("y", 30), padded("z", 30)})).losses,
              ElementsAre(HasSubstr("none of its messages is of ITCH")));
}

TEST(ItchFile, RunsOnPastMidnight) {
  EXPECT_THAT(
      read(framed({bac.at(21 * hour).event('O'), bac.at(day - second).add(1, 'S', 5, 20'000),
                   bac.at(second).execute(1, 4)}))
          .lines,
      ElementsAre(std::to_string(midnight + day + second) + ",,XNAS,BAC-D,2,4,B,trade,900,3,,"));
}

TEST(ItchFile, PiecesOfOneSessionAreReadToTheEnd) {
  for (const std::string& end : {std::string(), end_of_session, std::string(4, '\0')}) {
    for (const unsigned lengths : {0U, 1U, 2U, 3U}) {
      const Outcome outcome =
          read(trades(1, 2, lengths / 2 == 1) + trades(3, 4, lengths % 2 == 1).append(end));
      EXPECT_EQ(outcome.ids(), "1 2 3 4 ");
      EXPECT_THAT(outcome.losses, IsEmpty());
      EXPECT_THAT(outcome.notes, IsEmpty());
    }
  }
}

TEST(ItchFile, ASecondSessionIsRefusedForItHasNoDate) {
  const auto expect_refused = [](const std::string& first, const std::string& second_day) {
    for (const std::size_t step : {std::size_t{1}, std::string::npos}) {
      EXPECT_THAT([&] { read_in_steps(first + second_day, step, "08222023.NASDAQ_ITCH50"); },
                  throws_feed_error("byte " + std::to_string(first.size()) + ": another session"));
    }
  };
  for (const unsigned lengths : {0U, 1U, 2U, 3U}) {
    const std::string first = trades(1, 2, lengths / 2 == 1);
    const std::string next = trades(3, 4, lengths % 2 == 1);
    expect_refused(first + end_of_session, next);
    expect_refused(first + std::string(4, '\0'), next);
    expect_refused(first + framed({bac.event('C')}), next);
    expect_refused(first, framed({bac.event('O')}) + next);
  }
  expect_refused(framed({bac.event('O'), bac.add(1, 'B', 5, 1)}),
                 framed({bac.event('O'), bac.execute(1, 1)}));
}

TEST(ItchFile, EveryCutKeepsTheWholeMessagesAndSaysWhere) {
  for (const bool with_lengths : {true, false}) {
    const std::string bytes = trades(1, 3, with_lengths);
    for (std::size_t size = 0; size <= bytes.size(); ++size) {
      const Outcome outcome = read(bytes.substr(0, size));
      EXPECT_EQ(outcome.lines.size(), size / 46) << size;
      if (size % 46 == 0 || (size % 46 == 2 && !with_lengths)) {
        EXPECT_THAT(outcome.losses, IsEmpty()) << size;
      } else {
        EXPECT_THAT(outcome.losses, ElementsAre(HasSubstr("byte " + std::to_string(size / 46 * 46) +
                                                          ": the input is cut off")));
      }
    }
  }
}

TEST(ItchFile, DamageCostsOnlyItsOwnMessages) {
  for (const bool with_lengths : {true, false}) {
    const std::string third = trades(3, 3, with_lengths);
    // A length of 90 ends exactly where the fifth message begins.
    for (const std::string& damaged :
         {big(90, 2) + third.substr(2), big(0xffff, 2) + third.substr(2),
          third.substr(0, 2) + '\xff' + third.substr(3), third.substr(9), std::string(46, '\0'),
          std::string(5000, 'x')}) {
      const Outcome outcome =
          read(trades(1, 2, with_lengths) + damaged + trades(4, 7, with_lengths));
      EXPECT_EQ(outcome.ids(), "1 2 !4 5 6 7 ");
      EXPECT_THAT(outcome.losses,
                  ElementsAre(HasSubstr("byte 92: the file is damaged, so " +
                                        std::to_string(damaged.size()) + " bytes")));
    }
  }
  EXPECT_THAT(read(trades(1, 2) + std::string(99, '\0')).losses,
              ElementsAre(HasSubstr("byte 92: the file is damaged, so the last 99 bytes")));
}

TEST(ItchFile, GarbageIsReportedAndMakesUpNoTrade) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const Outcome outcome = read(trades(1, 2) + garbage(random, 20 + seed * 9) + trades(3, 5));
    EXPECT_EQ(outcome.ids(), "1 2 !3 4 5 ") << "seed " << seed;
    EXPECT_THAT(outcome.losses, ElementsAre(HasSubstr("damaged"))) << "seed " << seed;
  }
}

TEST(ItchFile, IsRecognisedOnceEnoughHasCome) {
  for (const std::string& bytes : {trades(1, 5), trades(1, 5, false), end_of_session + trades(1, 5),
                                   framed({bac.event('O') + "more", "z"}) + trades(1, 3)}) {
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_NE(itch_file.recognise(bytes.substr(0, size), false), Likeness::no) << size;
    }
    EXPECT_EQ(itch_file.recognise(bytes, false), Likeness::yes);
  }
  EXPECT_EQ(itch_file.recognise(trades(1, 1), true), Likeness::yes);
  EXPECT_EQ(itch_file.recognise("", true), Likeness::no);
  EXPECT_EQ(itch_file.recognise(std::string(512, '\0'), false), Likeness::no);
}

TEST(ItchFile, IsNotTextInAnyEncoding) {
  const auto encoded = [](std::u16string_view text, std::size_t width, bool little_endian) {
    std::string bytes;
    for (const char16_t letter : text) {
      const std::string unit = big(letter, width);
      bytes += little_endian ? std::string(unit.rbegin(), unit.rend()) : unit;
    }
    return bytes;
  };
  for (const std::size_t width : {2U, 4U}) {
    for (const bool little_endian : {false, true}) {
      EXPECT_EQ(itch_file.recognise(encoded(u"ts,", width, little_endian), false), Likeness::no);
      // Both begin just as a message does, in one width or the other.
      for (const std::u16string_view text :
           {u",\u5024,time,price,size,venue\n1,2,3,4,5\n", u"\u4e2d,time,price\n1,2,3\n"}) {
        for (std::size_t size = 1; size <= text.size(); ++size) {
          const std::string bytes = encoded(text.substr(0, size), width, little_endian);
          EXPECT_EQ(itch_file.recognise(bytes, true), Likeness::no) << width << ' ' << size;
        }
      }
    }
  }
}

}  // namespace
}  // namespace tapeline::testing
