#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/bytes/block_pool.hpp>
#include <tapeline/feeds/detail/bytes/byte_stream.hpp>
#include <tapeline/feeds/detail/rows/row.hpp>
#include <tapeline/feeds/detail/text/csv_cursor.hpp>
#include <tapeline/feeds/detail/text/header.hpp>
#include <tapeline/feeds/detail/text/key_parser.hpp>
#include <tapeline/feeds/detail/text/schema.hpp>

namespace tapeline::feeds {

/// Turns one CSV input into rows, in the order they were written, whatever their keys.
///
/// A line that is already as the output wants it becomes a view of the bytes that were read. Any
/// other is split into values and written again, into a block of its own.
class RowReader {
 public:
  /// The most rows that one read() yields.
  static constexpr std::size_t batch = 256;

  /// The pool and the schema must outlive the reader.
  RowReader(std::string name, std::uint32_t input, std::unique_ptr<ByteStream> stream,
            BlockPool& pool, Schema& schema);

  /// Flow::data once header() is known, and Flow::end for an input that has none.
  Flow read_header();
  [[nodiscard]] const Header& header() const noexcept { return header_; }

  /// Fills the front of `rows`, which must not be empty. The schema must have adopted a header.
  Read read(std::span<Row> rows);

  [[nodiscard]] const CsvCursor& cursor() const noexcept { return cursor_; }
  /// As ByteStream::verify(). No row can be read after it.
  [[nodiscard]] bool verify() { return cursor_.window().stream().verify(); }

 private:
  std::size_t take_rows(std::span<Row> rows);
  std::size_t take_plain_rows(std::span<Row> rows);
  bool take_record(Row& row);
  std::int64_t read_key(std::string_view text);
  std::string_view record_text();
  void keep_rewritten(Row& row);

  CsvCursor cursor_;
  std::uint32_t input_;
  BlockPool* pool_;
  Schema* schema_;
  Header header_;
  std::vector<std::size_t> places_;  // Of each output column in this input.
  bool same_order_ = false;
  std::optional<KeyParser> keys_;  // Chosen by the first row.

  std::string rewritten_;
  BlockLease rewrites_;
  std::size_t rewrites_used_ = 0;
};

}  // namespace tapeline::feeds
