#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include <tapeline/core/tables/table.hpp>

namespace tapeline::test {

/// "A3 D4" is two rows of a Letter and a Number.
inline Table letters(const std::string& rows) {
  std::vector<std::string> letter;
  std::vector<std::int64_t> number;
  std::istringstream words(rows);
  for (std::string word; words >> word;) {
    letter.push_back(word.substr(0, 1));
    number.push_back(std::stoll(word.substr(1)));
  }
  return {{"Letter", letter}, {"Number", number}};
}

inline std::vector<std::string> words_of(const Table& table) {
  const auto letter = table.values<std::string>("Letter");
  const auto number = table.values<std::int64_t>("Number");
  std::vector<std::string> words(table.rows());
  for (std::size_t row = 0; row < words.size(); ++row) {
    words[row] = letter[row].value() + std::to_string(number[row].value());
  }
  return words;
}

inline std::string spelled(const Table& table) {
  std::string rows;
  for (const std::string& word : words_of(table)) {
    rows += (rows.empty() ? "" : " ") + word;
  }
  return rows;
}

std::string error_of(const auto& call) {
  try {
    call();
  } catch (const TableError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace tapeline::test
