#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tapeline/feeds/detail/bytes/byte_window.hpp>
#include <tapeline/feeds/detail/text/csv_record.hpp>
#include <tapeline/feeds/detail/text/header.hpp>

namespace tapeline::feeds {

/// A place in a CSV input, between two records. It counts lines, and turns faults in the syntax
/// into messages.
class CsvCursor {
 public:
  /// The most bytes in a record. Without a limit, one stray quote would load the whole file.
  static constexpr std::size_t longest_record = std::size_t{1} << 20U;
  static constexpr char separator = ',';

  CsvCursor(std::string name, std::unique_ptr<ByteStream> stream, BlockPool& pool)
      : name_(std::move(name)), window_(std::move(stream), pool) {}

  /// Reads as far as the first record that is not blank. Flow::end means that there is none.
  Flow read_header(Header& header);

  /// Parses the record here into record(), without passing it. False if it has not all been read.
  [[nodiscard]] bool peek();
  [[nodiscard]] const CsvRecord& record() const noexcept { return record_; }
  /// Passes the record that peek() found.
  void pass_record() noexcept { pass(record_.stride(), record_.inner_lines() + 1); }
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
  /// After the end: a message, if the input was cut off and only its whole records were read.
  [[nodiscard]] std::optional<std::string> loss() const;

 private:
  [[nodiscard]] bool cut_off() const noexcept {
    return window_.ended() && window_.stream().cut_off_at().has_value();
  }
  void check_start();

  std::string name_;
  ByteWindow window_;
  CsvRecord record_;
  std::uint64_t line_ = 1;
};

}  // namespace tapeline::feeds
