#include "feeds/text/table/csv_record.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "feeds/text/table/line_scan.hpp"

namespace tapeline::feeds {
namespace {

/// The places of the bytes that a parser must look at, in order.
class SpecialBytes {
 public:
  SpecialBytes(std::string_view text, char separator) noexcept
      : text_(text), separator_(separator) {
    load();
  }

  /// The size of the text once there are no more.
  std::size_t next() noexcept {
    while (bits_ == 0) {
      chunk_ += scan_chunk;
      if (chunk_ >= text_.size()) {
        return text_.size();
      }
      load();
    }
    const std::size_t at = chunk_ + static_cast<std::size_t>(std::countr_zero(bits_));
    bits_ &= bits_ - 1;
    return at;
  }

 private:
  void load() noexcept {
    if (text_.size() - chunk_ >= scan_chunk) [[likely]] {
      bits_ = find_special_bytes(text_.data() + chunk_, separator_);
    } else {
      std::array<char, scan_chunk> tail{};
      text_.copy(tail.data(), tail.size(), chunk_);
      bits_ = find_special_bytes(tail.data(), separator_);
    }
  }

  std::string_view text_;
  char separator_;
  std::size_t chunk_ = 0;
  std::uint64_t bits_ = 0;
};

}  // namespace

class CsvRecord::Parser {
 public:
  Parser(CsvRecord& record, std::string_view text, Dialect dialect, bool last) noexcept
      : record_(&record),
        text_(text),
        dialect_(dialect),
        last_(last),
        specials_(text, dialect.separator) {}

  Outcome parse() {
    for (std::size_t begin = 0;; begin = at_ + 1) {
      at_ = specials_.next();
      // Nearly every field holds no special byte, and ends at the next.
      for (; is_at(dialect_.separator) && !dialect_.padded; at_ = specials_.next()) {
        record_->fields_.emplace_back(text_.data() + begin, at_ - begin);
        begin = at_ + 1;
      }
      if (dialect_.padded) [[unlikely]] {
        begin = skip_padding(begin);
      }
      if (at_ != begin || !is_at('"')) [[likely]] {
        take_unquoted(begin);
      } else if (const Outcome outcome = take_quoted(begin); outcome != Outcome::complete) {
        return outcome;
      }
      if (!is_at(dialect_.separator)) {
        return take_line_end();
      }
    }
  }

 private:
  [[nodiscard]] bool is_at(char letter) const noexcept {
    return at_ < text_.size() && text_[at_] == letter;
  }
  [[nodiscard]] bool at_end_of_field() const noexcept {
    return at_ == text_.size() || text_[at_] == dialect_.separator || text_[at_] == '\n' ||
           text_[at_] == '\r';
  }

  std::size_t skip_padding(std::size_t begin) noexcept {
    begin = std::min(text_.find_first_not_of(' ', begin), text_.size());
    while (at_ < begin) {
      at_ = specials_.next();
    }
    return begin;
  }

  void pass_inner_byte() noexcept {
    const char letter = text_[at_];
    if (static_cast<unsigned char>(letter) >= 0x80) {
      record_->ascii_ = false;
    } else if (letter == ',' || letter != dialect_.separator) {
      record_->needs_no_quotes_ = false;
    }
    at_ = specials_.next();
  }

  void take_unquoted(std::size_t begin) {
    while (!at_end_of_field()) {
      pass_inner_byte();
    }
    std::size_t size = at_ - begin;
    while (dialect_.padded && size > 0 && text_[begin + size - 1] == ' ') {
      --size;
    }
    record_->fields_.emplace_back(text_.data() + begin, size);
  }

  Outcome take_quoted(std::size_t opening) {
    std::size_t lines = 0;
    bool escaped = false;
    for (at_ = specials_.next();; pass_inner_byte()) {
      if (at_ == text_.size()) {
        return last_ ? Outcome::unclosed_quote : Outcome::incomplete;
      }
      const char letter = text_[at_];
      if (letter == '"') {
        if (at_ + 1 == text_.size() || text_[at_ + 1] != '"') {
          break;
        }
        escaped = true;
        at_ = specials_.next();
      }
      lines += letter == '\r' || (letter == '\n' && text_[at_ - 1] != '\r') ? 1U : 0U;
    }
    record_->inner_lines_ += lines;
    if (escaped) {
      record_->escaped_.push_back(record_->fields_.size());
    }
    const std::size_t closing = at_;
    record_->fields_.emplace_back(text_.data() + opening + 1, closing - opening - 1);
    at_ = specials_.next();
    const bool clean = at_ == closing + 1 || text_.find_first_not_of(' ', closing + 1) >= at_;
    return clean && at_end_of_field() ? Outcome::complete : Outcome::text_after_quote;
  }

  Outcome take_line_end() noexcept {
    const std::size_t line_end = is_at('\n') ? 1 : first_line_stride(text_.substr(at_), last_);
    if (line_end == std::string_view::npos) {
      return Outcome::incomplete;
    }
    record_->size_ = at_;
    record_->stride_ = at_ + line_end;
    return Outcome::complete;
  }

  CsvRecord* record_;
  std::string_view text_;
  Dialect dialect_;
  bool last_;
  SpecialBytes specials_;
  std::size_t at_ = 0;
};

// Flat, so that the parser lives in registers.
[[gnu::flatten]] CsvRecord::Outcome CsvRecord::parse(std::string_view text, Dialect dialect,
                                                     bool last) {
  fields_.clear();
  escaped_.clear();
  inner_lines_ = 0;
  ascii_ = true;
  needs_no_quotes_ = true;
  const Outcome outcome = Parser(*this, text, dialect, last).parse();
  if (outcome == Outcome::complete && !escaped_.empty()) [[unlikely]] {
    unescaped_.resize(size_);
    char* end = unescaped_.data();
    for (const std::size_t field : escaped_) {
      const std::string_view value = fields_[field];
      const char* const begin = end;
      for (std::size_t at = 0; at < value.size(); at += value[at] == '"' ? 2U : 1U) {
        *end++ = value[at];
      }
      fields_[field] = {begin, end};
    }
  }
  return outcome;
}

bool CsvRecord::blank() const noexcept {
  return std::ranges::all_of(fields_, [](std::string_view field) {
    // DOS ends a file with Ctrl-Z.
    return trimmed(field).empty() || field == "\x1a";
  });
}

std::size_t first_line_stride(std::string_view text, bool last) noexcept {
  const std::size_t end = text.find_first_of("\r\n");
  if (end == std::string_view::npos || (text[end] == '\r' && end + 1 == text.size())) {
    return last ? text.size() : std::string_view::npos;
  }
  return end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
}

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

}  // namespace tapeline::feeds
