#include "feeds/text/rows/row_reader.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/text/table/line_scan.hpp"

namespace tapeline::feeds {

void RowReader::find_columns() {
  TextTable& input = table();
  const TableHead& head = input.head();
  places_ = head.header.places_of(schema_->header);
  in_output_order_ = std::ranges::is_sorted(places_) && head.fields.back() + 1 == places_.size();
  if (schema_->key.type != KeyType::none) {
    keys_.emplace(input, schema_->key);
  }
  if (!schema_->selection.symbols.empty()) {
    symbols_.emplace(input, true);
  }
  if (schema_->groups != nullptr) {
    grouper_.emplace(*schema_->groups);
  }
  if (input.cursor().dialect().separator != ',' &&
      std::ranges::count(head.marks, DecimalMark::comma) > 0) {
    input.note("its decimal commas are kept as typed. With <<as=trades>> they become points.");
  }
  shortcut_ = choose_shortcut();
  std::array<PlainLine, 1> first;
  starts_plain_ = scan_plain_lines(input.cursor().window().bytes(),
                                   input.cursor().dialect().separator, 0, first) > 0;
}

RowReader::Shortcut RowReader::choose_shortcut() {
  if (!in_output_order_ || table().cursor().dialect().padded || grouper_ ||
      table().options().where || !schema_->selection.keeps_all() || schema_->key.has_long_keys()) {
    return Shortcut::none;
  }
  if (!keys_) {
    return Shortcut::no_key;
  }
  const TimeColumn* const times = keys_->times();
  if (times == nullptr) {
    return Shortcut::digits;
  }
  if (!times->stands_alone()) {
    return Shortcut::none;
  }
  const bool plain = times->reader().kind() == TimeKind::epoch &&
                     table().options().clock_offset == 0 &&
                     std::ranges::all_of(table().head().sample[keys_->column()].front(),
                                         [](char digit) { return digit >= '0' && digit <= '9'; });
  return plain ? Shortcut::digits : Shortcut::time;
}

std::size_t RowReader::take(std::span<Row> rows) {
  std::size_t count = 0;
  while (count < rows.size()) {
    // Where every line is unusual, it is tried only now and then.
    if (shortcut_ != Shortcut::none && (misses_ < 4 || misses_ % 64 == 0)) {
      if (const std::size_t plain = take_shortcut(rows.subspan(count)); plain > 0) {
        count += plain;
        misses_ = 0;
        continue;
      }
    }
    ++misses_;
    if (!table().find_row()) {
      break;
    }
    count += take_row(rows[count]) ? 1U : 0U;
  }
  return count;
}

// It stops at a line that is unusual in any way, and leaves that to take_row().
std::size_t RowReader::take_shortcut(std::span<Row> rows) {
  const Scanned taken =
      shortcut_ == Shortcut::digits ? scan_digit_keys(rows) : scan_other_keys(rows);
  ByteWindow& window = table().cursor().window();
  if (const char separator = table().cursor().dialect().separator; separator != ',') {
    for (char& letter : std::span(window.data(), taken.bytes)) {
      letter = letter == separator ? ',' : letter;
    }
  }
  static_cast<void>(window.lend(taken.lines));
  table().take_rows(taken.bytes, taken.lines);
  return taken.lines;
}

Scanned RowReader::scan_digit_keys(std::span<Row> rows) {
  CsvCursor& cursor = table().cursor();
  DigitLines format{.separator = cursor.dialect().separator,
                    .fields = static_cast<std::uint32_t>(places_.size()),
                    .key_field = static_cast<std::uint32_t>(keys_->column()),
                    .longest = CsvCursor::longest_record};
  if (const TimeColumn* const times = keys_->times()) {
    format.lowest = times->reader().plain_range().lowest;
    if (times->has_spares()) {
      format.lowest = std::max<std::int64_t>(format.lowest, 1);
    }
    format.highest = times->reader().plain_range().highest;
    format.unit = times->reader().unit();
  }
  const Row model{.block = cursor.window().lend(0), .line = cursor.line(), .input = input_};
  return scan_digit_rows(cursor.window().bytes(), format, model, rows);
}

Scanned RowReader::scan_other_keys(std::span<Row> rows) {
  std::array<PlainLine, 256> lines;
  CsvCursor& cursor = table().cursor();
  const char* const begin = cursor.window().bytes().data();
  const std::size_t found =
      scan_plain_lines(cursor.window().bytes(), cursor.dialect().separator,
                       keys_ ? static_cast<std::uint32_t>(keys_->column()) : 0,
                       std::span(lines).first(std::min(rows.size(), lines_to_scan_)));
  TimeColumn* const times = keys_ ? keys_->times() : nullptr;
  const char* text = begin;
  std::size_t count = 0;
  for (const PlainLine& line : std::span(lines).first(found)) {
    const Parsed key =
        times != nullptr ? times->parse({text + line.key_begin, text + line.key_end}) : Parsed{};
    // With no key, it is a digit that shows the line to be no header or blank.
    const bool is_row = times != nullptr ? key.ok() : *text >= '0' && *text <= '9';
    if (!is_row || line.fields != places_.size() || line.size > CsvCursor::longest_record) {
      break;
    }
    rows[count] = {key.value, text, line.size, 0, cursor.window().lend(0), cursor.line() + count,
                   input_};
    text += line.stride;
    ++count;
  }
  // Where many lines are unusual, scanning far ahead would be wasted.
  lines_to_scan_ = count < found ? count + 1 : std::min(2 * lines_to_scan_, lines.size());
  return {count, static_cast<std::size_t>(text - begin)};
}

// Passes the row that the table has found. False if it was left out.
bool RowReader::take_row(Row& row) {
  TextTable& input = table();
  const Selection<RowKey>& selection = schema_->selection;
  const bool wanted = !symbols_ || selection.keeps_symbol(symbols_->read());
  if (wanted && keys_ && !keys_->read(key_)) {
    return false;
  }
  if (!wanted || !selection.keeps_key(key_)) {
    input.filter_row();
    return false;
  }
  row = {.key = key_.word,
         .line = input.cursor().line(),
         .input = input_,
         .group = grouper_ ? grouper_->group_of(input, places_) : 0};
  keep_text(row);
  input.take_row();
  return true;
}

void RowReader::keep_text(Row& row) {
  TextTable& input = table();
  const std::string_view original = input.cursor().text();
  const bool bare = input.cursor().record().needs_no_quotes();
  std::size_t size = places_.size() - 1;
  if (bare) {
    for (const std::size_t place : places_) {
      size += input.value(place).size();
    }
  } else {
    quoted_.clear();
    for (const std::size_t place : places_) {
      append_csv_field(quoted_, input.value(place));
    }
    size = quoted_.size() - 1;
  }
  row.size = static_cast<std::uint32_t>(size);
  if (bare && in_output_order_ && input.cursor().dialect().separator == ',' && key_.bytes.empty() &&
      size == original.size() && input.value(0).data() == original.data()) {
    row.bytes = original.data();
    row.block = input.cursor().window().lend();
    return;
  }
  // The comma after the last value falls where the long key begins, or where the next row will.
  char* const text = room_for(size + key_.bytes.size());
  if (bare) {
    char* end = text;
    for (const std::size_t place : places_) {
      end = put_text(end, input.value(place));
      *end++ = ',';  // NOLINT(clang-analyzer-core.NullDereference): a new lease has a block
    }
  } else {
    quoted_.copy(text, size);
  }
  row.bytes = text;
  row.long_key_size = static_cast<std::uint32_t>(key_.bytes.copy(text + size, key_.bytes.size()));
  row.block = rewrites_.lend();
}

char* RowReader::room_for(std::size_t size) {
  if (rewrites_.capacity() - rewrites_used_ <= size) {
    rewrites_ = BlockLease(table().pool(), size + 1);
    rewrites_used_ = 0;
  }
  return rewrites_.data() + std::exchange(rewrites_used_, rewrites_used_ + size);
}

}  // namespace tapeline::feeds
