#include <algorithm>

#include <tapeline/feeds/detail/text/csv_record.hpp>

namespace tapeline::feeds {

CsvRecord::Outcome CsvRecord::parse(std::string_view text, char separator, bool last) {
  values_.clear();
  value_ends_.clear();
  fields_.clear();
  size_ = 0;
  inner_lines_ = 0;
  for (;; ++size_) {
    if (size_ == text.size() || text[size_] != '"') {
      take_unquoted(text, separator);
    } else if (!take_quoted(text)) {
      return last ? Outcome::unclosed_quote : Outcome::incomplete;
    }
    value_ends_.push_back(values_.size());
    if (size_ == text.size() || text[size_] != separator) {
      break;
    }
  }
  std::size_t begin = 0;
  for (const std::size_t end : value_ends_) {
    fields_.emplace_back(values_.data() + begin, end - begin);
    begin = end;
  }
  return take_line_end(text.substr(size_), last);
}

bool CsvRecord::take_quoted(std::string_view text) {
  const std::size_t opening = size_;
  for (;;) {
    const std::size_t quote = text.find('"', size_ + 1);
    if (quote == std::string_view::npos) {
      return false;
    }
    values_.append(text, size_ + 1, quote - size_ - 1);
    size_ = quote + 1;
    if (size_ == text.size() || text[size_] != '"') {
      break;
    }
    values_ += '"';
  }
  inner_lines_ +=
      static_cast<std::size_t>(std::ranges::count(text.substr(opening, size_ - opening), '\n'));
  return true;
}

void CsvRecord::take_unquoted(std::string_view text, char separator) {
  const std::size_t begin = size_;
  while (size_ < text.size() && text[size_] != separator && text[size_] != '\n' &&
         text[size_] != '\r') {
    ++size_;
  }
  values_.append(text, begin, size_ - begin);
}

CsvRecord::Outcome CsvRecord::take_line_end(std::string_view text, bool last) {
  if (text.empty() || text == "\r") {
    stride_ = size_ + text.size();
    return last ? Outcome::complete : Outcome::incomplete;
  }
  if (text.starts_with('\n') || text.starts_with("\r\n")) {
    stride_ = size_ + (text.front() == '\r' ? 2 : 1);
    return Outcome::complete;
  }
  return text.front() == '\r' ? Outcome::lone_carriage_return : Outcome::text_after_quote;
}

bool CsvRecord::blank() const noexcept { return trimmed(values_).empty(); }

void append_csv_field(std::string& line, std::string_view value) {
  const auto needs_quotes = [](char letter) {
    return letter == ',' || letter == '"' || letter == '\n' || letter == '\r';
  };
  if (std::ranges::none_of(value, needs_quotes)) {
    line += value;
  } else {
    line += '"';
    for (const char letter : value) {
      line.append(letter == '"' ? 2 : 1, letter);
    }
    line += '"';
  }
  line += ',';
}

std::string_view trimmed(std::string_view text) noexcept {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

}  // namespace tapeline::feeds
