#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "feeds/outputs/parquet/row_group.hpp"

namespace tapeline::feeds::parquet {

/// The names of one column, such as symbols. Each distinct text has a code for the whole run, so it
/// is hashed once and not for each record. A row group gathers codes, and is indexed at its end.
class NameCodes {
 public:
  NameCodes();

  /// A number always stands for the same text, so `text_of` is called only the first time.
  [[nodiscard]] std::uint32_t code_of(std::size_t number, const auto& text_of) {
    if (number >= codes_.size() || codes_[number] == absent) [[unlikely]] {
      learn(number, text_of());
    }
    return codes_[number];
  }
  [[nodiscard]] std::uint32_t code_of(std::string_view utf8) {
    return utf8.empty() ? empty : look_up(utf8);
  }

  /// Turns a column that has a code for each row into one that has its own dictionary and nulls.
  void index(ColumnValues& column, bool empty_is_null);

 private:
  static constexpr std::uint32_t absent = UINT32_MAX;
  static constexpr std::uint32_t empty = 0;

  [[nodiscard, gnu::noinline]] std::uint32_t look_up(std::string_view utf8);
  [[gnu::noinline]] void learn(std::size_t number, std::string_view text);

  Dictionary texts_;                          // A text's index in it is its code.
  std::vector<std::uint32_t> codes_;          // By number.
  std::vector<std::uint32_t> index_by_code_;  // In the last group.
};

}  // namespace tapeline::feeds::parquet
