#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tapeline::feeds {

/// One record of RFC 4180 text, split into its values. This is the general path: lines without
/// quotes are described by a vector scan instead. A quote inside an unquoted field is a letter.
class CsvRecord {
 public:
  enum class Outcome : std::uint8_t {
    complete,
    incomplete,  ///< More text is needed.
    unclosed_quote,
    text_after_quote,
    lone_carriage_return,
  };

  /// Parses the record at the front of `text`. If `last`, no more text will follow, and the record
  /// needs no line end.
  Outcome parse(std::string_view text, char separator, bool last);

  /// Views into this object, valid until the next parse().
  [[nodiscard]] const std::vector<std::string_view>& fields() const noexcept { return fields_; }
  /// The bytes it took, without its line end and with it.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t stride() const noexcept { return stride_; }
  /// The line feeds inside its quoted fields; after a fault, those before the fault.
  [[nodiscard]] std::size_t inner_lines() const noexcept { return inner_lines_; }
  /// True if no field holds anything but spaces and tabs.
  [[nodiscard]] bool blank() const noexcept;

 private:
  bool take_quoted(std::string_view text);
  void take_unquoted(std::string_view text, char separator);
  Outcome take_line_end(std::string_view text, bool last);

  std::string values_;
  std::vector<std::size_t> value_ends_;
  std::vector<std::string_view> fields_;
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  std::size_t inner_lines_ = 0;
};

/// Appends a value and a comma, with quotes only if the value needs them.
void append_csv_field(std::string& line, std::string_view value);

/// `text` without the spaces and tabs around it.
[[nodiscard]] std::string_view trimmed(std::string_view text) noexcept;

}  // namespace tapeline::feeds
