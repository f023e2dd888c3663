#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/csv_cursor.hpp>

#include "text/other_formats.hpp"

namespace tapeline::feeds {
namespace {

std::string_view explain(CsvRecord::Outcome fault) {
  switch (fault) {
    case CsvRecord::Outcome::unclosed_quote:
      return "a quote opens a field and is never closed. Close it; the file may be cut short.";
    case CsvRecord::Outcome::text_after_quote:
      return R"(text follows the closing quote of a field. Write a quote inside a field as "".)";
    default:
      return "a carriage return has no line feed after it, and such line ends cannot be read yet. "
             "Save the file with LF or CRLF, or quote the field.";
  }
}

}  // namespace

Flow CsvCursor::read_header(Header& header) {
  for (;;) {
    check_start();
    if (!peek()) {
      if (const Flow flow = read_more(); flow != Flow::data) {
        return flow;
      }
    } else if (record_.blank()) {
      pass_record();
    } else {
      header = {name_, line_, {record_.fields().begin(), record_.fields().end()}};
      pass_record();
      return Flow::data;
    }
  }
}

// Runs again after each read until the header is whole, as a pipe may bring it a byte at a time.
void CsvCursor::check_start() {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line_ == 1) {
    if (window_.bytes().starts_with(byte_order_mark)) {
      window_.consume(byte_order_mark.size());
    }
    refuse_other_formats(name_, window_.bytes());
  }
  const std::string_view text = window_.bytes();
  const std::size_t line_end = text.find('\n');
  if (line_end != std::string_view::npos || window_.ended()) {
    refuse_other_separators(name_, line_, trimmed(text.substr(0, line_end)));
  }
}

bool CsvCursor::peek() {
  const std::string_view text = window_.bytes();
  if (text.empty()) {
    return false;
  }
  const CsvRecord::Outcome outcome = record_.parse(text, separator, window_.ended() && !cut_off());
  const bool complete = outcome == CsvRecord::Outcome::complete;
  if (!complete && outcome != CsvRecord::Outcome::incomplete) {
    throw line_error(name_, line_ + record_.inner_lines(), explain(outcome));
  }
  // The last byte of an incomplete record may be half of its line end.
  if ((complete ? record_.size() : text.size() - 1) > longest_record) {
    throw line_error(name_, line_,
                     fmt::format("the row is longer than the limit of {} MiB. Look for a quote "
                                 "that is never closed.",
                                 longest_record >> 20U));
  }
  return complete;
}

Flow CsvCursor::read_more() {
  if (window_.ended()) {
    return Flow::end;
  }
  // The end of the stream completes a last line that has no line feed.
  return window_.extend() == Flow::wait ? Flow::wait : Flow::data;
}

std::optional<std::string> CsvCursor::loss() const {
  if (!cut_off()) {
    return std::nullopt;
  }
  return fmt::format(
      "{}: byte {}: the compressed data is cut off, so only the rows before line {} were read. "
      "No checksum covers them, and a damaged file can look the same. "
      "Copy the file again, or pass --allow-loss to accept them.",
      name_, *window_.stream().cut_off_at(), line_);
}

}  // namespace tapeline::feeds
