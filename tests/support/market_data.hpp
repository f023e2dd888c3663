#pragma once

// Real market data, which is not part of the project.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace tapeline::testing {

/// TAPELINE_TEST_DATA, or else `shared/data` beside the checkout.
inline std::filesystem::path market_data() {
  const char* const chosen = std::getenv("TAPELINE_TEST_DATA");
  return std::filesystem::absolute(chosen != nullptr ? chosen : TAPELINE_DEFAULT_DATA);
}

inline std::string contents_of(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file) << path;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

using NamedFields = std::map<std::string, std::string>;

/// The rows of CSV that has a header and no quotes.
inline std::vector<NamedFields> named_rows(const std::string& csv) {
  std::vector<std::string> names;
  std::vector<NamedFields> rows;
  std::istringstream lines(csv);
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> fields;
    std::istringstream text(line.substr(0, line.find('\r')) + ',');
    for (std::string field; std::getline(text, field, ',');) {
      fields.push_back(field);
    }
    if (names.empty()) {
      names = fields;
      continue;
    }
    NamedFields& row = rows.emplace_back();
    for (std::size_t column = 0; column < names.size(); ++column) {
      row[names[column]] = fields.at(column);
    }
  }
  return rows;
}

}  // namespace tapeline::testing

#define REQUIRE_MARKET_DATA()                                                  \
  if (!std::filesystem::is_directory(::tapeline::testing::market_data())) {    \
    GTEST_SKIP() << "no market data at " << ::tapeline::testing::market_data() \
                 << "; set TAPELINE_TEST_DATA";                                \
  }
