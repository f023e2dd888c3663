#include "feeds/io/files/byte_sink.hpp"

#include <memory>
#include <stdexcept>
#include <string>

#include <gmock/gmock.h>

#include "feeds/bytes/open_pipe.hpp"
#include "feeds/bytes/programs.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/trickle.hpp"

namespace tapeline::feeds {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::output_of;
using ::testing::ThrowsMessage;
using testing::trade_lines;

struct Format {
  Compression compression;
  const char* name;
  const char* reader;
};

void PrintTo(const Format& format, std::ostream* out) { *out << format.name; }

class Output : public ::testing::TestWithParam<Format>, public testing::ScratchDirectory {
 protected:
  static std::unique_ptr<ByteSink> open(const std::string& place) {
    return compressed(open_output(place), GetParam().compression);
  }
  [[nodiscard]] std::string written(std::string_view text, std::size_t piece) const {
    const auto sink = open(path("a"));
    for (std::size_t at = 0; at < text.size(); at += piece) {
      sink->write(text.substr(at, piece));
    }
    sink->finish();
    sink->commit();
    return read("a");
  }
  static std::string unpacked(const std::string& bytes) {
    return output_of(GetParam().reader, bytes);
  }
};

TEST_P(Output, TheUsualProgramReadsItAndSoDoWe) {
  std::string noise(1U << 20U, '\0');
  std::ranges::generate(
      noise, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
  for (const std::string& text : {std::string(), std::string("t"), trade_lines(50'000), noise,
                                  std::string(256U << 10U, 'x')}) {
    const std::string bytes = written(text, 10'000);
    EXPECT_TRUE(unpacked(bytes) == text) << text.size() << " bytes";
    const auto stream = decompressed(open_file(path("a"), Hold::open), "a", 4096);
    EXPECT_TRUE(drain(*stream) == text) << text.size() << " bytes";
    EXPECT_EQ(stream->cut_off_at(), std::nullopt);
  }
}

TEST_P(Output, ItsBytesDoNotDependOnTheSizesOfTheWrites) {
  const std::string text = trade_lines(50'000);
  const std::string expected = written(text, text.size());
  for (const std::size_t piece : {61U, 4096U, 131'072U, 131'073U}) {
    EXPECT_TRUE(written(text, piece) == expected) << "writes of " << piece;
  }
}

TEST_P(Output, AFileRewindsUnseenBeforeOrAfterItIsFinished) {
  write("a", "earlier");
  const auto sink = open(path("a"));
  EXPECT_TRUE(sink->is_private());
  sink->write(trade_lines(50'000));
  sink->rewind();
  sink->write("second");
  sink->finish();
  sink->rewind();
  sink->write("third");
  sink->finish();
  EXPECT_EQ(read("a"), "earlier");
  sink->commit();
  EXPECT_EQ(unpacked(read("a")), "third");
  EXPECT_THAT(files(), ElementsAre("a"));
}

TEST_P(Output, OnlyFilesAndNullArePrivate) {
  EXPECT_TRUE(open("null:")->is_private());
  for (const std::string place : {"-", "/dev/stdout", "/dev/null"}) {
    EXPECT_FALSE(open(place)->is_private()) << place;
  }
}

TEST_P(Output, APipeRewindsOnlyUntilItHasHadBytes) {
  const OpenPipe pipe;
  const auto reader = pipe.open();
  const auto sink = open(pipe.path());
  EXPECT_FALSE(sink->is_private());
  sink->write("");
  sink->rewind();
  EXPECT_EQ(bytes_at_hand(*reader), "");
  sink->write("time\n");
  sink->finish();
  EXPECT_EQ(unpacked(bytes_at_hand(*reader)), "time\n");
  EXPECT_THROW(sink->rewind(), std::logic_error);
}

TEST_P(Output, AFullDeviceIsReportedByTheEnd) {
  const auto write_a_line = [] {
    const auto sink = open("/dev/full");
    sink->write("time\n");
    sink->finish();
  };
  EXPECT_THAT(write_a_line, ThrowsMessage<FeedError>(HasSubstr("Free some space")));
}

INSTANTIATE_TEST_SUITE_P(Formats, Output,
                         ::testing::Values(Format{Compression::none, "none", "cat"},
                                           Format{Compression::gzip, "gzip", "gzip -dc"},
                                           Format{Compression::zstd, "zstd", "zstd -qdc"}),
                         ::testing::PrintToStringParamName());

TEST(CompressedOutput, ZstdIsSmallerAndCarriesAChecksum) {
  const testing::ScratchDirectory directory;
  const std::string text = trade_lines(1000);
  const auto sink = compressed(open_output(directory.path("a")), Compression::zstd);
  sink->write(text);
  sink->commit();
  EXPECT_LT(directory.read("a").size(), text.size() / 2);
  EXPECT_THAT(output_of("zstd -l in", directory.read("a")), HasSubstr("XXH64"));
}

}  // namespace
}  // namespace tapeline::feeds
