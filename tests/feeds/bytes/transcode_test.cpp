#include <array>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "feeds/bytes/open_pipe.hpp"
#include "feeds/gzip.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/trickle.hpp"

namespace tapeline::feeds {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

template <class Unit>
std::string bytes_of(const std::basic_string<Unit>& text, bool big_endian = false) {
  std::string bytes;
  for (const Unit unit : text) {
    for (std::size_t byte = 0; byte < sizeof(Unit); ++byte) {
      bytes += static_cast<char>(unit >> (8 * (big_endian ? sizeof(Unit) - 1 - byte : byte)));
    }
  }
  return bytes;
}

std::unique_ptr<ByteStream> open(const std::string& bytes, std::size_t piece = 1000,
                                 std::optional<std::string> encoding = {}) {
  return transcoded(std::make_unique<Trickle>(bytes, piece), "a.csv", std::move(encoding));
}

TEST(Transcode, WideTextIsRecognisedAndReadInPiecesOfAnySize) {
  const std::string expected = "tïme,€\r\n1,𝄞株\uFEFF\n";
  const std::u16string utf16 = u"tïme,€\r\n1,𝄞株\uFEFF\n";
  const std::u32string utf32 = U"tïme,€\r\n1,𝄞株\uFEFF\n";
  for (const bool big_endian : {false, true}) {
    for (const std::string& bytes :
         {bytes_of(utf16, big_endian), bytes_of(u'\uFEFF' + utf16, big_endian),
          bytes_of(U'\uFEFF' + utf32, big_endian)}) {
      for (std::size_t piece = 1; piece < 10; ++piece) {
        for (std::size_t room = 1; room < 6; ++room) {
          ASSERT_EQ(drain(*open(bytes, piece), room), expected) << piece << ", " << room;
        }
      }
    }
  }
}

TEST(Transcode, OtherBytesPassUnchanged) {
  for (const std::string& bytes : {
           ""s, "t"s, "\xff"s, "t\0"s, "time\n\xe9\n"s, "\xef\xbb\xbftime\n"s,
           "\xd4\xc3\xb2\xa1\x02\0\x04\0\0\0\0\0"s,  // pcap
           "\xa1\xb2\x3c\x4d\0\x02\0\x04\0\0\0\0"s,  // pcap, big-endian
           "\n\r\r\n\x1c\0\0\0\x4d\x3c\x2b\x1a"s,    // pcapng
           "\0\x0cS\0\0\0\0\x0a\x11\xea"s,           // ITCH, from its start
           "\0\x27R\0\x01\0\0\x0a\x11\xea"s,         // ITCH, from a later message
           "\x01\0\x02\0\x03\0\x04\0"s,              // 16-bit integers
           "A\0\0\0B\0\0\0"s,                        // 32-bit integers
       }) {
    EXPECT_EQ(drain(*open(bytes, 1)), bytes);
    EXPECT_EQ(drain(*open(bytes), 1), bytes);
  }
}

TEST(Transcode, ANamedEncodingIsUsed) {
  EXPECT_EQ(drain(*open("caf\xe9,\x80\n", 1, "windows-1252")), "café,€\n");
  EXPECT_EQ(drain(*open("\x8a\x94\n", 1, "Shift_JIS")), "株\n");
  EXPECT_EQ(drain(*open("\x1b$B3t\x1b(B\n", 1, "ISO-2022-JP")), "株\n");
  EXPECT_EQ(drain(*open("\xfe\xff\x68\x2a", 1, "UTF-16")), "株");
  // This one holds each letter back until it has seen the next.
  EXPECT_EQ(drain(*open("Hanoi", 1, "CP1258")), "Hanoi");
}

TEST(Transcode, LongTextMayGrowManyTimesOver) {
  std::string expected;
  for (int letter = 0; letter < 50'000; ++letter) {
    expected += "€";
  }
  EXPECT_TRUE(drain(*open(std::string(50'000, '\x80'), 50'000, "CP1252")) == expected);
}

TEST(Transcode, AnInvalidSequenceFailsAfterTheTextBeforeIt) {
  const auto stream = open(bytes_of(u"\uFEFF" + std::u16string(9000, u'a') + u'\xd800' + u"bc"));
  std::string text;
  const auto read_on = [&] {
    for (std::array<char, 100> buffer{}; text.size() <= 9000;) {
      const Read got = stream->read(buffer);
      ASSERT_NE(got.flow, Flow::end);
      text.append(buffer.data(), got.size);
    }
  };
  EXPECT_THAT(read_on, ThrowsMessage<ContentError>(AllOf(HasSubstr("a.csv: byte 18002: "),
                                                         HasSubstr("not valid UTF-16LE"),
                                                         HasSubstr(",encoding=NAME"))));
  EXPECT_EQ(text, std::string(9000, 'a'));
}

TEST(Transcode, TextThatEndsInsideACharacterIsAnError) {
  const std::string bytes = bytes_of(u"\uFEFFa𝄞"s);
  for (std::size_t size = 5; size < bytes.size(); ++size) {
    EXPECT_THAT([&] { drain(*open(bytes.substr(0, size))); },
                ThrowsMessage<FeedError>(HasSubstr("byte 4: the UTF-16LE text ends inside")));
  }
}

TEST(Transcode, ACutInCompressedTextIsReportedAsThat) {
  const std::string whole = testing::gzip(bytes_of(u"time\n1\n2\n"s), 0);
  const std::size_t size = whole.size() - 8 - 3;  // The trailer, and a letter and a half.
  const auto stream = transcoded(
      decompressed(std::make_unique<Trickle>(whole.substr(0, size), 7), "a", 512), "a", {});
  EXPECT_EQ(drain(*stream), "time\n1\n");
  EXPECT_EQ(stream->cut_off_at(), size);
  EXPECT_FALSE(stream->verify());
}

TEST(Transcode, APipeIsNotWaitedOnForMoreThanItsEncodingTakes) {
  for (const std::string& bytes : {"t\n"s, "t\0\n\0"s, "\0t\0\n"s, "\xfe\xff\0t\0\n"s}) {
    const OpenPipe pipe;
    const auto stream = transcoded(decompressed(pipe.open(), "pipe", 512), "pipe", {});
    EXPECT_EQ(bytes_at_hand(*stream), "");
    pipe.send(bytes);
    EXPECT_EQ(bytes_at_hand(*stream), "t\n");
    EXPECT_GE(stream->descriptor(), 0);
  }
}

TEST(Transcode, NamesThatCouldLoseTextAreRefused) {
  EXPECT_TRUE(is_known_encoding("latin1"));
  EXPECT_TRUE(is_known_encoding("utf-16le"));
  for (const std::string name : {"", " ", "martian", "UTF-8//IGNORE", "ASCII//TRANSLIT"}) {
    EXPECT_FALSE(is_known_encoding(name)) << name;
    EXPECT_THAT([&] { drain(*open("t\n", 1, name)); },
                ThrowsMessage<FeedError>(HasSubstr("not a known encoding")));
  }
}

}  // namespace
}  // namespace tapeline::feeds
