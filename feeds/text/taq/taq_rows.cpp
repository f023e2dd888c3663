#include "feeds/text/taq/taq_rows.hpp"

#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/trades/trade_details.hpp"

namespace tapeline::feeds::taq {

TaqRows::TaqRows(TaqSetup setup)
    : TradeRows(*setup.table, setup.input->number, *setup.schema, FeedKind::consolidated),
      input_(setup.input),
      reopen_(std::move(setup.reopen)) {}

void TaqRows::use(const Columns& found) {
  columns_ = found;
  if (schema().needs_ts_recv && !columns_.consolidator.time) {
    throw line_error(
        table().name(), table().head().header.line,
        "the consolidator's time, 'Time' or 'TIME_M', is the receive time that <<key=ts_recv>> "
        "and <<max-ahead>> need. Export that column, or leave them out.");
  }
  trailers_.emplace(table(), *input_, columns_);
  table().pass_footers(
      [this](std::span<const std::string_view> fields) { return trailers_->take(fields); });
  std::optional<std::chrono::sys_days> date;
  if (!columns_.date) {
    date = date_of_file();
    trailers_->expect(*date);
  }
  times_.emplace(table(), *input_, columns_, date);
  names_.emplace(table(), *input_, columns_);
  if (!columns_.suffix && table().head().header.has("sym_root")) {
    input_->findings.note(
        "it has no SYM_SUFFIX, so BRK.A and BRK.B are both BRK. Export that column too.");
  }
  if (columns_.date && input_->options.date) {
    input_->findings.note("date= is not used, since the rows have dates of their own.");
  }
}

std::chrono::sys_days TaqRows::date_of_file() const {
  std::optional<std::chrono::sys_days> date =
      input_->options.date ? input_->options.date : date_in_name(input_->name);
  if (!date && reopen_) {
    date = trailers_.value().date_ending(*reopen_());
  }
  if (!date) {
    throw line_error(table().name(), table().head().header.line,
                     fmt::format("its rows have no date, nor has its name, and {}. Add "
                                 ",date=2026-03-09 to the input.",
                                 reopen_ ? "it has no trailer that gives one"
                                         : "the trailer of a pipe comes too late"));
  }
  return *date;
}

bool TaqRows::read_seq(Trade& record) {
  const std::string_view text = table().text_of(columns_.seq);
  const std::optional<std::uint64_t> seq = parse_count(text);
  record.seq = seq.value_or(0);
  record.set_known(TradeField::seq, seq.has_value());
  return seq || text.empty() || refuse(columns_.seq.value(), "a whole number in digits");
}

bool TaqRows::refuse(std::size_t column, std::string_view expected) {
  table().refuse_value(column, fmt::format("{} is not {}. Use the original file, or correct it.",
                                           excerpt(table().text_of(column)), expected));
  return false;
}

}  // namespace tapeline::feeds::taq
