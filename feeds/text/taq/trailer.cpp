#include "feeds/text/taq/trailer.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/values/time_reader.hpp"
#include "feeds/text/trades/trade_details.hpp"

namespace tapeline::feeds::taq {
namespace {

constexpr std::size_t no_field = std::numeric_limits<std::size_t>::max();

std::string show_date(std::chrono::sys_days day) {
  const std::chrono::year_month_day date(day);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string tail_of(ByteStream& text) {
  constexpr std::size_t kept = 4096;
  std::vector<char> buffer(BlockPool::default_block_size);
  std::string tail;
  for (Read got = text.read(buffer); got.flow == Flow::data; got = text.read(buffer)) {
    tail += std::string_view(buffer.data(), got.size).substr(got.size - std::min(got.size, kept));
    tail.erase(0, tail.size() - std::min(tail.size(), kept));
  }
  return tail;
}

}  // namespace

Trailers::Trailers(const TextTable& table, FeedInput& input, const Columns& columns)
    : table_(&table), input_(&input), is_due_(columns.is_daily) {
  const auto field_of = [&](Column column) {
    return column ? table.head().fields[*column] : no_field;
  };
  moved_ = {field_of(columns.consolidator.time), field_of(columns.exchange),
            field_of(columns.symbol)};
}

// END is also a symbol, but its rows have more than a date and a count.
std::optional<Trailers::Trailer> Trailers::parse(std::span<const std::string_view> fields) const {
  const auto at = [&](std::size_t field) {
    return field < fields.size() ? fields[field] : std::string_view();
  };
  const bool is_first = at(0) == "END";
  if (!is_first && at(moved_[0]) != "END") [[likely]] {
    return std::nullopt;
  }
  const bool has_moved = at(moved_[0]) == "END" && (!is_first || at(1).empty());
  const std::string_view date = trimmed(at(has_moved ? moved_[1] : 1));
  const std::string_view rows = trimmed(at(has_moved ? moved_[2] : 2));
  const Trailer trailer{parse_date(date), parse_count(rows)};
  const auto filled =
      std::ranges::count_if(fields, [](std::string_view field) { return !trimmed(field).empty(); });
  return filled == 1 + (trailer.date ? 1 : 0) + (trailer.rows ? 1 : 0) ? std::optional(trailer)
                                                                       : std::nullopt;
}

std::optional<std::chrono::sys_days> Trailers::date_ending(ByteStream& text) const {
  const std::string tail = tail_of(text);
  std::optional<Trailer> last;
  CsvRecord record;
  for (std::string_view rest = tail; !rest.empty();) {
    const std::string_view line = rest.substr(0, first_line_stride(rest, true));
    if (record.parse(line, table_->cursor().dialect(), true) == CsvRecord::Outcome::complete &&
        !record.blank()) {
      last = parse(record.fields());
    }
    rest.remove_prefix(line.size());
  }
  return last ? last->date : std::nullopt;
}

bool Trailers::take(std::span<const std::string_view> fields) {
  const std::optional<Trailer> trailer = parse(fields);
  if (!trailer) [[likely]] {
    return false;
  }
  const std::uint64_t line = table_->cursor().line();
  if (date_ && trailer->date && trailer->date != date_) {
    throw line_error(
        table_->name(), line,
        fmt::format("the trailer's date is {0}, but the rows above it were read as of {1}. Add "
                    ",date={0} to the input, and give each day as a file of its own.",
                    show_date(*trailer->date), show_date(*date_)));
  }
  const std::uint64_t rows = rows_since_last();
  const std::uint64_t counted = trailer->rows.value_or(rows);
  if (rows > counted) {
    throw line_error(table_->name(), line,
                     fmt::format("the trailer counts {} rows, but {} are above it, so some are "
                                 "repeated or of another file. Copy the file again, or if they are "
                                 "meant to be there, remove the trailer.",
                                 counted, rows));
  }
  if (rows < counted) {
    input_->findings.loss(
        at_line(line),
        fmt::format("the trailer counts {} rows, but the file has only {}. Copy it again, or if it "
                    "is an excerpt, remove the trailer or pass <<allow-loss>>.",
                    counted, rows));
  }
  rows_before_ = table_->tally().all();
  return true;
}

void Trailers::end() {
  if (rows_before_ && rows_since_last() == 0) {
    return;
  }
  if (rows_before_ && date_) {
    throw line_error(
        table_->name(), table_->cursor().line(),
        "rows follow the trailer, with none of their own to confirm their date. Give "
        "each day as a file of its own, or if all are of one day, remove the trailer.");
  }
  if (is_due_) {
    input_->findings.note(
        "it does not end in Daily TAQ's trailer (END), so it is an excerpt or was cut off. If it "
        "should be a whole day, copy it again.");
  }
}

}  // namespace tapeline::feeds::taq
