#include "feeds/text/table/table_head.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/table/layout.hpp"
#include "feeds/text/table/other_formats.hpp"
#include "feeds/text/table/sample.hpp"

namespace tapeline::feeds {
namespace {

std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find_first_of("\r\n"));
}

/// Excel's way to name the separator.
std::optional<char> separator_declared_by(std::string_view line) {
  line.remove_prefix(line.starts_with('"') ? 1 : 0);
  if (line.size() < 5 || folded(line.substr(0, 4)) != "sep=") {
    return std::nullopt;
  }
  const bool alone = std::ranges::all_of(
      line.substr(5), [&](char letter) { return letter == '"' || letter == line[4]; });
  return alone && line[4] != '"' && line[4] > 0 ? std::optional(line[4]) : std::nullopt;
}

/// Everything is blank, or what could not be sampled is broken or is all rows.
void refuse_unless_blank(CsvCursor& cursor) {
  while (cursor.peek()) {
    if (!cursor.fault().empty()) {
      throw line_error(cursor.name(), cursor.line(), cursor.fault());
    }
    if (!cursor.record().blank()) {
      throw line_error(
          cursor.name(), cursor.line(),
          fmt::format(
              "there is no header above the row {}. Name the columns, as in "
              "{},columns=time:symbol:price:size, or if this is the header, add ,header={}.",
              excerpt(cursor.text()), cursor.name(), cursor.line()));
    }
    cursor.pass_record();
  }
}

void check_names(CsvCursor& cursor) {
  const auto& names = cursor.record().fields();
  if (names.size() > Header::most_columns) {
    throw line_error(cursor.name(), cursor.line(),
                     fmt::format("the header has {} columns, and the most is {}. Check that the "
                                 "lines end and that the table is not on its side.",
                                 names.size(), Header::most_columns));
  }
  // Such a column would not be known by its name, and an optional one would be left out unseen.
  const auto coloured = std::ranges::find_if(
      names, [](std::string_view name) { return name.find("\x1b[") != std::string_view::npos; });
  if (coloured != names.end()) {
    throw line_error(cursor.name(), cursor.line(),
                     fmt::format("the column name {} holds a terminal's colour codes. Save the "
                                 "file again without colour.",
                                 excerpt(*coloured)));
  }
}

// A column that does not show its mark follows the price and the size. Others, such as one of codes
// like 12,37, prove nothing.
std::vector<DecimalMark> marks_of(const TableHead& head, const TableOptions& options,
                                  Dialect dialect) {
  std::vector<std::string_view> amounts;
  for (const auto& [role, named] :
       {std::pair(Role::price, options.price), std::pair(Role::size, options.size)}) {
    const bool is_named = named && head.header.has(*named);
    for (const std::size_t column :
         is_named ? std::vector{head.header.find(*named, {})} : columns_for(head, role)) {
      amounts.insert(amounts.end(), head.sample[column].begin(), head.sample[column].end());
    }
  }
  DecimalMark usual = evident_mark(amounts);
  // Semicolons are used where the comma is the decimal mark, so there 1.234 may be a thousand.
  if (usual == DecimalMark::unknown && dialect.separator != ';') {
    usual = DecimalMark::assumed_point;
  }
  std::vector<DecimalMark> marks;
  marks.reserve(head.sample.size());
  for (std::size_t column = 0; column < head.sample.size(); ++column) {
    const DecimalMark own = evident_mark(head.sample_of(column));
    marks.push_back(options.mark.value_or(own == DecimalMark::unknown ? usual : own));
  }
  return marks;
}

void learn_columns(TableHead& head, std::vector<SampledRecord> rows, std::uint64_t line) {
  const std::vector<std::string> names = std::move(head.header.names);
  std::erase_if(rows, [&](const SampledRecord& row) {
    return !is_as_wide(row.fields, names) || is_rule(row.fields) ||
           (names.size() > 1 && row.fields == names);
  });
  head.most_fields = names.size();
  if (!rows.empty()) {
    head.first_row_line = line + rows.front().lines_before;
    const std::size_t width = rows.front().fields.size();
    const auto as_wide =
        std::ranges::count(rows, width, [](const SampledRecord& row) { return row.fields.size(); });
    if (2 * as_wide > std::ssize(rows)) {
      head.most_fields = std::max(width, names.size());
    }
  }
  head.header.names.clear();
  for (std::size_t field = 0; field < names.size(); ++field) {
    std::vector<std::string> values;
    values.reserve(rows.size());
    for (const SampledRecord& row : rows) {
      values.emplace_back(field < row.fields.size() ? trimmed(row.fields[field]) : "");
    }
    if (!names[field].empty() || !std::ranges::all_of(values, &std::string::empty)) {
      head.header.names.push_back(names[field]);
      head.fields.push_back(field);
      head.sample.push_back(std::move(values));
    }
  }
}

bool take_sample(CsvCursor& cursor, const TableOptions& options, bool settle, TableHead& head) {
  Sample sample = sample_records(cursor.window().bytes(), cursor.dialect(), cursor.sees_the_end());
  if (!sample.full && !cursor.window().ended() && (!settle || sample.records.empty())) {
    return false;
  }
  for (const SampledRecord& record : sample.records) {
    head.longest_row = std::max(head.longest_row, record.end - record.begin);
  }
  learn_columns(head, std::move(sample.records), cursor.line());
  head.marks = marks_of(head, options, cursor.dialect());
  return true;
}

}  // namespace

Flow HeadReader::read(CsvCursor& cursor, const TableOptions& options, TableHead& head,
                      std::vector<std::string>& notes) {
  for (;;) {
    const Flow flow = cursor.window().extend();
    if (advance(cursor, options, flow == Flow::wait && options.eager, head, notes)) {
      return Flow::data;
    }
    if (flow != Flow::data) {
      return flow;
    }
  }
}

bool HeadReader::advance(CsvCursor& cursor, const TableOptions& options, bool settle,
                         TableHead& head, std::vector<std::string>& notes) {
  if (stage_ == Stage::preamble && pass_preamble(cursor, options)) {
    stage_ = Stage::header;
  }
  if (stage_ == Stage::header && takes_a_try(cursor, settle) &&
      pass_header(cursor, options, settle, head.header, notes)) {
    stage_ = Stage::sample;
    next_try_at_ = 0;
  }
  return stage_ == Stage::sample && takes_a_try(cursor, settle) &&
         take_sample(cursor, options, settle, head);
}

// A try reads all the text again, so one after each small read of a pipe would be quadratic.
bool HeadReader::takes_a_try(CsvCursor& cursor, bool settle) noexcept {
  const std::string_view text = cursor.window().bytes();
  if (!settle && !cursor.window().ended() &&
      (text.size() < next_try_at_ || !may_fill_a_sample(text))) {
    return false;
  }
  next_try_at_ = text.size() + text.size() / 4;
  return true;
}

// Runs again after each read, as a pipe may bring its text a byte at a time.
bool HeadReader::pass_preamble(CsvCursor& cursor, const TableOptions& options) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  ByteWindow& window = cursor.window();
  for (;;) {
    if (cursor.line() == 1) {
      while (window.bytes().starts_with(byte_order_mark)) {
        window.consume(byte_order_mark.size());
      }
      refuse_other_formats(cursor.name(), window.bytes());
    }
    const std::size_t stride = first_line_stride(window.bytes(), cursor.sees_the_end());
    if (window.bytes().empty() || stride == std::string_view::npos) {
      return window.bytes().size() > CsvCursor::longest_record;
    }
    const std::string_view line = first_line(window.bytes());
    if (const std::optional<char> separator = separator_declared_by(line)) {
      declared_separator_ = separator;
    } else if (trimmed(line).find_first_not_of(",;|\t\" ") != std::string_view::npos &&
               cursor.line() >= options.header_line.value_or(0)) {
      return true;
    }
    cursor.pass(stride, 1);
  }
}

bool HeadReader::pass_header(CsvCursor& cursor, const TableOptions& options, bool settle,
                             Header& header, std::vector<std::string>& notes) const {
  TableOptions known = options;
  known.separator = options.separator ? options.separator : declared_separator_;
  const std::string_view text = cursor.window().bytes();
  const LayoutGuess guess =
      guess_layout(text, cursor.sees_the_end(), known, options.header_line.has_value());
  if (!guess.final && !cursor.window().ended() && !(settle && guess.likely)) {
    return false;
  }
  if (!guess.layout) {
    refuse_unless_blank(cursor);
    return false;
  }
  const Layout& layout = *guess.layout;
  if (layout.lines_before > 0) {
    notes.push_back(fmt::format("the table begins on line {}; the text above it was skipped ({}).",
                                cursor.line() + layout.lines_before, excerpt(first_line(text))));
  }
  cursor.pass(layout.begin, layout.lines_before);
  cursor.set_dialect(layout.dialect);
  header = {cursor.name(), cursor.line(), options.columns};
  if (!layout.has_header) {
    return true;
  }
  if (!cursor.peek() || !cursor.fault().empty()) {
    throw line_error(cursor.name(), cursor.line(), cursor.fault());
  }
  if (options.columns.empty()) {
    check_names(cursor);
    for (const std::string_view name : cursor.record().fields()) {
      header.names.emplace_back(trimmed(name));
    }
  } else if (!options.header_line) {
    notes.push_back(fmt::format("columns= takes the place of the header on line {} ({}).",
                                cursor.line(), excerpt(cursor.text())));
  }
  cursor.pass_record();
  return true;
}

}  // namespace tapeline::feeds
