#include "feeds/text/rows/row_key.hpp"

#include <fmt/core.h>

#include "feeds/text/columns/value_shapes.hpp"

namespace tapeline::feeds {
namespace {

/// The first 8 bytes, as an integer that has their order.
std::int64_t prefix_of(std::string_view bytes) noexcept {
  std::uint64_t word = 0;
  for (std::size_t at = 0; at < sizeof(word); ++at) {
    word = (word << 8U) | (at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0U);
  }
  return static_cast<std::int64_t>(word ^ (std::uint64_t{1} << 63U));
}

}  // namespace

Fault RowKey::parse(std::string_view text, KeyType type, DecimalMark mark) {
  if (type == KeyType::integer) {
    const Parsed number = parse_scaled(text, 0, mark);
    word = number.value;
    return number.fault;
  }
  bytes.clear();
  Fault fault = Fault::none;
  if (type == KeyType::decimal) {
    fault = append_sortable(bytes, text, mark);
  } else {
    bytes = trimmed(text);
  }
  word = prefix_of(bytes);
  return fault;
}

KeyColumn::KeyColumn(TextTable& table, const KeyPlan& plan)
    : table_(&table), plan_(&plan), column_(plan.column_in(table)) {
  if (plan.type == KeyType::time) {
    plan.require_comparable(table, times_.emplace(plan.times_in(table)));
    times_->check_zone();
  } else if (table.options().clock_offset != 0) {
    throw line_error(table.name(), table.head().header.line,
                     fmt::format("clock_offset= needs times, and the keys in {} are not evidently "
                                 "so. Add ,unit=s|ms|us|ns to every input.",
                                 excerpt(table.head().header.names[column_])));
  }
}

bool KeyColumn::read(RowKey& key) {
  if (times_) {
    return times_->read(key.word);
  }
  const std::string_view text = table_->value(column_);
  const Fault fault = key.parse(text, plan_->type, table_->head().marks[column_]);
  if (fault != Fault::none) [[unlikely]] {
    refuse(fault, trimmed(text));
  }
  return fault == Fault::none;
}

void KeyColumn::refuse(Fault fault, std::string_view text) {
  if (plan_->type == KeyType::integer && !plan_->forced &&
      (fault == Fault::too_precise || fault == Fault::overflow)) {
    throw KeyIsNoInteger(
        line_error(table_->name(), table_->cursor().line(),
                   fmt::format("in the column {}, {} is no 64-bit integer, as the first keys were. "
                               "Pass <<key-type=decimal>>.",
                               excerpt(table_->head().header.names[column_]), excerpt(text))));
  }
  if (fault == Fault::malformed && !is_number(text) && looks_like_a_value(text)) {
    table_->refuse_value(column_, fmt::format("{} is a time, but the first keys are numbers. Use "
                                              "one kind of key throughout.",
                                              excerpt(text)));
  } else {
    table_->refuse_value(column_, explain_number(fault, text, 0));
  }
}

}  // namespace tapeline::feeds
