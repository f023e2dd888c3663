// samples/NAME holds sound inputs of each parser, and found/NAME those that once broke it.

#include <algorithm>
#include <filesystem>

#include <gtest/gtest.h>

#include "fuzz/parsers.hpp"
#include "support/last_words.hpp"
#include "support/market_data.hpp"

namespace tapeline::fuzz {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code none_there;
  return {fs::directory_iterator(folder, none_there), fs::directory_iterator()};
}

void cut_at_every_byte(const Parser& parser, const fs::path& sample, bool gives_a_prefix) {
  const std::string bytes = testing::contents_of(sample);
  const Lines whole = parser(bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const std::string place = sample.string() + " cut at " + std::to_string(size);
    const test::LastWords last_words("Failed\n" + place + "\n");
    const Lines some = parser(std::string_view(bytes).substr(0, size));
    ASSERT_TRUE(!gives_a_prefix || std::ranges::mismatch(some, whole).in1 == some.end()) << place;
  }
}

class Samples : public ::testing::TestWithParam<Parser> {};

TEST_P(Samples, GiveRecordsWholeAndNeverOthersWhenCutAtAnyByte) {
  const Parser& parser = GetParam();
  const std::vector<fs::path> samples = files_in(fs::path(TAPELINE_FUZZ) / "samples" / parser.name);
  ASSERT_FALSE(samples.empty());
  for (const fs::path& sample : samples) {
    EXPECT_FALSE(parser(testing::contents_of(sample)).empty()) << sample;
    cut_at_every_byte(parser, sample, parser.gives_a_prefix);
  }
  for (const fs::path& found : files_in(fs::path(TAPELINE_FUZZ) / "found" / parser.name)) {
    EXPECT_NO_THROW(static_cast<void>(parser(testing::contents_of(found)))) << found;
  }
}

INSTANTIATE_TEST_SUITE_P(Parsers, Samples, ::testing::ValuesIn(parsers()),
                         [](const auto& test) { return std::string(test.param.name); });

TEST(RealSamples, SmallOnesCanBeCutAtAnyByte) {
  REQUIRE_MARKET_DATA();
  std::size_t count = 0;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(testing::market_data())) {
    if (file.is_regular_file() && file.file_size() < 600 && file.path().extension() != ".csv") {
      const bool is_dbn = file.path().parent_path().filename() == "dbn";
      cut_at_every_byte({"any", parse_file}, file.path(), is_dbn);
      ++count;
    }
  }
  EXPECT_GT(count, 10U);
}

}  // namespace

}  // namespace tapeline::fuzz
