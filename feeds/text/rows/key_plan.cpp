#include "feeds/text/rows/key_plan.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/time_place.hpp"
#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/columns/vocabulary.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::int64_t second = 1'000'000'000;

/// What the sample of one input shows about its keys.
struct Evidence {
  enum class Kind : std::uint8_t { numbers, text, instants, times_of_day };

  const TextTable* table = nullptr;
  std::string column{};
  std::string first{};
  Kind kind = Kind::numbers;
  std::string description = "numbers of no evident unit";
  std::string zone{};
  bool whole = false;  ///< The values are integers, whatever they stand for.
  /// For instants that are bare numbers, which would sort alike as numbers.
  std::optional<std::int64_t> unit{};
  bool scattered = false;  ///< Many are far outside the years that suggested the unit.
};
using Kind = Evidence::Kind;

bool is_meant_as_time(const KeyPlan& plan, const TextTable& table, std::size_t column) {
  const std::string& name = table.head().header.names[column];
  const TableOptions& options = table.options();
  return !plan.chosen || plan.type == KeyType::time || named_as_time(name) || named_as_date(name) ||
         options.times.unit || options.times.clock_decimals ||
         (options.time && folded(*options.time) == folded(name));
}

void add_time_evidence(Evidence& evidence, const TextTable& table, const TimeColumn& times) {
  const TimeReader& reader = times.reader();
  if (reader.kind() == TimeKind::other || reader.kind() == TimeKind::count) {
    return;
  }
  evidence.kind = reader.kind() == TimeKind::time_of_day ? Kind::times_of_day : Kind::instants;
  evidence.description = reader.describe();
  evidence.zone = times.zone().name();
  if (reader.kind() == TimeKind::epoch) {
    evidence.unit = reader.unit();
    const std::vector<std::string>& values = table.head().sample[times.column()];
    const auto strays = std::ranges::count_if(values, [&](const std::string& value) {
      const Parsed number = parse_scaled(value, 0, DecimalMark::point);
      return number.ok() && (number.value != 0 || !times.has_spares()) &&
             (number.value < reader.plain_range().lowest ||
              number.value > reader.plain_range().highest);
    });
    const auto in_other_units = std::ranges::count_if(values, [&](const std::string& value) {
      const std::array<std::string_view, 1> one{value};
      const TimeReader alone({.times = one}, {});
      return alone.kind() == TimeKind::epoch && alone.unit() != reader.unit();
    });
    evidence.scattered = !table.options().times.unit && strays > in_other_units + 1;
  }
}

Evidence evidence_of(const KeyPlan& plan, TextTable& table) {
  const TableHead& head = table.head();
  const std::size_t column = plan.column_in(table);
  const std::vector<std::string>& values = head.sample[column];
  Evidence evidence{.table = &table, .column = head.header.names[column], .first = values.front()};
  evidence.whole = std::ranges::none_of(values, [&](const std::string& value) {
    const Fault fault = parse_scaled(value, 0, head.marks[column]).fault;
    return fault == Fault::too_precise || fault == Fault::overflow;
  });
  const bool numbers = mostly(values, is_number);
  if (!numbers) {
    evidence.kind = Kind::text;
    evidence.description = "text";
  }
  const bool meant_as_time = is_meant_as_time(plan, table, column);
  if (meant_as_time || (!numbers && mostly(values, looks_like_a_value))) {
    add_time_evidence(evidence, table, plan.times_in(table));
  }
  return evidence;
}

ContentError clash(const Evidence& here, const Evidence& other) {
  const bool has_numbers = here.kind == Kind::numbers || other.kind == Kind::numbers;
  std::string_view remedy = "Write it the same way in every input, or pass <<key-type=text>>.";
  if (here.kind != Kind::text && other.kind != Kind::text) {
    remedy = has_numbers ? "Add ,unit=s|ms|us|ns to the input with the numbers, and ,date=DATE if "
                           "they count from midnight."
                         : "Add ,date=DATE to the input that has no dates.";
  }
  return line_error(
      here.table->name(), here.table->head().first_row_line,
      fmt::format("the column {} holds {} here ({}), but {} in {} ({}). {}", excerpt(here.column),
                  here.description, excerpt(here.first), other.description, other.table->name(),
                  excerpt(other.first), remedy),
      other.table->name());
}

// And is not just an old or a distant date in the same unit.
bool could_count_from_midnight(const Evidence& numbers, std::int64_t unit) {
  const std::int64_t value = parse_scaled(numbers.first, 0, DecimalMark::point).value;
  const std::int64_t seconds = value / std::max<std::int64_t>(second / unit, 1);
  return value >= 0 && value < 240'000 * second &&
         (seconds < 100'000'000 || seconds >= 10'000'000'000);
}

/// The unit that all the instants share, if they are all bare numbers.
std::optional<std::int64_t> shared_unit(std::span<const Evidence> all) {
  std::optional<std::int64_t> unit;
  for (const Evidence& evidence : all) {
    if (evidence.kind == Kind::instants) {
      if (!evidence.unit || (unit && unit != evidence.unit)) {
        return std::nullopt;
      }
      unit = evidence.unit;
    }
  }
  return unit;
}

// Numbers beside epoch times of one unit are taken for the same thing, with a warning.
KeyType type_beside_instants(KeyPlan& plan, std::span<const Evidence> all, const Evidence& model) {
  plan.unit = shared_unit(all);
  bool as_numbers = plan.unit && std::ranges::any_of(all, &Evidence::scattered);
  const bool scattered = as_numbers;
  for (const Evidence& evidence : all) {
    if (evidence.kind == Kind::instants) {
      continue;
    }
    if (evidence.kind != Kind::numbers || !plan.unit ||
        (!scattered && could_count_from_midnight(evidence, *plan.unit))) {
      throw clash(evidence, model);
    }
    as_numbers = true;
    plan.doubt = fmt::format(
        "the keys look like {} in {} ({}), but not of that unit in {} ({}). They were compared as "
        "plain numbers; check that they count the same thing.",
        model.description, model.table->name(), excerpt(model.first), evidence.table->name(),
        excerpt(evidence.first));
  }
  return as_numbers ? KeyType::integer : KeyType::time;
}

// How far apart two zones are depends on the date.
void require_one_zone(std::span<const Evidence> all) {
  for (const Evidence& evidence : all) {
    if (evidence.kind == Kind::times_of_day && evidence.zone != all.front().zone) {
      throw line_error(evidence.table->name(), evidence.table->head().first_row_line,
                       fmt::format("its times are in {} and those of {} in {}, and they have no "
                                   "date. Add ,date=DATE to each input.",
                                   evidence.zone, all.front().table->name(), all.front().zone));
    }
  }
}

KeyType type_of(KeyPlan& plan, std::vector<Evidence> all) {
  // A default key is a time, so text in it is a bad row, which its own message explains best.
  if (!plan.chosen) {
    std::erase_if(all, [](const Evidence& evidence) { return evidence.kind == Kind::text; });
  }
  if (all.empty()) {
    return KeyType::time;
  }
  KeyType type = KeyType::integer;
  const auto instants = std::ranges::find(all, Kind::instants, &Evidence::kind);
  if (instants != all.end()) {
    type = type_beside_instants(plan, all, *instants);
  } else {
    const Kind kind = all.front().kind;
    const auto unlike =
        std::ranges::find_if(all, [&](const Evidence& other) { return other.kind != kind; });
    if (unlike != all.end()) {
      throw clash(*unlike, all.front());
    }
    plan.dated = kind != Kind::times_of_day;
    require_one_zone(all);
    if (kind != Kind::numbers) {
      return kind == Kind::text ? KeyType::text : KeyType::time;
    }
  }
  return type == KeyType::integer && !std::ranges::all_of(all, &Evidence::whole) ? KeyType::decimal
                                                                                 : type;
}

}  // namespace

std::size_t KeyPlan::column_in(const TextTable& table) const {
  const std::optional<std::string>& own = table.options().time;
  return own && !chosen ? table.head().header.find(*own, "time=")
                        : table.head().header.find(column, "<<key>>");
}

// A column that --key names is the key of every row, whatever it holds.
TimeColumn KeyPlan::times_in(TextTable& table) const {
  return {table, column_in(table),
          chosen ? TimeColumn::Zero::is_a_time : TimeColumn::Zero::gives_way};
}

void KeyPlan::require_comparable(const TextTable& table, const TimeColumn& times) const {
  const TimeKind kind = times.reader().kind();
  if (!table.head().has_rows() || kind == TimeKind::other ||
      (kind == TimeKind::count ? forced : dated == (kind != TimeKind::time_of_day))) {
    return;
  }
  throw line_error(
      table.name(), table.head().first_row_line,
      fmt::format("the column {} holds {} ({}), unlike the other inputs. Add ,unit=s|ms|us|ns or "
                  ",date=DATE to the input that lacks it.",
                  excerpt(table.head().header.names[times.column()]), times.reader().describe(),
                  excerpt(table.head().sample[times.column()].front())));
}

KeyPlan plan_keys(std::span<TextTable* const> tables, const std::optional<std::string>& column,
                  std::optional<KeyType> type) {
  KeyPlan plan{.type = type.value_or(KeyType::none),
               .column = column.value_or(""),
               .chosen = column.has_value(),
               .forced = type.has_value()};
  std::vector<TextTable*> with_rows(tables.begin(), tables.end());
  std::erase_if(with_rows, [](const TextTable* table) { return !table->head().has_rows(); });
  if (!column && !tables.empty()) {
    TextTable& model = with_rows.empty() ? *tables.front() : *with_rows.front();
    plan.column = model.head().header.names[find_time(model, "Name it with <<key=COLUMN>>.")];
  }
  if (type && type != KeyType::time) {
    return plan;
  }
  std::vector<Evidence> all;
  all.reserve(with_rows.size());
  for (TextTable* table : with_rows) {
    all.push_back(evidence_of(plan, *table));
  }
  if (type) {
    plan.dated = std::ranges::count(all, Kind::times_of_day, &Evidence::kind) == 0;
    plan.unit = shared_unit(all);
  } else {
    plan.type = type_of(plan, std::move(all));
  }
  return plan;
}

}  // namespace tapeline::feeds
