#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/sinks/byte_sink.hpp>

namespace tapeline::feeds {

enum class TableFormat : std::uint8_t { csv, tsv, jsonl };

struct TableStyle {
  TableFormat format = TableFormat::csv;
  bool spreadsheet = false;  ///< Text that begins with = + - @ is kept from being a formula.
  bool iso_times = false;
};

struct Column {
  enum class Type : std::uint8_t {
    as_typed,  ///< A column of a user's own table: text, which may happen to spell numbers.
    text,
    number,  ///< A plain decimal, or empty for unknown.
    time,    ///< Nanoseconds since 1970 UTC, or empty for unknown.
  };

  std::string name;
  Type type = Type::as_typed;
};

class Restyler;

/// One output. Records reach it as lines of CSV, which it writes in its own style. It may block.
class TableOutput {
 public:
  TableOutput(std::unique_ptr<ByteSink> bytes, TableStyle style);
  TableOutput(TableOutput&& other) noexcept;
  TableOutput& operator=(TableOutput&& other) noexcept;
  ~TableOutput();

  /// Writes nothing yet: the header goes out with the first lines, or at finish(). So a run that
  /// fails before its first record leaves no trace. No columns mean an output with nothing in it.
  void begin(std::vector<Column> columns);
  /// Takes whole records in UTF-8, each ending in a line feed and quoted only where needed.
  void write(std::string_view lines);
  /// Writes all that remains. Whatever can fail for want of space has then failed.
  void finish();
  /// After finish(): gives a file its name.
  void commit();

  /// Whether all that was written so far can be taken back.
  [[nodiscard]] bool can_rewind() const noexcept;
  /// Whether it could be even after more was written.
  [[nodiscard]] bool is_private() const noexcept;
  /// Takes it back. begin() comes next.
  void rewind();

 private:
  void write_header();
  void send(std::string_view bytes);

  std::unique_ptr<ByteSink> bytes_;
  TableStyle style_;
  std::unique_ptr<Restyler> restyler_;
  bool header_due_ = false;
  bool touched_ = false;  // Whether `bytes_` may have written anything.
};

}  // namespace tapeline::feeds
