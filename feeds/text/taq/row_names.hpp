#pragma once

#include <set>
#include <string>
#include <string_view>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/text/taq/columns.hpp"

namespace tapeline::feeds::taq {

/// The venue and the symbol of a table's current row, as a trade spells them. Each is valid until
/// the next row.
class RowNames {
 public:
  /// The table and the input must outlive it.
  RowNames(const TextTable& table, FeedInput& input, const Columns& columns) noexcept
      : table_(&table), input_(&input), columns_(columns) {}

  [[nodiscard]] std::string_view venue();
  [[nodiscard]] std::string_view symbol();

 private:
  [[gnu::cold]] void note_unknown(std::string_view exchange);
  [[nodiscard]] std::string spell();

  const TextTable* table_;
  FeedInput* input_;
  Columns columns_;
  std::set<std::string, std::less<>> noted_exchanges_;
  bool noted_fifth_letter_ = false;

  // Rows are sorted by symbol, so it is spelled only when one of these changes.
  std::string root_;
  std::string suffix_;
  std::string source_;
  std::string symbol_;
};

}  // namespace tapeline::feeds::taq
