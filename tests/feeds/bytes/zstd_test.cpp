#include <array>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "feeds/bytes/open_pipe.hpp"
#include "feeds/bytes/programs.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/trickle.hpp"

namespace tapeline::feeds {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using testing::output_of;
using ::testing::ThrowsMessage;
using testing::trade_lines;

std::string zstd(const std::string& text) { return output_of("zstd -qc in", text); }

std::unique_ptr<ByteStream> open(const std::string& bytes, std::size_t piece = 1000) {
  return decompressed(std::make_unique<Trickle>(bytes, piece), "a.zst", 512);
}

TEST(Zstd, TextThatBeginsLikeAMagicNumberPassesUnchanged) {
  for (const std::string text : {"(", "(time)\n", "T", "Time\n1\n", "P*M", "P*M,time\n"}) {
    const auto stream = open(text, 1);
    EXPECT_EQ(drain(*stream), text);
    EXPECT_EQ(stream->cut_off_at(), std::nullopt) << text;
  }
}

TEST(Zstd, JoinedAndSkippableFramesAreReadInPiecesOfAnySize) {
  const std::string text = trade_lines(300);
  const std::string skippable = "\x5e\x2a\x4d\x18\x03\0\0\0xyz"s;
  const std::string joined = skippable + zstd(text) + zstd("") + "\x50\x2a\x4d\x18\0\0\0\0"s +
                             output_of("zstd -qc --no-check", text) + "\0"s + zstd("end") +
                             skippable + "\0\0"s;
  const std::string expected = text + text + "end";
  for (std::size_t piece = 1; piece < 70; ++piece) {
    const auto stream = open(joined, piece);
    ASSERT_EQ(drain(*stream, piece * piece), expected) << "pieces of " << piece;
    ASSERT_EQ(stream->cut_off_at(), std::nullopt) << "pieces of " << piece;
  }
}

TEST(Zstd, ReadsWhatTheProgramsWrite) {
  const std::string text = trade_lines(200'000);
  for (const std::string command :
       {"zstd -qc -1", "zstd -qc -9 in", "zstd -qc --long=31", "pzstd -qc -1 -p2 in"}) {
    const auto stream = open(output_of(command, text));
    EXPECT_TRUE(drain(*stream) == text) << command;
    EXPECT_EQ(stream->cut_off_at(), std::nullopt) << command;
  }
}

TEST(Zstd, AWindowAboveTheLimitIsAnError) {
  constexpr std::size_t window_byte = 5;
  std::string frame = output_of("cat | zstd -qc --long=31", trade_lines(10'000));
  ASSERT_EQ(frame[window_byte], static_cast<char>((31 - 10) << 3));
  frame[window_byte] = static_cast<char>((32 - 10) << 3);
  EXPECT_THAT([&] { drain(*open(frame)); }, ThrowsMessage<FeedError>(HasSubstr("limit of 2 GiB")));
}

TEST(Zstd, ACutAtAnyByteGivesAPrefixAndItsOffset) {
  const std::string text = trade_lines(60);
  const std::string frame = zstd(text);
  for (std::size_t size = 2; size < 2 * frame.size(); ++size) {
    const auto stream = open((frame + frame).substr(0, size));
    const std::string prefix = drain(*stream);
    ASSERT_TRUE((text + text).starts_with(prefix)) << "cut at " << size;
    ASSERT_GE(prefix.size(), size < frame.size() ? 0 : text.size()) << "cut at " << size;
    ASSERT_EQ(stream->cut_off_at(), size == frame.size() ? std::nullopt : std::optional(size));
  }
}

TEST(Zstd, AFlippedBitNeverChangesTheTextUnnoticed) {
  const std::string text = trade_lines(60);
  const std::string whole = zstd(text);
  for (std::size_t bit = 32; bit < 8 * whole.size(); ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    try {
      const auto stream = open(damaged);
      const bool intact = drain(*stream) == text;
      EXPECT_TRUE(intact || stream->cut_off_at()) << "bit " << bit;
    } catch (const FeedError& error) {
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("a.zst: byte [0-9]+: .*damaged"));
    }
  }
}

TEST(Zstd, TextAfterTheLastFrameIsAnError) {
  const std::string frame = zstd("time\n1\n");
  for (const std::string text : {"2\n", "T\n", "(a"}) {
    EXPECT_THAT([&] { drain(*open(frame + text, 1)); },
                ThrowsMessage<FeedError>(
                    HasSubstr("byte " + std::to_string(frame.size()) + ": what follows")));
  }
}

TEST(Zstd, VerifyReadsOnToTheChecksum) {
  const testing::ScratchDirectory directory;
  const auto verify_after_one_read = [&](const std::string& bytes) {
    directory.write("a", bytes);
    const auto stream = decompressed(open_file(directory.path("a"), Hold::open), "a", 512);
    std::array<char, 8> buffer{};
    EXPECT_EQ(stream->read(buffer).size, buffer.size());
    return stream->verify();
  };
  std::string frame = zstd(trade_lines(30'000));
  EXPECT_TRUE(verify_after_one_read(frame));
  EXPECT_FALSE(verify_after_one_read(frame.substr(0, frame.size() - 1)));
  frame.back() = static_cast<char>(frame.back() ^ 1);
  EXPECT_THAT([&] { return verify_after_one_read(frame); },
              ThrowsMessage<FeedError>(HasSubstr("checksum does not match")));
}

TEST(Zstd, APipeGivesEachWholeBlockAndMayWaitForAsLongAsItLikes) {
  const std::string text = trade_lines(100);
  const std::string frame = zstd(text);
  const OpenPipe pipe;
  const auto stream = decompressed(pipe.open(), "pipe", 512);
  pipe.send(frame.substr(0, frame.size() - 4));
  EXPECT_EQ(bytes_at_hand(*stream), text);
  std::array<char, 8> buffer{};
  for (int attempt = 0; attempt < 100; ++attempt) {
    ASSERT_EQ(stream->read(buffer).flow, Flow::wait);
  }
  EXPECT_GE(stream->descriptor(), 0);
  pipe.send(frame.substr(frame.size() - 4) + frame.substr(0, frame.size() - 1));
  EXPECT_EQ(bytes_at_hand(*stream), text);
  EXPECT_FALSE(stream->verify());
}

}  // namespace
}  // namespace tapeline::feeds
