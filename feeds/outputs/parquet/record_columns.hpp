#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "feeds/outputs/parquet/parquet_writer.hpp"
#include "feeds/outputs/parquet/row_group.hpp"

namespace tapeline::feeds::parquet {

/// Adds records of one schema to the columns of a row group.
class RecordColumns {
 public:
  /// The schema's names must outlive it.
  RecordColumns(const RecordSchema& schema, ParquetStyle style);

  [[nodiscard]] const std::vector<Field>& fields() const noexcept { return fields_; }
  [[nodiscard]] RowGroup& group() noexcept { return group_; }

  /// `prevailing` is of use only if trades come with their quotes.
  void add(Trades trades, const Trade& prevailing);
  void add(const Row& row);
  /// Empties the group, or whichever has been swapped with it.
  void begin_group();

 private:
  struct Cells;

  /// What it knows of one column.
  struct Notes {
    Column::Type row_type = Column::Type::as_typed;
    bool empty_is_null = false;
    /// What each number of a name has come to in this group, so that its text is looked up once.
    std::vector<std::uint32_t> by_number{};
  };

  void add_cell(std::size_t index, std::string_view cell, const Row& row);

  const NameTable* names_;
  bool has_quotes_;
  bool floats_;
  std::vector<Field> fields_;
  std::vector<Notes> notes_;
  std::vector<std::string> sources_;  // By input, if there is a column for them.
  RowGroup group_;
  std::string unquoted_;
};

}  // namespace tapeline::feeds::parquet
