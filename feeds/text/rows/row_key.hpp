#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/time_column.hpp"
#include "feeds/text/rows/key_plan.hpp"

namespace tapeline::feeds {

/// A Row's key and its long key.
struct RowKey {
  std::int64_t word = 0;
  std::string bytes{};

  /// Reads an integer, a decimal or a text.
  [[nodiscard]] Fault parse(std::string_view text, KeyType type, DecimalMark mark);

  std::strong_ordering operator<=>(const RowKey&) const = default;
};

/// The first keys were all integers, and a later one is a number that is not.
class KeyIsNoInteger : public ContentError {
 public:
  explicit KeyIsNoInteger(const ContentError& error) : ContentError(error) {}
};

/// Reads the key of each row of one table.
class KeyColumn {
 public:
  /// The table and the plan must outlive it, and the table must still have its sample.
  KeyColumn(TextTable& table, const KeyPlan& plan);

  /// Reads the table's current row. False if its key was bad, and the row has been refused.
  [[nodiscard]] bool read(RowKey& key);

  [[nodiscard]] std::size_t column() const noexcept { return column_; }
  /// Null unless the keys are times.
  [[nodiscard]] TimeColumn* times() noexcept { return times_ ? &*times_ : nullptr; }

 private:
  [[gnu::cold]] void refuse(Fault fault, std::string_view text);

  TextTable* table_;
  const KeyPlan* plan_;
  std::size_t column_;
  std::optional<TimeColumn> times_;
};

}  // namespace tapeline::feeds
