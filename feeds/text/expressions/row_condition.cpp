#include "feeds/text/expressions/row_condition.hpp"

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/expressions/fields.hpp"

namespace tapeline::feeds {
namespace expressions {
namespace {

/// A batch is one TextTable, at a row.
class CellFields final : public Fields {
 public:
  explicit CellFields(const Header& header) {
    for (const std::string& name : header.names) {
      all.push_back({.name = name});
    }
  }

  void load(std::size_t field, Type type, Batch batch, Values& values) const override {
    const TextTable& table = *static_cast<const TextTable*>(batch.items);
    const std::string_view text = table.text_of(field);
    if (type == Type::text) {
      values.texts.front() = text;
    } else {
      values.outcomes.front() = parse(text, table.head().marks[field], values.numbers.front());
    }
  }
};

std::shared_ptr<const Term> condition_on(const Header& header, std::string_view text,
                                         const Fields& cells) {
  try {
    return std::make_shared<const Term>(checked_term(text, Want::condition, cells, {}));
  } catch (const ExpressionError& error) {
    throw line_error(header.input, header.line, fmt::format("where=: {}", error.what()));
  }
}

}  // namespace
}  // namespace expressions

RowCondition::RowCondition(const TableHead& head, std::string_view text)
    : RowCondition(head.header, text, std::make_shared<expressions::CellFields>(head.header)) {}

RowCondition::RowCondition(const Header& header, std::string_view text,
                           const std::shared_ptr<const expressions::Fields>& cells)
    : AnyExpression(expressions::condition_on(header, text, *cells), cells) {}

}  // namespace tapeline::feeds
