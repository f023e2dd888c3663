#include "text/line_scan.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace tapeline::feeds {
namespace {

std::vector<PlainLine> scan_byte_by_byte(std::string_view text, std::uint32_t key_field) {
  std::vector<PlainLine> lines;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const std::string_view line = text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end);
    if (line.find_first_of("\"\r") != std::string_view::npos) {
      break;
    }
    const auto size = static_cast<std::uint32_t>(line.size());
    PlainLine found{size, static_cast<std::uint32_t>(end + 1), 0, size, size};
    for (std::uint32_t begin = 0, at = 0; at <= size; ++at) {
      if (at == size || line[at] == ',') {
        if (found.fields++ == key_field) {
          found.key_begin = begin;
          found.key_end = at;
        }
        begin = at + 1;
      }
    }
    lines.push_back(found);
    text.remove_prefix(end + 1);
  }
  return lines;
}

std::string random_text(std::mt19937& random, std::size_t size) {
  const std::size_t mean_line = 1 + (random() % 150);
  std::string text;
  while (text.size() < size) {
    if (random() % mean_line == 0) {
      text += random() % 3 == 0 ? "\r\n" : "\n";
    } else if (random() % 8 == 0) {
      text += ',';
    } else {
      text += static_cast<char>(random() % 8 == 0 ? random() : '0' + (random() % 10));
    }
  }
  return text;
}

class LineScan : public ::testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(LineScan, AgreesWithAPlainScan) {
  std::size_t compared = 0;
  for (unsigned seed = 0; seed < 4000; ++seed) {
    std::mt19937 random(seed);
    const std::size_t size = random() % 700;
    // The padding is text too, which must not be taken for part of the last line.
    const std::string padded = random_text(random, size + 64);
    const std::string_view text(padded.data(), size);
    const auto key_field = static_cast<std::uint32_t>(seed % 2 == 0 ? 0 : random() % 20);

    std::vector<PlainLine> lines(1 + (random() % 40));
    std::vector<PlainLine> expected = scan_byte_by_byte(text, key_field);
    expected.resize(std::min(expected.size(), lines.size()));
    lines.resize(scan_plain_lines(text, ',', key_field, lines));
    ASSERT_EQ(lines, expected) << "seed " << seed;
    compared += lines.size();
  }
  EXPECT_GT(compared, 10'000U);
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, LineScan,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace tapeline::feeds
