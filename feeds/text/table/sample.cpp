#include "feeds/text/table/sample.hpp"

#include <algorithm>

#include "feeds/io/bytes/utf8.hpp"
#include "feeds/text/table/csv_cursor.hpp"

namespace tapeline::feeds {
namespace {

std::vector<std::string> fields_of(const CsvRecord& record, std::string_view text) {
  const bool recode = !record.ascii() && !is_utf8(text);
  std::vector<std::string> fields;
  fields.reserve(record.fields().size());
  for (const std::string_view field : record.fields()) {
    if (recode) {
      append_windows_1252(fields.emplace_back(), field);
    } else {
      fields.emplace_back(field);
    }
  }
  return fields;
}

}  // namespace

bool may_fill_a_sample(std::string_view text) noexcept {
  const auto lines = [&](char end) {
    return static_cast<std::size_t>(std::ranges::count(text, end));
  };
  return text.size() >= Sample::most_bytes || lines('\n') >= Sample::most_records ||
         lines('\r') >= Sample::most_records;
}

Sample sample_records(std::string_view text, Dialect dialect, bool last) {
  // Room for a header and a row of the greatest length.
  constexpr std::size_t most_seen = (2 * CsvCursor::longest_record) + Sample::most_bytes;
  constexpr std::size_t fewest_records = 4;
  Sample sample{.records = {}, .full = last || text.size() > most_seen};
  last = last && text.size() <= most_seen;
  text = text.substr(0, most_seen);

  CsvRecord record;
  std::uint64_t lines = 0;
  std::size_t tried = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const CsvRecord::Outcome outcome = record.parse(rest, dialect, last);
    const bool sound = outcome == CsvRecord::Outcome::complete;
    const std::size_t stride = sound ? record.stride() : first_line_stride(rest, last);
    if (outcome == CsvRecord::Outcome::incomplete || stride == std::string_view::npos) {
      sample.ends_in_quotes = stride != std::string_view::npos;
      break;
    }
    if (sound && !record.blank()) {
      sample.records.push_back({at, at + stride, lines, fields_of(record, rest.substr(0, stride))});
    }
    at += stride;
    lines += 1 + (sound ? record.inner_lines() : 0);
    tried += sound && record.blank() ? 0U : 1U;
    if (tried >= (at < Sample::most_bytes ? Sample::most_records : fewest_records)) {
      sample.full = true;
      break;
    }
  }
  return sample;
}

}  // namespace tapeline::feeds
