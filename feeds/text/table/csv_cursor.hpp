#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/io/bytes/byte_window.hpp"
#include "feeds/text/table/csv_record.hpp"

namespace tapeline::feeds {

/// A place in delimited text, between two records. It counts lines, sees to it that values are
/// UTF-8, and puts faults in the syntax into words.
class CsvCursor {
 public:
  /// The most bytes in a record. Without a limit, one stray quote would load the whole file.
  static constexpr std::size_t longest_record = std::size_t{1} << 20U;

  CsvCursor(std::string name, std::unique_ptr<ByteStream> stream, BlockPool& pool)
      : name_(std::move(name)), window_(std::move(stream), pool) {}

  void set_dialect(Dialect dialect) noexcept { dialect_ = dialect; }
  [[nodiscard]] Dialect dialect() const noexcept { return dialect_; }

  /// Parses the record here, without passing it. False if it has not all been read.
  [[nodiscard]] bool peek();
  /// Why the text here is no record, and the remedy; empty if it is one. Only its first line is
  /// then at fault, since a stray quote would take good rows with it.
  [[nodiscard]] std::string_view fault() const noexcept { return fault_; }
  [[nodiscard]] const CsvRecord& record() const noexcept { return record_; }
  /// The record as it is in the input, without its line end.
  [[nodiscard]] std::string_view text() const noexcept { return window_.bytes().substr(0, size_); }
  /// Passes what peek() found.
  void pass_record() noexcept { pass(stride_, lines_); }
  void pass(std::size_t bytes, std::size_t lines) noexcept {
    window_.consume(bytes);
    line_ += lines;
  }
  /// For when peek() is false. Flow::data means that it is worth trying again.
  Flow read_more();

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] std::uint64_t line() const noexcept { return line_; }
  [[nodiscard]] ByteWindow& window() noexcept { return window_; }
  [[nodiscard]] int descriptor() const noexcept { return window_.stream().descriptor(); }
  /// True if the window holds all that is left of a whole input.
  [[nodiscard]] bool sees_the_end() const noexcept { return window_.ended() && !cut_off(); }
  /// The first line that was not UTF-8, and was read as Windows-1252.
  [[nodiscard]] std::optional<std::uint64_t> first_recoded_line() const noexcept {
    return first_recoded_line_;
  }
  /// After the end: a message, if the input was cut off and only its whole records were read.
  [[nodiscard]] std::optional<Diagnostic> loss() const;

 private:
  [[nodiscard]] bool cut_off() const noexcept {
    return window_.ended() && window_.stream().cut_off_at().has_value();
  }
  bool take_faulty_line(CsvRecord::Outcome outcome);
  void check_encoding();

  std::string name_;
  ByteWindow window_;
  Dialect dialect_;
  CsvRecord record_;
  std::string_view fault_;
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  std::size_t lines_ = 0;
  std::uint64_t line_ = 1;

  std::string recoded_;
  std::optional<std::uint64_t> first_recoded_line_;
  bool evidently_utf8_ = false;
};

}  // namespace tapeline::feeds
