#include <utility>

#include "feeds/io/input/row_cells.hpp"
#include "feeds/text/expressions/fields.hpp"

namespace tapeline::feeds {
namespace expressions {
namespace {

Type type_of(const Column& column) {
  if (column.type == Column::Type::as_typed) {
    return Type::cell;
  }
  return column.type == Column::Type::text ? Type::text : Type::number;
}

class ColumnFields final : public Fields {
 public:
  explicit ColumnFields(RowFields fields)
      : marks_(std::move(fields.marks)),
        type_(fields.columns.empty() ? Column::Type::as_typed : fields.columns.front().type) {
    any_name = fields.any_name;
    for (const Column& column : fields.columns) {
      all.push_back({.name = column.name,
                     .type = type_of(column),
                     .is_time = column.type == Column::Type::time});
    }
    if (fields.time_key) {
      all[*fields.time_key].as_time = all.size();
      all.push_back({.name = {}, .type = Type::units, .is_time = true});
    }
  }

  void load(std::size_t field, Type type, Batch batch, Values& values) const override {
    values.spellings.resize(AnyExpression::largest_batch);
    for (std::size_t index = 0; index < batch.count; ++index) {
      const Row& row = batch.as<Row>()[index].value;
      if (type == Type::units) {
        values.units[index] = row.key;
        continue;
      }
      const std::string_view text = cell_of(row, field, values.spellings[index]);
      if (type == Type::text) {
        values.texts[index] = text;
      } else {
        values.outcomes[index] = parse(text, mark_of(row, field), values.numbers[index]);
      }
    }
  }

 private:
  std::string_view cell_of(const Row& row, std::size_t column, std::string& spelling) const {
    std::string_view rest = row.text();
    for (; column > 0; --column) {
      static_cast<void>(take_cell(rest, type_, spelling));
    }
    return take_cell(rest, type_, spelling);
  }

  [[nodiscard]] DecimalMark mark_of(const Row& row, std::size_t column) const noexcept {
    if (marks_.empty()) {
      return DecimalMark::point;
    }
    // A pipe that was quiet at the start has shown no sample.
    return column < marks_[row.input].size() ? marks_[row.input][column]
                                             : DecimalMark::assumed_point;
  }

  std::vector<std::vector<DecimalMark>> marks_;
  Column::Type type_;  // Of the first column, which says how the rows are kept.
};

}  // namespace
}  // namespace expressions

Expression<Row> row_expression(std::string_view text, Want want, RowFields fields,
                               const TimeLiteral& read_time) {
  const auto columns = std::make_shared<const expressions::ColumnFields>(std::move(fields));
  return {std::make_shared<expressions::Term>(checked_term(text, want, *columns, read_time)),
          columns};
}

}  // namespace tapeline::feeds
