#include <array>
#include <filesystem>
#include <string>

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <tapeline/feeds/detail/feed_error.hpp>

#include "feeds/scratch_directory.hpp"
#include "feeds/trickle.hpp"

namespace tapeline::feeds {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class FileStream : public ::testing::Test, public testing::ScratchDirectory {};

TEST_F(FileStream, AReopenedFileGoesOnWhereItWas) {
  write("a", "0123456789");
  EXPECT_EQ(drain(*open_file(path("a"), Hold::reopen), 3), "0123456789");
}

TEST_F(FileStream, AFileReplacedBetweenReadsIsAnError) {
  write("a", "0123456789");
  write("b", "abcdefghij");
  const auto stream = open_file(path("a"), Hold::reopen);
  std::filesystem::rename(path("b"), path("a"));
  EXPECT_THAT([&] { drain(*stream); }, ThrowsMessage<FeedError>(HasSubstr("was replaced")));
}

TEST_F(FileStream, AFileThatShrinksIsAnError) {
  write("a", "0123456789");
  const auto stream = open_file(path("a"), Hold::open);
  std::filesystem::resize_file(path("a"), 4);
  EXPECT_THAT([&] { drain(*stream); },
              ThrowsMessage<FeedError>(HasSubstr("byte 4: the file shrank")));
}

TEST_F(FileStream, ANamedPipeWithNoWriterYetHasNotEnded) {
  ASSERT_EQ(::mkfifo(path("pipe").c_str(), 0600), 0);
  const auto stream = open_file(path("pipe"), Hold::reopen);
  std::array<char, 8> buffer{};
  EXPECT_EQ(stream->read(buffer).flow, Flow::wait);
  EXPECT_GE(stream->descriptor(), 0);
  write("pipe", "late");
  EXPECT_EQ(drain(*stream), "late");
}

}  // namespace
}  // namespace tapeline::feeds
