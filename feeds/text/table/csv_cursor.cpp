#include "feeds/text/table/csv_cursor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

std::string_view why_unparsed(CsvRecord::Outcome fault) {
  switch (fault) {
    case CsvRecord::Outcome::unclosed_quote:
      return "a quote opens a field and is never closed. Close it; the file may be cut short.";
    case CsvRecord::Outcome::text_after_quote:
      return "text follows the closing quote of a field. Close every quote, and write a quote "
             R"(inside a field as "".)";
    default:
      return "the row is longer than the limit of 1 MiB. Look for a quote that is never closed, or "
             "for line ends that were lost.";
  }
}

}  // namespace

bool CsvCursor::peek() {
  // What lies past the limit is never looked at, so a fault does not depend on the sizes of reads.
  constexpr std::size_t most_seen = longest_record + 2;
  const std::string_view text = window_.bytes().substr(0, most_seen);
  if (text.empty()) {
    return false;
  }
  const bool last = sees_the_end() && text.size() < most_seen;
  const CsvRecord::Outcome outcome = record_.parse(text, dialect_, last);
  if (outcome != CsvRecord::Outcome::complete || record_.size() > longest_record) [[unlikely]] {
    return (outcome != CsvRecord::Outcome::incomplete || text.size() == most_seen) &&
           take_faulty_line(outcome);
  }
  fault_ = {};
  size_ = record_.size();
  stride_ = record_.stride();
  lines_ = record_.inner_lines() + 1;
  if (!record_.ascii()) [[unlikely]] {
    check_encoding();
  }
  return true;
}

bool CsvCursor::take_faulty_line(CsvRecord::Outcome outcome) {
  const std::string_view text = window_.bytes();
  size_ = std::min(text.find_first_of("\r\n"), text.size());
  if (size_ > longest_record) {
    throw line_error(name_, line_, why_unparsed(CsvRecord::Outcome::incomplete));
  }
  stride_ = first_line_stride(text, sees_the_end());
  lines_ = 1;
  fault_ = why_unparsed(outcome);
  return stride_ != std::string_view::npos;
}

void CsvCursor::check_encoding() {
  if (is_utf8(text())) {
    evidently_utf8_ = !first_recoded_line_;
  } else if (evidently_utf8_) {
    fault_ = "the row is not UTF-8, as those above it are. Save the whole file in one encoding.";
  } else {
    first_recoded_line_ = first_recoded_line_.value_or(line_);
    recoded_.clear();
    append_windows_1252(recoded_, text());
    record_.parse(recoded_, dialect_, true);
  }
}

Flow CsvCursor::read_more() {
  if (window_.ended()) {
    return Flow::end;
  }
  // The end of the stream completes a last line that has no line feed.
  return window_.extend() == Flow::wait ? Flow::wait : Flow::data;
}

std::optional<Diagnostic> CsvCursor::loss() const {
  if (!cut_off()) {
    return std::nullopt;
  }
  return Diagnostic(
      name_, at_byte(*window_.stream().cut_off_at()),
      fmt::format("the compressed data is cut off, so only the rows before line {} were read. No "
                  "checksum covers them, and a damaged file can look the same. Copy the file "
                  "again, or pass <<allow-loss>> to accept them.",
                  line_));
}

}  // namespace tapeline::feeds
