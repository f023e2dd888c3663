#include "feeds/outputs/tables/restyler.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/bytes/utf8.hpp"
#include "feeds/outputs/tables/spelling.hpp"

namespace tapeline::feeds {
namespace {

using Type = Column::Type;

[[noreturn, gnu::cold]] void refuse_line() {
  throw std::logic_error("an output was given a line of CSV that does not fit its columns");
}

std::int64_t nanoseconds_in(std::string_view value) {
  std::int64_t nanoseconds = 0;
  const char* const end = value.data() + value.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the end
  if (std::from_chars(value.data(), end, nanoseconds) != std::from_chars_result{end, {}}) {
    refuse_line();
  }
  return nanoseconds;
}

// A reader of JSON keeps one value of a repeated key.
std::vector<std::string> json_keys_of(const std::vector<Column>& columns) {
  std::vector<std::string> keys;
  for (const std::string& name : distinct_names(columns, /*ignores_case=*/false)) {
    std::string key(spelling_room(name.size()), keys.empty() ? '{' : ',');
    key.resize(static_cast<std::size_t>(put_json_string(&key[1], name) - key.data()));
    keys.push_back(key + ':');
  }
  return keys;
}

bool keeps_values(const std::vector<Column>& columns, TableStyle style) {
  const bool has_times = std::ranges::find(columns, Type::time, &Column::type) != columns.end();
  return !style.spreadsheet && !(style.iso_times && has_times);
}

}  // namespace

Restyler::Restyler(std::vector<Column> columns, TableStyle style)
    : columns_(std::move(columns)), style_(style), keeps_values_(keeps_values(columns_, style)) {
  for (Column& column : columns_) {
    column.name = as_utf8(column.name);
  }
  if (style.format == TableFormat::jsonl) {
    json_keys_ = json_keys_of(columns_);
  }
}

std::string_view Restyler::header() {
  styled_.clear();
  if (style_.format != TableFormat::jsonl) {
    for (const Column& column : columns_) {
      add_cell(column.name, Type::text, &column == &columns_.back());
    }
  }
  return styled_.text();
}

std::string_view Restyler::restyle(std::string_view lines) {
  if (keeps_values_ && style_.format == TableFormat::csv) {
    return lines;
  }
  if (keeps_values_ && style_.format == TableFormat::tsv &&
      lines.find('"') == std::string_view::npos && lines.find('\t') == std::string_view::npos) {
    return with_tabs_for_commas(lines);
  }
  if (columns_.empty() || !lines.ends_with('\n')) {
    refuse_line();
  }
  styled_.clear();
  while (!lines.empty()) {
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      const bool last = index + 1 == columns_.size();
      const std::string_view value = take_field(lines, last ? '\n' : ',');
      if (style_.format == TableFormat::jsonl) {
        add_member(json_keys_[index], value, columns_[index].type, last);
      } else {
        add_cell(value, columns_[index].type, last);
      }
    }
  }
  return styled_.text();
}

std::string_view Restyler::with_tabs_for_commas(std::string_view lines) {
  styled_.clear();
  styled_.keep(std::ranges::transform(lines, styled_.room(lines.size()).data(), [](char letter) {
                 return letter == ',' ? '\t' : letter;
               }).out);
  return styled_.text();
}

// `lines` ends in a line feed, which bounds the scan.
std::string_view Restyler::take_field(std::string_view& lines, char terminator) {
  std::string_view value;
  if (lines.front() == '"') [[unlikely]] {
    value = take_quoted(lines);
  } else {
    std::size_t size = 0;
    while (lines[size] != ',' && lines[size] != '\n') {
      ++size;
    }
    value = lines.substr(0, size);
    lines.remove_prefix(size);
  }
  if (lines.front() != terminator) {
    refuse_line();
  }
  lines.remove_prefix(1);
  return value;
}

std::string_view Restyler::take_quoted(std::string_view& lines) {
  unquoted_.clear();
  for (;;) {
    const std::size_t quote = lines.find('"', 1);
    if (quote == std::string_view::npos) {
      refuse_line();
    }
    unquoted_.append(lines, 1, quote - 1);
    lines.remove_prefix(quote + 1);
    if (lines.front() != '"') {
      return unquoted_;
    }
    unquoted_ += '"';
  }
}

void Restyler::add_cell(std::string_view value, Type type, bool last) {
  if (style_.spreadsheet && starts_like_formula(value) &&
      (type == Type::text || !is_plain_number(value))) {
    value = guarded_.assign(1, '\'').append(value);
  }
  const char separator = style_.format == TableFormat::tsv ? '\t' : ',';
  char* out = styled_.room(spelling_room(value.size())).data();
  if (is_iso(value, type)) {
    out = put_iso_time(out, nanoseconds_in(value));
  } else if (value.empty() && columns_.size() == 1) {
    out = put_text(out, "\"\"");  // Readers skip a blank line.
  } else {
    out = put_delimited(out, value, separator);
  }
  *out++ = last ? '\n' : separator;
  styled_.keep(out);
}

void Restyler::add_member(std::string_view key, std::string_view value, Type type, bool last) {
  char* out = put_text(styled_.room(key.size() + spelling_room(value.size())).data(), key);
  if (type == Type::as_typed || type == Type::text) {
    out = put_json_string(out, value);
  } else if (is_iso(value, type)) {
    *out++ = '"';
    out = put_iso_time(out, nanoseconds_in(value));
    *out++ = '"';
  } else {
    out = put_text(out, value.empty() ? "null" : value);
  }
  styled_.keep(last ? put_text(out, "}\n") : out);
}

bool Restyler::is_iso(std::string_view value, Type type) const noexcept {
  return style_.iso_times && type == Type::time && !value.empty();
}

}  // namespace tapeline::feeds
