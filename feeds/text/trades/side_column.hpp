#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <tapeline/core/trade.hpp>

#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// The side of a table's trades. A trade has the aggressor's, so a resting order's is turned round.
class SideColumn {
 public:
  /// The table must outlive it, and still have its sample. Throws if it is not clear which column
  /// holds the side, or whose it is.
  explicit SideColumn(TextTable& table);

  /// With no column, it goes by the side that the trade has. False if the row has been refused.
  [[nodiscard]] bool read(Trade& trade);

  [[nodiscard]] std::optional<std::size_t> column() const noexcept { return column_; }
  [[nodiscard]] bool is_makers() const noexcept { return is_makers_; }

 private:
  [[nodiscard]] std::optional<std::size_t> find(Role role) const;
  [[nodiscard]] bool seems_makers() const;
  [[nodiscard]] std::optional<Side> side_called(std::string_view text, std::size_t column) const;

  TextTable* table_;
  std::vector<std::size_t> maker_columns_;
  std::vector<std::size_t> flag_columns_;  // Such as is_buyer_maker.
  std::optional<std::size_t> column_;
  bool is_makers_ = false;
};

}  // namespace tapeline::feeds
