#include "feeds/text/trades/record_times.hpp"

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/time_names.hpp"
#include "feeds/text/columns/time_place.hpp"
#include "feeds/text/columns/vocabulary.hpp"

namespace tapeline::feeds {
namespace {

void require_instants(TextTable& table, const TimeColumn& times) {
  const std::string column = excerpt(table.head().header.names[times.column()]);
  if (times.reader().kind() == TimeKind::time_of_day) {
    throw line_error(table.name(), table.head().first_row_line,
                     fmt::format("the column {} holds times of day, and a trade needs a date. Add "
                                 ",date=2026-03-09 or ,date=COLUMN to the input.",
                                 column));
  }
  if (times.assumes_zone() && hints_at_a_zone(table.head().header.names[times.column()])) {
    throw line_error(table.name(), table.head().header.line,
                     fmt::format("{} seems to name a zone, but not surely which. Add it to the "
                                 "input, as in ,tz=America/Chicago.",
                                 column));
  }
  if (times.reader().kind() == TimeKind::count) {
    table.note(
        fmt::format("the numbers in {} have no evident unit, and are read as nanoseconds "
                    "since 1970. For others, add ,unit=s|ms|us or ,date=DATE to the input.",
                    column));
  }
}

}  // namespace

TimeColumn event_times(TextTable& table) {
  return {table, find_time(table, "Add ,time=COLUMN to the input."), TimeColumn::Zero::gives_way};
}

RecordTimes::RecordTimes(TextTable& table, bool needs_ts_recv, bool is_own)
    : table_(&table), event_(event_times(table)), needs_ts_recv_(needs_ts_recv) {
  const TableHead& head = table.head();
  require_instants(table, event_);
  event_.check_zone();
  // With unit=, the times may count from the start of an experiment.
  zero_is_no_time_ =
      !is_own && event_.reader().kind() == TimeKind::epoch && !table.options().times.unit;
  const std::optional<std::size_t> received = only_column_for(head, Role::received);
  if (received && (received != event_.column() || needs_ts_recv)) {
    require_instants(table, received_.emplace(table, *received));
    if (needs_ts_recv) {
      received_->check_zone();
    } else if (received_->assumes_zone()) {
      table.note("its receive times name no zone, and are read as UTC. For another, add ,tz=ZONE.");
    }
  } else if (needs_ts_recv) {
    throw line_error(table.name(), head.header.line,
                     fmt::format("no column holds the receive time: {}. Call one ts_recv.",
                                 head.header.listed()));
  }
}

}  // namespace tapeline::feeds
