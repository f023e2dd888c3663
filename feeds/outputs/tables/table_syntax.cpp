#include "feeds/outputs/tables/table_syntax.hpp"

#include <algorithm>
#include <array>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/input/row_cells.hpp"
#include "feeds/outputs/tables/numerals.hpp"
#include "feeds/outputs/tables/spelling.hpp"

namespace tapeline::feeds {
namespace {

// A row's text was last written by another core. This many rows cover the wait for it.
constexpr std::size_t prefetch_distance = 16;
// Readers skip a blank line, so a row whose only value is empty needs quotes.
constexpr std::string_view lone_empty_cell = "\"\"";

constexpr char separator_of(TableStyle style) noexcept {
  return style.format == TableFormat::tsv ? '\t' : ',';
}

void prefetch_text(const Row& row) noexcept {
  __builtin_prefetch(row.bytes);
  __builtin_prefetch(row.bytes + row.size);
}

/// A cell that is given as text. It needs spelling_room().
char* put_cell(char* out, std::string_view value, Column::Type type, TableStyle style) {
  if (style.format == TableFormat::jsonl) {
    const bool is_text = type == Column::Type::as_typed || type == Column::Type::text;
    return is_text ? put_json_string(out, value) : put_text(out, value.empty() ? "null" : value);
  }
  if (style.spreadsheet && starts_like_formula(value) &&
      (type == Column::Type::text || !is_plain_number(value))) [[unlikely]] {
    return put_delimited(out, std::string(1, '\'').append(value), separator_of(style));
  }
  return put_delimited(out, value, separator_of(style));
}

std::string text_cell(std::string_view utf8, TableStyle style) {
  std::string cell(spelling_room(utf8.size()), '\0');
  cell.resize(static_cast<std::size_t>(put_cell(cell.data(), utf8, Column::Type::text, style) -
                                       cell.data()));
  return cell;
}

char* put_time(char* out, std::int64_t time, TableStyle style) noexcept {
  if (!style.iso_times) {
    return put_signed(out, time);
  }
  const std::string_view quote = style.format == TableFormat::jsonl ? "\"" : "";
  return put_text(put_iso_time(put_text(out, quote), time), quote);
}

/// For give_cells(). It lives in registers, where the stores to `out` cannot be taken to change it.
template <bool is_json>
struct TextCells {
  static constexpr std::string_view quote = is_json ? "\"" : "";

  void time(std::int64_t value, bool is_known) noexcept {
    begin();
    if (!is_known) {
      end(unknown());
    } else {
      end(style.iso_times ? put_time(out, value, style) : times->put(out, value));
    }
  }
  template <std::uint64_t scale>
  void decimal(std::int64_t units, bool is_known) noexcept {
    begin();
    end(is_known ? put_decimal<scale>(out, units) : unknown());
  }
  void count(std::uint64_t value, bool is_known) noexcept {
    begin();
    end(is_known ? put_unsigned(out, value) : unknown());
  }
  void spelled(std::string_view cell) noexcept {
    begin();
    end(put_text(out, cell));
  }
  void instrument(const NameSpeller::Names& names) noexcept {
    spelled(names.instrument);
    ++prefix;
  }
  template <const auto& words>
  void one_of(std::size_t index) noexcept {
    static constexpr auto cells = [] {
      std::array<ShortText, words.size()> all{};
      std::ranges::transform(words, all.begin(),
                             [](std::string_view text) { return ShortText{quote, text, quote}; });
      return all;
    }();
    begin();
    end(cells[index].put(out));
  }
  /// One of ours, which needs no escaping.
  void word(std::string_view text) noexcept {
    begin();
    end(put_text(put_text(put_text(out, quote), text), quote));
  }

  [[gnu::always_inline]] void begin() noexcept {
    if constexpr (is_json) {
      out = prefix++->put(out);
    }
  }
  [[gnu::always_inline]] void end(char* cell_end) noexcept {
    out = cell_end;
    if constexpr (!is_json) {
      *out++ = separator;
    }
  }
  [[nodiscard]] char* unknown() const noexcept { return is_json ? put_text(out, "null") : out; }

  char* out;
  const ShortText* prefix;
  RunningNumerals* times;
  TableStyle style;
  char separator;
};

}  // namespace

TableSyntax::TableSyntax(const RecordSchema& schema, TableStyle style)
    : style_(style),
      kinds_(schema.kinds),
      columns_(columns_of(schema)),
      own_columns_(columns_.size() - (schema.source_column && !columns_.empty() ? 1 : 0)) {
  const bool is_json = style.format == TableFormat::jsonl;
  // A reader of JSON keeps only one value of a repeated key.
  for (const std::string& name : distinct_names(columns_, /*ignores_case=*/false)) {
    prefixes_.push_back(is_json ? (prefixes_.empty() ? '{' : ',') + text_cell(name, style) + ':'
                                : std::string(prefixes_.empty() ? 0 : 1, separator_of(style)));
    room_beyond_values_ += prefixes_.back().size() + spelling_room(0);
  }
  const std::string line_end = is_json ? "}\n" : "\n";
  for (std::size_t input = 0; own_columns_ < columns_.size() && input < schema.inputs.size();
       ++input) {
    endings_.push_back(prefixes_.back() + text_cell(as_utf8(schema.inputs[input]), style) +
                       line_end);
  }
  endings_.resize(std::max<std::size_t>(endings_.size(), 1), line_end);
  room_beyond_values_ += std::ranges::max(endings_, {}, &std::string::size).size();
  if (schema.names != nullptr) {
    for (std::size_t column = 0; column < own_columns_; ++column) {
      trade_prefixes_.push_back({prefixes_[column]});
    }
    constexpr std::size_t symbol_column = 3;
    names_.emplace(
        *schema.names, [style](std::string_view name) { return text_cell(name, style); },
        prefixes_[symbol_column]);
  }
}

std::string TableSyntax::header() const {
  if (style_.format == TableFormat::jsonl || columns_.empty()) {
    return {};
  }
  std::string line;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    line += prefixes_[column] + text_cell(as_utf8(columns_[column].name), style_);
  }
  return (line.empty() ? std::string(lone_empty_cell) : line) + '\n';
}

template <bool is_json, bool are_trades_alone>
std::size_t TableSyntax::put_trades(Trades trades, TextBuffer& text, std::size_t full_size) {
  NameSpeller& speller = names_.value();
  const TableStyle style = style_;
  RunningNumerals times;
  std::size_t count = 0;
  for (; count < trades.size() && text.text().size() < full_size; ++count) {
    speller.prefetch_place(trades[std::min(count + 8, trades.size() - 1)].value);
    speller.prefetch_text(trades[std::min(count + 4, trades.size() - 1)].value);
    tapeline::detail::prefetch_ahead(&trades[count], prefetch_distance);
    const Trade trade = trades[count].value;  // A store through a char* would force a reload.
    std::size_t room = room_beyond_values_;
    NamedRecord<NameSpeller::Names> quote;
    if (!are_trades_alone && kinds_.prevailing) {
      static_cast<void>(speller.of(trade));  // It could move the names of the quote.
      quote = {prevailing_, speller.of(prevailing_)};
      room += quote.names.instrument.size() + quote.names.conditions.size();
    }
    const NameSpeller::Names names = speller.of(trade);
    room += names.instrument.size() + names.conditions.size();
    TextCells<is_json> cells{text.room(room).data(), trade_prefixes_.data(), &times, style,
                             separator_of(style)};
    if constexpr (are_trades_alone) {
      give_trade_cells(trade, names, cells);
    } else {
      give_cells(trade, names, kinds_.prevailing ? &quote : nullptr, cells);
    }
    // The ending takes the place of the last separator.
    text.keep(put_text(cells.out - (is_json ? 0 : 1), ending(names.input)));
  }
  return count;
}

std::size_t TableSyntax::put(Trades trades, TextBuffer& text, std::size_t full_size) {
  const bool is_json = style_.format == TableFormat::jsonl;
  if (kinds_.are_trades_alone()) {
    return is_json ? put_trades<true, true>(trades, text, full_size)
                   : put_trades<false, true>(trades, text, full_size);
  }
  return is_json ? put_trades<true, false>(trades, text, full_size)
                 : put_trades<false, false>(trades, text, full_size);
}

std::size_t TableSyntax::put(Rows rows, TextBuffer& text, std::size_t full_size) {
  const bool is_as_read = columns_.front().type == Column::Type::as_typed && !style_.spreadsheet;
  if (is_as_read && style_.format == TableFormat::csv) {
    return copy_rows(rows, text, full_size);
  }
  if (is_as_read && style_.format == TableFormat::tsv && own_columns_ == columns_.size()) {
    // Without quotes or tabs, every comma is a separator, and all can be changed in one pass.
    const std::size_t before = text.text().size();
    const std::size_t count = copy_rows(rows, text, full_size);
    const std::span<char> lines = text.after(before);
    const std::string_view view(lines.data(), lines.size());
    if (view.find('"') == std::string_view::npos && view.find('\t') == std::string_view::npos) {
      std::ranges::transform(lines, lines.begin(),
                             [](char one) { return one == ',' ? '\t' : one; });
      return count;
    }
    text.keep(lines.data());
  }
  std::size_t count = 0;
  for (; count < rows.size() && text.text().size() < full_size; ++count) {
    put_cells(rows[count].value, text);
  }
  return count;
}

std::size_t TableSyntax::copy_rows(Rows rows, TextBuffer& text, std::size_t full_size) const {
  for (const Item<Row>& item : rows.first(std::min(rows.size(), prefetch_distance))) {
    prefetch_text(item.value);
  }
  // These are locals because a store through a char* would make the compiler reload members.
  const std::size_t beyond_text = room_beyond_values_;
  const bool names_sources = own_columns_ < columns_.size();
  const std::span<char> room = text.room(rows.front().value.size + beyond_text);
  char* out = room.data();
  const char* const end = out + room.size();
  const char* const full_at = out + std::min(room.size(), full_size - text.text().size());
  std::size_t count = 0;
  for (; count < rows.size() && out < full_at; ++count) {
    const Row row = rows[count].value;
    if (static_cast<std::size_t>(end - out) < row.size + beyond_text) [[unlikely]] {
      break;
    }
    if (count + prefetch_distance < rows.size()) {
      prefetch_text(rows[count + prefetch_distance].value);
    }
    out = put_text(out, row.text());
    if (names_sources) {
      out = put_text(out, ending(row.input));
    } else {
      out = row.size == 0 ? put_text(out, lone_empty_cell) : out;
      *out++ = '\n';
    }
  }
  text.keep(out);
  return count;
}

void TableSyntax::put_cells(const Row& row, TextBuffer& text) {
  char* const line = text.room(room_beyond_values_ + spelling_room(row.size)).data();
  char* out = line;
  std::string_view rest = row.text();
  for (std::size_t column = 0; column < own_columns_; ++column) {
    const Column::Type type = columns_[column].type;
    const std::string_view value = take_cell(rest, type, unquoted_);
    out = put_text(out, prefixes_[column]);
    out = type == Column::Type::time ? put_time(out, row.key, style_)
                                     : put_cell(out, value, type, style_);
  }
  if (out == line && columns_.size() == 1) {
    out = put_text(out, lone_empty_cell);
  }
  text.keep(put_text(out, ending(row.input)));
}

}  // namespace tapeline::feeds
