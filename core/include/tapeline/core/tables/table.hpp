#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/tables/column.hpp>
#include <tapeline/core/tables/column_builder.hpp>

namespace tapeline {

/// Tables cannot be combined or changed as asked. Nothing has been changed.
class TableError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

struct Field {
  std::string name;
  ColumnType type;

  friend bool operator==(const Field&, const Field&) = default;
};
using Schema = std::vector<Field>;

/// Some rows of a table, with a column for each field.
struct RowBatch {
  std::size_t rows = 0;
  std::vector<Column> columns{};
};

/// A whole column of a new table. An empty optional is a null.
struct NamedColumn {
  template <CellValue T>
  NamedColumn(std::string name, const std::vector<std::optional<T>>& cells)
      : field{std::move(name), column_type<T>()}, rows(cells.size()) {
    ColumnBuilder<T> builder(rows);
    for (const std::optional<T>& cell : cells) {
      cell ? builder.add(*cell) : builder.add_null();
    }
    column = std::move(builder).finish();
  }
  template <CellValue T>
  NamedColumn(std::string name, const std::vector<T>& cells)
      : NamedColumn(std::move(name), std::vector<std::optional<T>>(cells.begin(), cells.end())) {}

  Field field;
  std::size_t rows;
  Column column;
};

/// Named, typed columns that never change. Copies share their bytes.
///
/// Threads: any.
class Table {
 public:
  /// These throw TableError if a name is repeated, or the columns do not fit together.
  explicit Table(Schema schema = {}, std::vector<RowBatch> batches = {});
  Table(std::initializer_list<NamedColumn> columns);

  [[nodiscard]] const Schema& schema() const noexcept { return *schema_; }
  /// None of them is empty.
  [[nodiscard]] const std::vector<RowBatch>& batches() const noexcept { return batches_; }
  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }

  /// Throws TableError, which lists the columns, if there is none of that name.
  [[nodiscard]] std::size_t index_of(std::string_view name) const;

  /// A copy of a column. Throws TableError unless it is stored as a T is.
  template <CellValue T>
  [[nodiscard]] std::vector<std::optional<T>> values(std::string_view name) const {
    const std::size_t index = index_of_like(name, column_type<T>());
    std::vector<std::optional<T>> cells;
    cells.reserve(rows_);
    for (const RowBatch& batch : batches_) {
      const Column& column = batch.columns[index];
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (column.is_null(row)) {
          cells.emplace_back();
        } else if constexpr (std::same_as<T, std::string>) {
          cells.emplace_back(column.bytes(schema()[index].type, row));
        } else {
          cells.emplace_back(column.value<T>(row));
        }
      }
    }
    return cells;
  }

 private:
  [[nodiscard]] std::size_t index_of_like(std::string_view name, const ColumnType& type) const;

  std::shared_ptr<const Schema> schema_;
  std::vector<RowBatch> batches_;
  std::size_t rows_ = 0;
};

}  // namespace tapeline
