#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/bytes/text.hpp"

namespace tapeline::feeds {

struct Dialect {
  char separator = ',';
  bool padded = false;  ///< Spaces beside a separator are layout, as in `a, b` or `a | b`.

  bool operator==(const Dialect&) const = default;
};

/// One record of RFC 4180 text, split into its values. A line ends in LF, CRLF or CR. A quote
/// inside an unquoted field is a letter.
class CsvRecord {
 public:
  enum class Outcome : std::uint8_t {
    complete,
    incomplete,  ///< More text is needed.
    unclosed_quote,
    text_after_quote,
  };

  /// Parses the record at the front of `text`. If `last`, no more text will follow, and the record
  /// needs no line end.
  Outcome parse(std::string_view text, Dialect dialect, bool last);

  /// Views into the text or into this object, valid until the next parse().
  [[nodiscard]] std::span<const std::string_view> fields() const noexcept { return fields_; }
  /// The bytes it took, without its line end and with it.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t stride() const noexcept { return stride_; }
  /// The line ends inside its quoted fields; after a fault, those before the fault.
  [[nodiscard]] std::size_t inner_lines() const noexcept { return inner_lines_; }
  [[nodiscard]] bool ascii() const noexcept { return ascii_; }
  /// True if no value holds a comma, a quote or a line end.
  [[nodiscard]] bool needs_no_quotes() const noexcept { return needs_no_quotes_; }
  /// True if no field holds anything but white space.
  [[nodiscard]] bool blank() const noexcept;

 private:
  class Parser;

  std::vector<std::string_view> fields_;
  std::vector<std::size_t> escaped_;  // The fields that hold a doubled quote.
  std::string unescaped_;
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  std::size_t inner_lines_ = 0;
  bool ascii_ = true;
  bool needs_no_quotes_ = true;
};

/// The bytes of the first line of `text` with its line end, or npos if that is still to come.
[[nodiscard]] std::size_t first_line_stride(std::string_view text, bool last) noexcept;

/// Appends a value and a comma, with quotes only if the value needs them.
void append_csv_field(std::string& line, std::string_view value);

}  // namespace tapeline::feeds
