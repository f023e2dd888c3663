#include "feeds/text/table/line_scan.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace tapeline::feeds {
namespace {

std::vector<PlainLine> scan_byte_by_byte(std::string_view text, char separator,
                                         std::uint32_t key_field) {
  std::vector<PlainLine> lines;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const std::string_view line = text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end);
    if (std::ranges::any_of(line, [&](char letter) {
          return letter == '"' || letter == '\r' || static_cast<unsigned char>(letter) >= 0x80 ||
                 (letter == ',' && separator != ',');
        })) {
      break;
    }
    const auto size = static_cast<std::uint32_t>(line.size());
    PlainLine found{size, static_cast<std::uint32_t>(end + 1), 0, size, size};
    for (std::uint32_t begin = 0, at = 0; at <= size; ++at) {
      if (at == size || line[at] == separator) {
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

std::string random_text(std::mt19937& random, char separator, std::size_t size) {
  const std::size_t mean_line = 1 + (random() % 150);
  std::string text;
  while (text.size() < size) {
    if (random() % mean_line == 0) {
      text += random() % 3 == 0 ? "\r\n" : "\n";
    } else if (random() % 8 == 0) {
      text += separator;
    } else {
      text += static_cast<char>(random() % 100 == 0 ? random() : '0' + (random() % 10));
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
    const char separator = seed % 3 == 0 ? '\t' : ',';
    // The padding is text too, which must not be taken for part of the last line.
    const std::string padded = random_text(random, separator, size + 64);
    const std::string_view text(padded.data(), size);
    const auto key_field = static_cast<std::uint32_t>(seed % 2 == 0 ? 0 : random() % 20);

    std::vector<PlainLine> lines(1 + (random() % 40));
    std::vector<PlainLine> expected = scan_byte_by_byte(text, separator, key_field);
    expected.resize(std::min(expected.size(), lines.size()));
    lines.resize(scan_plain_lines(text, separator, key_field, lines));
    ASSERT_EQ(lines, expected) << "seed " << seed;
    compared += lines.size();
  }
  EXPECT_GT(compared, 10'000U);
}

TEST_P(LineScan, FindsEverySpecialByte) {
  for (unsigned byte = 0; byte < 256; ++byte) {
    const auto letter = static_cast<char>(byte);
    const bool special =
        byte >= 0x80 || std::string_view(";,\"\r\n").find(letter) != std::string_view::npos;
    for (std::size_t at = 0; at < scan_chunk; ++at) {
      std::string chunk(scan_chunk, 'x');
      chunk[at] = letter;
      ASSERT_EQ(find_special_bytes(chunk.data(), ';'), special ? std::uint64_t{1} << at : 0)
          << byte;
    }
  }
}

TEST_P(LineScan, TakesAKeyOnlyIfItIsDigitsInRange) {
  std::mt19937 random(1);
  std::size_t taken = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string key(random() % 22, '0');
    for (char& digit : key) {
      digit = random() % 60 == 0 ? "/: -+.e"[random() % 7] : static_cast<char>('0' + random() % 10);
    }
    const DigitLines format = round % 2 == 0 ? DigitLines{',', 3, 1, 100}
                                             : DigitLines{',', 3, 1, 100, 50, 5'000'000, 1000};
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), number);
    const bool sound = error == std::errc{} && end == key.data() + key.size() && key[0] != '-' &&
                       key.size() <= 19 && number >= format.lowest && number <= format.highest;

    const std::string padded = "a," + key + ",7\n" + std::string(64, '1');
    std::array<Row, 2> rows;
    const Scanned scanned = scan_digit_rows(std::string_view(padded).substr(0, key.size() + 5),
                                            format, {.line = 9, .input = 4}, rows);
    ASSERT_EQ(scanned.lines, sound ? 1U : 0U) << key;
    if (sound) {
      ASSERT_EQ(std::tuple(rows[0].key, rows[0].text(), rows[0].line, rows[0].input, scanned.bytes),
                std::tuple(number * format.unit, "a," + key + ",7", 9U, 4U, key.size() + 5));
      ++taken;
    }
  }
  EXPECT_GT(taken, 5000U);
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, LineScan,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace tapeline::feeds
