#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/values/number.hpp"
#include "feeds/text/table/csv_cursor.hpp"
#include "feeds/text/table/header.hpp"
#include "feeds/text/table/table_options.hpp"

namespace tapeline::feeds {

/// What the first lines of a table show about all of it.
struct TableHead {
  Header header;
  /// Each column's place among a row's fields. A field with neither name nor values is no column.
  std::vector<std::size_t> fields;
  /// A row may end in empty fields up to this many in all, where the first rows do.
  std::size_t most_fields = 0;
  std::vector<DecimalMark> marks;  ///< By column.

  /// The values of the first rows, by column and without spaces around them.
  std::vector<std::vector<std::string>> sample;
  std::uint64_t first_row_line = 0;
  std::size_t longest_row = 0;  ///< In the sample, in bytes.

  [[nodiscard]] bool has_rows() const noexcept { return !sample.empty() && !sample[0].empty(); }
  [[nodiscard]] std::vector<std::string_view> sample_of(std::size_t column) const {
    return {sample[column].begin(), sample[column].end()};
  }
};

/// Takes a cursor from the start of an input to its first row.
class HeadReader {
 public:
  /// Flow::data once `head` is filled in, and Flow::end for an input with nothing in it. What was
  /// skipped is added to `notes`.
  Flow read(CsvCursor& cursor, const TableOptions& options, TableHead& head,
            std::vector<std::string>& notes);

 private:
  enum class Stage : std::uint8_t { preamble, header, sample };

  bool advance(CsvCursor& cursor, const TableOptions& options, bool settle, TableHead& head,
               std::vector<std::string>& notes);
  bool takes_a_try(CsvCursor& cursor, bool settle) noexcept;
  bool pass_preamble(CsvCursor& cursor, const TableOptions& options);
  bool pass_header(CsvCursor& cursor, const TableOptions& options, bool settle, Header& header,
                   std::vector<std::string>& notes) const;

  Stage stage_ = Stage::preamble;
  std::size_t next_try_at_ = 0;  // In bytes of text.
  std::optional<char> declared_separator_;
};

}  // namespace tapeline::feeds
