#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/rows/row_reader.hpp>

#include "text/line_scan.hpp"

namespace tapeline::feeds {

RowReader::RowReader(std::string name, std::uint32_t input, std::unique_ptr<ByteStream> stream,
                     BlockPool& pool, Schema& schema)
    : cursor_(std::move(name), std::move(stream), pool),
      input_(input),
      pool_(&pool),
      schema_(&schema) {}

Flow RowReader::read_header() {
  return header_.names.empty() ? cursor_.read_header(header_) : Flow::data;
}

Read RowReader::read(std::span<Row> rows) {
  if (places_.empty()) [[unlikely]] {
    if (const Flow flow = read_header(); flow != Flow::data) {
      return {0, flow};
    }
    places_ = header_.places_of(schema_->header());
    same_order_ = std::ranges::is_sorted(places_);
  }
  for (;;) {
    if (const std::size_t count = take_rows(rows.first(std::min(rows.size(), batch))); count > 0) {
      return {count, Flow::data};
    }
    if (const Flow flow = cursor_.read_more(); flow != Flow::data) {
      return {0, flow};
    }
  }
}

std::size_t RowReader::take_rows(std::span<Row> rows) {
  std::size_t count = 0;
  while (count < rows.size()) {
    if (same_order_ && keys_) {
      count += take_plain_rows(rows.subspan(count));
    }
    if (count == rows.size() || !cursor_.peek()) {
      break;
    }
    count += take_record(rows[count]) ? 1U : 0U;
  }
  return count;
}

// The fast path. Whatever is unusual about a line is left to take_record().
std::size_t RowReader::take_plain_rows(std::span<Row> rows) {
  std::array<PlainLine, batch> lines;
  ByteWindow& window = cursor_.window();
  const std::size_t found = scan_plain_lines(window.bytes(), CsvCursor::separator,
                                             static_cast<std::uint32_t>(schema_->key_column()),
                                             std::span(lines).first(rows.size()));
  const std::size_t columns = places_.size();
  std::size_t count = 0;
  for (const PlainLine& line : std::span(lines).first(found)) {
    const char* const text = window.bytes().data();
    const ParsedKey key = keys_->parse({text + line.key_begin, text + line.key_end});
    if (key.fault == KeyFault::none && line.fields == columns &&
        line.size <= CsvCursor::longest_record) [[likely]] {
      rows[count++] = {key.value, text, line.size, 0, window.lend(), cursor_.line(), input_};
      cursor_.pass(line.stride, 1);
    } else if (cursor_.peek() && take_record(rows[count])) {
      ++count;
    }
  }
  return count;
}

// Passes the record that the cursor has parsed. False if it was blank.
bool RowReader::take_record(Row& row) {
  const std::vector<std::string_view>& fields = cursor_.record().fields();
  const bool blank = cursor_.record().blank();
  if (!blank) {
    if (fields.size() != places_.size()) {
      if (!keys_) {
        header_.refuse_other_separator(record_text());
      }
      throw line_error(
          cursor_.name(), cursor_.line(),
          fmt::format("the row has {} field{}, but the header has {}. {}", fields.size(),
                      fields.size() == 1 ? "" : "s", places_.size(),
                      fields.size() > places_.size() ? "Put quotes around a value with a comma."
                                                     : "Complete it; the file may be cut short."));
    }
    row = {read_key(fields[places_[schema_->key_column()]]),
           nullptr,
           0,
           0,
           nullptr,
           cursor_.line(),
           input_};
    rewritten_.clear();
    for (const std::size_t place : places_) {
      append_csv_field(rewritten_, fields[place]);
    }
    rewritten_.pop_back();
    keep_rewritten(row);
  }
  cursor_.pass_record();
  return !blank;
}

std::int64_t RowReader::read_key(std::string_view text) {
  text = trimmed(text);
  const bool first = !keys_;
  if (first) {
    keys_.emplace(key_format_of(text).type);
  }
  const ParsedKey key = keys_->parse(text);
  if (key.fault != KeyFault::none) {
    if (first && text.find_first_of(";|\t") != std::string_view::npos) {
      header_.refuse_other_separator(record_text());
    }
    throw line_error(
        cursor_.name(), cursor_.line(),
        fmt::format("in the column {}, {}", excerpt(header_.names[places_[schema_->key_column()]]),
                    explain(key.fault, keys_->type(), text)));
  }
  if (first) {
    std::vector<std::string_view> values;
    values.reserve(places_.size());
    for (const std::size_t place : places_) {
      values.push_back(trimmed(cursor_.record().fields()[place]));
    }
    schema_->join(cursor_.name(), cursor_.line(), values);
  }
  return key.value;
}

std::string_view RowReader::record_text() {
  return cursor_.window().bytes().substr(0, cursor_.record().size());
}

void RowReader::keep_rewritten(Row& row) {
  const std::string_view original = record_text();
  if (original == rewritten_) {
    row.bytes = original.data();
    row.size = static_cast<std::uint32_t>(original.size());
    row.block = cursor_.window().lend();
    return;
  }
  if (rewrites_.capacity() - rewrites_used_ < rewritten_.size()) {
    rewrites_ = BlockLease(*pool_, rewritten_.size());
    rewrites_used_ = 0;
  }
  char* const place = rewrites_.data() + rewrites_used_;
  rewrites_used_ += rewritten_.copy(place, rewritten_.size());
  row.bytes = place;
  row.size = static_cast<std::uint32_t>(rewritten_.size());
  row.block = rewrites_.lend();
}

}  // namespace tapeline::feeds
