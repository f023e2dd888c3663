#include <array>
#include <filesystem>
#include <string>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "feeds/bytes/open_pipe.hpp"
#include "feeds/io/input/feed_error.hpp"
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

TEST_F(FileStream, AFileThatShrinksBetweenReadsIsNotReadAgain) {
  write("a", "0123456789");
  const auto stream = open_file(path("a"), Hold::reopen);
  write("a", "abcd");
  EXPECT_THAT([&] { drain(*stream); },
              ThrowsMessage<FeedError>(HasSubstr("byte 0: the file shrank")));
}

TEST_F(FileStream, ProgressCountsTheBytesOfFilesAndPipes) {
  write("a", "0123456789");
  const OpenPipe pipe;
  pipe.send("abc");
  std::atomic<std::uint64_t> progress = 0;
  drain(*open_file(path("a"), Hold::reopen, &progress), 3);
  EXPECT_EQ(progress, 10);
  bytes_at_hand(*open_file(pipe.path(), Hold::open, &progress));
  EXPECT_EQ(progress, 13);
}

TEST_F(FileStream, OnlyARegularFileHasASize) {
  write("a", "0123456789");
  ASSERT_EQ(::mkfifo(path("pipe").c_str(), 0600), 0);
  EXPECT_EQ(size_of_file(path("a")), 10);
  for (const std::string& other : {path("pipe"), path("missing"), path()}) {
    EXPECT_EQ(size_of_file(other), std::nullopt) << other;
  }
}

TEST_F(FileStream, StandardInputFromAFileStartsAtItsOffsetEveryTime) {
  write("a", "0123456789");
  const Descriptor original(::dup(STDIN_FILENO));
  const Descriptor file(::open(path("a").c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(::lseek(file.get(), 4, SEEK_SET), 4);
  ASSERT_EQ(::dup2(file.get(), STDIN_FILENO), STDIN_FILENO);
  for (const Hold hold : {Hold::open, Hold::reopen, Hold::open}) {
    EXPECT_EQ(size_of_file("-"), 6);
    EXPECT_EQ(drain(*open_file("-", hold), 4), "456789");
  }
  ::dup2(original.get(), STDIN_FILENO);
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
