#include "feeds/gzip.hpp"

#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "feeds/bytes/programs.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/trickle.hpp"

namespace tapeline::feeds {
namespace {

using testing::gzip;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string numbered_lines(int count) {
  std::string text;
  for (int line = 0; line < count; ++line) {
    text += std::to_string(line * 7919) + ",IBM,182.5\n";
  }
  return text;
}

std::unique_ptr<ByteStream> open(const std::string& bytes, std::size_t piece = 1000) {
  return decompressed(std::make_unique<Trickle>(bytes, piece), "a.gz", 512);
}

TEST(Gzip, OtherBytesPassUnchanged) {
  for (const std::string text : {"", "t", "t\n", "\x1fx", "time\n1\n"}) {
    EXPECT_EQ(drain(*open(text, 1)), text);
  }
}

TEST(Gzip, JoinedMembersAreReadInPiecesOfAnySize) {
  const std::string text = numbered_lines(300);
  const std::string joined = gzip(text) + gzip("") + gzip(text, 0) + gzip("end") + '\0' + '\0';
  const std::string expected = text + text + "end";
  for (std::size_t piece = 1; piece < 70; ++piece) {
    const auto stream = open(joined, piece);
    ASSERT_EQ(drain(*stream, 1 + (piece * piece)), expected) << "pieces of " << piece;
    ASSERT_EQ(stream->cut_off_at(), std::nullopt) << "pieces of " << piece;
  }
}

TEST(Gzip, ReadsWhatTheProgramWrites) {
  const std::string text = numbered_lines(50'000);
  EXPECT_TRUE(drain(*open(testing::output_of("gzip -c in", text))) == text);
}

TEST(Gzip, ACutAtAnyByteGivesAPrefixAndItsOffset) {
  const std::string text = numbered_lines(60);
  const std::string member = gzip(text);
  for (std::size_t size = 1; size < 2 * member.size(); ++size) {
    const auto stream = open((member + member).substr(0, size));
    ASSERT_TRUE((text + text).starts_with(drain(*stream))) << "cut at " << size;
    ASSERT_EQ(stream->cut_off_at(), size == member.size() ? std::nullopt : std::optional(size));
  }
}

TEST(Gzip, AFlippedBitNeverChangesTheTextUnnoticed) {
  const std::string text = numbered_lines(60);
  const std::string whole = gzip(text);
  for (std::size_t at = 2; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
    try {
      const auto stream = open(damaged);
      const bool intact = drain(*stream) == text;
      EXPECT_TRUE(intact || stream->cut_off_at()) << "byte " << at;
    } catch (const FeedError& error) {
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("a.gz: byte [0-9]+: .*damaged"));
    }
  }
}

TEST(Gzip, TextAfterTheLastMemberIsAnError) {
  const std::string member = gzip("time\n1\n");
  EXPECT_THAT([&] { drain(*open(member + "2\n")); },
              ThrowsMessage<FeedError>(
                  HasSubstr("byte " + std::to_string(member.size()) + ": what follows")));
}

}  // namespace
}  // namespace tapeline::feeds
