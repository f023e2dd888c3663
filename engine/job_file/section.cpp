#include "engine/job_file/section.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::engine {
namespace {

using Kind = Section::Value::Kind;

std::size_t edits_between(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == b[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({row[at] + 1, row[at - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view wrong, const std::vector<std::string_view>& known) {
  const auto distance = [lower = feeds::folded(wrong)](std::string_view name) {
    return edits_between(lower, feeds::folded(name));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  const bool is_near = nearest != known.end() && distance(*nearest) <= 1 + (wrong.size() / 4);
  return is_near ? fmt::format(" Did you mean '{}'?", *nearest) : "";
}

Section::Section(const Value& table, std::string file, std::string what)
    : table_(&table), written_{std::move(file), std::move(what), table.line} {
  if (table.kind != Kind::table) {
    throw written_.error({}, "this must be a table of keys and values, under one [heading].");
  }
  for (const Value& value : table.items) {
    written_.key_lines[value.key] = value.line;
  }
}

void Section::allow(const std::vector<std::string_view>& keys) const {
  for (const Value& value : table_->items) {
    if (std::ranges::count(keys, value.key) == 0) {
      const Written place{written_.file, written_.what, value.line};
      throw place.error(
          {}, fmt::format("unknown key {}.{} The keys here are {}.", feeds::excerpt(value.key),
                          suggestion(value.key, keys), fmt::join(keys, ", ")));
    }
  }
}

void Section::require(std::string_view key, std::string_view example) const {
  if (values(key).empty()) {
    throw written_.error(key, fmt::format("it is required. Add it, as in {} = {}.", key, example));
  }
}

const Section::Value* Section::find(std::string_view key) const noexcept {
  const auto found = std::ranges::find(table_->items, key, &Value::key);
  return found == table_->items.end() ? nullptr : &*found;
}

std::optional<std::string> Section::text(std::string_view key) const {
  const Value* const value = find(key);
  if (value != nullptr && value->kind != Kind::text) {
    throw written_.error(key, "this must be a text in quotes.");
  }
  return value != nullptr ? std::optional(value->text) : std::nullopt;
}

std::optional<std::string> Section::text_or_integer(std::string_view key) const {
  const Value* const value = find(key);
  if (value != nullptr && value->kind != Kind::text && value->kind != Kind::integer) {
    throw written_.error(key, "this must be a whole number, or a text in quotes.");
  }
  return value != nullptr ? std::optional(value->text) : std::nullopt;
}

std::vector<const Section::Value*> Section::values(std::string_view key) const {
  const Value* const value = find(key);
  if (value == nullptr || value->kind != Kind::list) {
    return std::vector<const Value*>(value != nullptr ? 1 : 0, value);
  }
  std::vector<const Value*> all(value->items.size());
  std::ranges::transform(value->items, all.begin(), [](const Value& item) { return &item; });
  return all;
}

std::vector<std::string> Section::texts(std::string_view key) const {
  std::vector<std::string> all;
  for (const Value* const value : values(key)) {
    if (value->kind != Kind::text || value->text.empty()) {
      throw written_.error(key, R"(this must be a list of texts, none empty, as in ["a", "b"].)");
    }
    all.push_back(value->text);
  }
  return all;
}

bool Section::is_true(std::string_view key) const {
  const Value* const value = find(key);
  if (value != nullptr && value->kind != Kind::boolean) {
    throw written_.error(key, "this must be true or false, with no quotes.");
  }
  return value != nullptr && value->text == "true";
}

std::optional<Section> Section::section(std::string_view key, std::string what) const {
  const Value* const value = find(key);
  return value != nullptr ? std::optional(Section(*value, written_.file, std::move(what)))
                          : std::nullopt;
}

std::vector<std::pair<std::string, Section>> Section::named_sections(std::string_view key) const {
  const Value* const outer = find(key);
  if (outer == nullptr) {
    return {};
  }
  const auto is_table = [](const Value& value) { return value.kind == Kind::table; };
  if (!is_table(*outer) || !std::ranges::all_of(outer->items, is_table)) {
    throw written_.error(key, fmt::format("give each its own heading, as in [{}.NAME].", key));
  }
  std::vector<std::pair<std::string, Section>> all;
  all.reserve(outer->items.size());
  for (const Value& value : outer->items) {
    require_name(Written{written_.file, std::string(key), value.line}.at(), value.key);
    all.emplace_back(value.key,
                     Section(value, written_.file, fmt::format("{} '{}'", key, value.key)));
  }
  return all;
}

}  // namespace tapeline::engine
