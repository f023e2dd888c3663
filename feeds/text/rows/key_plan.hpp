#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/feeds/key_type.hpp>

#include "feeds/text/columns/time_column.hpp"
#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// How the keys of all the inputs of one merge are compared.
struct KeyPlan {
  KeyType type = KeyType::none;
  std::string column{};
  bool chosen = false;  ///< The user named the column, so an input's time= does not replace it.
  bool forced = false;  ///< The user gave the type.
  /// For times: whether they are instants, and not times of day.
  bool dated = true;
  /// For times: nanoseconds in one unit, if every input has numbers of that unit.
  std::optional<std::int64_t> unit{};
  /// A warning, if the keys may not be comparable.
  std::optional<std::string> doubt{};

  [[nodiscard]] bool has_long_keys() const noexcept {
    return type == KeyType::decimal || type == KeyType::text;
  }
  [[nodiscard]] std::size_t column_in(const TextTable& table) const;
  /// The table must still have its sample.
  [[nodiscard]] TimeColumn times_in(TextTable& table) const;
  /// Throws if a table's times cannot be compared with the others'.
  void require_comparable(const TextTable& table, const TimeColumn& times) const;
};

/// Judges by the samples of `tables`, which all have a head. Throws if their keys differ in kind.
[[nodiscard]] KeyPlan plan_keys(std::span<TextTable* const> tables,
                                const std::optional<std::string>& column,
                                std::optional<KeyType> type);

}  // namespace tapeline::feeds
