#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/input/column.hpp"

namespace tapeline::feeds {

enum class TableFormat : std::uint8_t { csv, tsv, jsonl };

struct TableStyle {
  TableFormat format = TableFormat::csv;
  bool spreadsheet = false;  ///< Text that begins with = + - @ is kept from being a formula.
  bool iso_times = false;
};

/// As `iso_times` spells nanoseconds since 1970, always with nine decimals.
[[nodiscard]] std::string iso_time(std::int64_t nanoseconds);

/// One output. Records reach it as lines of CSV, which it writes in its own way. It may block.
class TableWriter {
 public:
  TableWriter() = default;
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  virtual ~TableWriter() = default;

  /// No columns mean an output with nothing in it.
  virtual void begin(std::vector<Column> columns) = 0;
  /// Takes a batch of records in UTF-8, each ending in a line feed and quoted only where needed.
  virtual void write(std::string_view lines) = 0;
  /// Writes all that remains.
  virtual void finish() = 0;
  /// After finish(), as a ByteSink's.
  virtual void stage(Commit& commit) = 0;

  /// Whether all that was written so far can be taken back.
  [[nodiscard]] virtual bool can_rewind() const noexcept = 0;
  /// Whether it could be even after more was written.
  [[nodiscard]] virtual bool is_private() const noexcept = 0;
  /// Takes it back. begin() comes next.
  virtual void rewind() = 0;
};

class Restyler;

/// A table of text. The header goes out with the first lines, or at finish(), so a run that fails
/// before its first record leaves no trace.
class TableOutput final : public TableWriter {
 public:
  TableOutput(std::unique_ptr<ByteSink> bytes, TableStyle style);
  TableOutput(const TableOutput&) = delete;
  TableOutput& operator=(const TableOutput&) = delete;
  ~TableOutput() override;

  void begin(std::vector<Column> columns) override;
  void write(std::string_view lines) override;
  void finish() override;
  void stage(Commit& commit) override;
  [[nodiscard]] bool can_rewind() const noexcept override;
  [[nodiscard]] bool is_private() const noexcept override;
  void rewind() override;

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
