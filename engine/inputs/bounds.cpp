#include "engine/inputs/bounds.hpp"

#include <array>

#include <fmt/core.h>

#include <tapeline/feeds/errors.hpp>

#include "feeds/io/input/symbols.hpp"

namespace tapeline::engine {
namespace {

using feeds::TimeKind;
using feeds::TimeReader;

std::int64_t read_bound(std::string_view flag, std::string_view text, const feeds::Zone& zone,
                        const TimeModel& model, std::vector<Diagnostic>& notes) {
  const std::array sample{text};
  feeds::TimeHints hints{.zone = zone, .mark = feeds::DecimalMark::point};
  const TimeKind kind = TimeReader({.times = sample}, hints).kind();
  const TimeKind keys = model.kind;
  const auto refuse = [&](std::string_view why) {
    return UsageError(fmt::format("{}: {}", flag, why));
  };
  if (keys == TimeKind::time_of_day && kind != TimeKind::time_of_day) {
    throw refuse("the inputs have times of day and no dates. Give a time such as 09:30.");
  }
  if (kind == TimeKind::count) {
    // Beside the epoch times of today, 140000 is more likely meant as 14:00 than as a day in 1970.
    constexpr std::int64_t year_1980 = 315'532'800'000'000'000;
    const bool small_keys =
        keys == TimeKind::count ||
        (keys == TimeKind::epoch && (text == "0" || model.first().value_or(0) < year_1980));
    if (!small_keys) {
      throw refuse(fmt::format("'{}' is not a time such as 09:30 or 2026-03-09T09:30:00.", text));
    }
    hints.unit = model.unit;
  } else if (kind == TimeKind::time_of_day && keys != TimeKind::time_of_day) {
    const std::optional<std::int64_t> first = model.first();
    if (!first) {
      throw refuse(fmt::format(
          "the first input cannot give '{}' a date. Write it in the form 2026-03-09T09:30:00.",
          text));
    }
    hints.date = zone.date_at(*first);
  }
  TimeReader reader({.times = sample}, hints);
  const feeds::Parsed time = reader.read(text);
  if (!time.ok()) {
    const bool unclear =
        time.fault == feeds::Fault::empty || time.fault == feeds::Fault::ambiguous_date;
    throw refuse(unclear ? fmt::format("write '{}' in the form 2026-03-09T09:30:00.", text)
                         : reader.explain(time.fault, text));
  }
  const bool in_default_zone = kind == TimeKind::calendar &&
                               ((zone.name() == "UTC" && !model.names_no_zone) ||
                                (model.has_written_zone && zone.name() == model.zone.name())) &&
                               feeds::names_no_zone(text);
  if (hints.date || in_default_zone) {
    notes.emplace_back(fmt::format("{} {} was taken as {}: in {}{}. For another zone, pass <<tz>>.",
                                   flag, text, feeds::show_time(time.value), zone.name(),
                                   hints.date ? ", on the date of the first row" : ""));
  }
  return time.value;
}

}  // namespace

TimeModel TimeModel::of(const feeds::TimeColumn& column) {
  return {.zone = column.local_zone(),
          .first = [first = column.first().value_or(0)] { return std::optional(first); },
          .kind = column.reader().kind(),
          .unit = column.reader().unit(),
          .names_no_zone = column.names_no_zone(),
          .has_written_zone = column.local_zone().name() != column.zone().name()};
}

feeds::TimeLiteral time_literals(const JobSettings& job, const TimeModel& model,
                                 std::vector<Diagnostic>& notes) {
  return [zone = job.zone ? parse_zone("<<tz>>", *job.zone) : model.zone, model, &notes](
             std::string_view text) { return read_bound("the time", text, zone, model, notes); };
}

feeds::Selection<std::int64_t> select_by_time(const JobSettings& job, const TimeModel& model,
                                              std::vector<Diagnostic>& notes) {
  const feeds::Zone zone = job.zone ? parse_zone("<<tz>>", *job.zone) : model.zone;
  feeds::Selection<std::int64_t> selection;
  if (job.from) {
    selection.from = read_bound("<<from>>", *job.from, zone, model, notes);
  }
  if (job.to) {
    selection.to = read_bound("<<to>>", *job.to, zone, model, notes);
  }
  if (selection.from && selection.to && *selection.from > *selection.to) {
    throw UsageError(fmt::format("<<from>> {} is after <<to>> {}. Swap them.", *job.from, *job.to));
  }
  if (zone.name() != model.zone.name() && model.names_no_zone) {
    notes.emplace_back(
        fmt::format("<<tz>> applies to <<from>> and <<to>> alone, and the first input's times were "
                    "read in {}. If they are local too, add ,tz={} to each input.",
                    model.zone.name(), zone.name()));
  }
  return selection;
}

void select_symbols(const Plan& plan, feeds::Selection<std::int64_t>& selection) {
  for (const std::string& symbol : plan.job.symbols) {
    selection.symbols.insert(symbol);
    selection.symbols.insert(plan.has_feeds ? feeds::nasdaq_spelling(symbol) : symbol);
  }
  if (plan.has_feeds && plan.job.native_symbols) {
    selection.respell = feeds::nasdaq_spelling;
  }
}

}  // namespace tapeline::engine
