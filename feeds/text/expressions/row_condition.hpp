#pragma once

#include <memory>
#include <string_view>

#include "feeds/text/expressions/expression.hpp"
#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// An input's where=, which reads the cells of a table's current row before it becomes a record.
class RowCondition : public AnyExpression {
 public:
  /// Throws ContentError if the condition does not fit the table's columns.
  RowCondition(const TableHead& head, std::string_view text);

  [[nodiscard]] Results evaluate(const TextTable& table) { return evaluate_items(&table, 1); }

 private:
  RowCondition(const Header& header, std::string_view text,
               const std::shared_ptr<const expressions::Fields>& cells);
};

}  // namespace tapeline::feeds
