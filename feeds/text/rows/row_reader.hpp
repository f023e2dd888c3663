#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "feeds/io/bytes/block_pool.hpp"
#include "feeds/io/input/row.hpp"
#include "feeds/io/input/selection.hpp"
#include "feeds/text/columns/symbol_column.hpp"
#include "feeds/text/rows/groups.hpp"
#include "feeds/text/rows/row_key.hpp"
#include "feeds/text/table/table_reader.hpp"

namespace tapeline::feeds {

struct Scanned;

/// What the rows of all the inputs of one run have in common.
struct RowSchema {
  Header header{};  ///< The output's columns.
  KeyPlan key{};
  Selection<RowKey> selection{};
  GroupTable* groups = nullptr;
};

/// Reads a table as rows that keep their own columns.
///
/// A line that is already as the output wants it becomes a view of the bytes that were read. Any
/// other is split into values and written again, into a block of its own.
class RowReader final : public TableReader<Row> {
 public:
  /// The schema must outlive the reader.
  RowReader(TextTable& table, std::uint32_t input, const RowSchema& schema) noexcept
      : TableReader(table), input_(input), schema_(&schema) {}

  /// Once started: whether most rows will cost less to read than to write.
  [[nodiscard]] bool has_shortcut() const noexcept {
    return shortcut_ != Shortcut::none && starts_plain_;
  }

 private:
  /// How the key of a plain line is read without splitting the line.
  enum class Shortcut : std::uint8_t { none, digits, time, no_key };

  void find_columns() override;
  [[nodiscard]] Shortcut choose_shortcut();
  std::size_t take(std::span<Row> rows) override;
  std::size_t take_shortcut(std::span<Row> rows);
  Scanned scan_digit_keys(std::span<Row> rows);
  Scanned scan_other_keys(std::span<Row> rows);
  bool take_row(Row& row);
  void keep_text(Row& row);
  char* room_for(std::size_t size);

  std::uint32_t input_;
  const RowSchema* schema_;
  std::vector<std::size_t> places_;  // Of each output column in this input.
  bool in_output_order_ = false;
  std::optional<KeyColumn> keys_;
  std::optional<SymbolColumn> symbols_;
  std::optional<Grouper> grouper_;
  Shortcut shortcut_ = Shortcut::none;
  bool starts_plain_ = false;
  std::size_t lines_to_scan_ = 1;
  std::size_t misses_ = 0;  // Rows since the shortcut last took one.

  RowKey key_;
  std::string quoted_;
  BlockLease rewrites_;
  std::size_t rewrites_used_ = 0;
};

}  // namespace tapeline::feeds
