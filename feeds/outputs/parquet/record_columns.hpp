#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "feeds/outputs/parquet/name_codes.hpp"
#include "feeds/outputs/parquet/parquet_writer.hpp"
#include "feeds/outputs/parquet/row_group.hpp"

namespace tapeline::feeds::parquet {

/// Adds records of one schema to the columns of a row group.
class RecordColumns {
 public:
  /// The schema's names must outlive it.
  RecordColumns(const RecordSchema& schema, ParquetStyle style);

  [[nodiscard]] const std::vector<Field>& fields() const noexcept { return fields_; }

  /// `prevailing` is of use only if trades come with their quotes.
  void add(Trades trades, const Trade& prevailing);
  void add(const Row& row);
  /// Nothing may be added after it, until the next group is begun.
  [[nodiscard]] RowGroup& end_group();
  /// Empties the group, or whichever has been swapped with it.
  void begin_group();

 private:
  struct Cells;

  void add_cell(std::size_t index, std::string_view cell, const Row& row);

  const NameTable* names_;
  bool has_quotes_;
  bool floats_;
  std::vector<Column> columns_;
  std::vector<Field> fields_;
  std::vector<NameCodes> codes_;      // By column.
  std::vector<std::string> sources_;  // By input, if there is a column for them.
  RowGroup group_;
  bool has_codes_ = false;  // The group's texts are not yet indexed.
  std::string unquoted_;
};

}  // namespace tapeline::feeds::parquet
