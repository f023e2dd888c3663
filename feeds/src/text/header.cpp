#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/csv_record.hpp>
#include <tapeline/feeds/detail/text/header.hpp>
#include <tapeline/feeds/detail/text/key_parser.hpp>

#include "text/other_formats.hpp"

namespace tapeline::feeds {
namespace {

std::string folded(std::string_view name) {
  std::string lower(trimmed(name));
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return lower;
}

enum class TimeLikeness : std::uint8_t { none, date, compound, plain, event };

TimeLikeness time_likeness(const std::string& name) {
  constexpr std::array plain{"time", "timestamp", "ts", "datetime", "date_time", "epoch", "t"};
  if (name == "ts_event") {
    return TimeLikeness::event;
  }
  if (std::ranges::find(plain, name) != plain.end()) {
    return TimeLikeness::plain;
  }
  const auto is_unit = [&](const char* unit) { return name.ends_with(unit); };
  if (name.ends_with("time") || name.find("timestamp") != std::string::npos ||
      name.starts_with("ts_") || name.ends_with("_ts") ||
      (name.starts_with("time_") &&
       std::ranges::any_of(std::array{"_s", "_ms", "_us", "_ns", "_utc"}, is_unit))) {
    return TimeLikeness::compound;
  }
  return name == "date" ? TimeLikeness::date : TimeLikeness::none;
}

bool is_a_key(std::string_view text) {
  return parse_integer(text).fault == KeyFault::none ||
         IsoTimeParser().parse(text).fault == KeyFault::none;
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 20;
  std::string list;
  for (std::size_t column = 0; column < std::min(names.size(), most); ++column) {
    list += (column == 0 ? "" : ", ") + excerpt(names[column]);
  }
  return names.size() > most ? list + ", ..." : list;
}

/// A missing header makes every name wrong, so it is the better explanation.
void require_names(const Header& header) {
  if (std::ranges::any_of(header.names, is_a_key)) {
    throw line_error(header.input, header.line,
                     "this looks like a row of data, and a file with no header cannot be read "
                     "yet. Add a line of column names.");
  }
}

/// A name that is two names and a separator is a better explanation than a column that is missing.
void require_commas(const Header& header, std::string_view name) {
  refuse_shared_separator(header.input, header.line, trimmed(name), trimmed(name));
}

}  // namespace

void Header::refuse_other_separator(std::string_view row) const {
  std::string all;
  for (const std::string& name : names) {
    all += name;
  }
  refuse_shared_separator(input, line, all, row);
}

bool Header::has(std::string_view name) const {
  return std::ranges::count(names, folded(name), folded) > 0;
}

std::size_t Header::find(std::string_view name, std::string_view flag) const {
  const auto count = std::ranges::count(names, folded(name), folded);
  if (count == 1) {
    return static_cast<std::size_t>(std::ranges::find(names, folded(name), folded) - names.begin());
  }
  if (count > 1) {
    throw line_error(
        input, line,
        fmt::format("{} columns are called {}. Rename all but one.", count, excerpt(name)));
  }
  require_names(*this);
  for (const std::string& other : names) {
    if (folded(other).find(folded(name)) != std::string::npos) {
      require_commas(*this, other);
    }
  }
  throw line_error(
      input, line,
      fmt::format("there is no column {}. Give {} one of {}.", excerpt(name), flag, listed(names)));
}

std::size_t Header::evident_time() const {
  TimeLikeness best = TimeLikeness::none;
  std::vector<std::string> candidates;
  for (const std::string& name : names) {
    const TimeLikeness likeness = time_likeness(folded(name));
    if (likeness > best) {
      best = likeness;
      candidates.clear();
    }
    if (likeness == best) {
      candidates.push_back(name);
    }
  }
  if (best == TimeLikeness::none) {
    require_names(*this);
  }
  if (candidates.size() == 1) {
    return find(candidates.front(), "--key");
  }
  for (const std::string& name : candidates) {
    require_commas(*this, name);
  }
  throw line_error(
      input, line,
      fmt::format("{} column could be the time: {}. Name it with --key COLUMN.",
                  best == TimeLikeness::none ? "it is not clear which" : "more than one",
                  listed(candidates)));
}

std::vector<std::size_t> Header::places_of(const Header& first) const {
  // Columns that share a name pair up in order.
  std::multimap<std::string, std::size_t> unmatched;
  for (std::size_t column = 0; column < names.size(); ++column) {
    unmatched.emplace(folded(names[column]), column);
  }
  const auto mismatch = [&](std::string_view name, std::string_view how) {
    require_names(*this);
    for (const std::string& own : names) {
      if (!first.has(own)) {
        require_commas(*this, own);
      }
    }
    return line_error(input, line,
                      fmt::format("the column {} {} {}. Give every input the same columns, in any "
                                  "order or letter case.",
                                  excerpt(name), how, first.input),
                      first.input);
  };
  std::vector<std::size_t> places;
  for (const std::string& name : first.names) {
    const auto match = unmatched.lower_bound(folded(name));
    if (match == unmatched.end() || match->first != folded(name)) {
      throw mismatch(name, "is missing here, but is in");
    }
    places.push_back(match->second);
    unmatched.erase(match);
  }
  if (!unmatched.empty()) {
    throw mismatch(names[unmatched.begin()->second], "is here, but is not in");
  }
  return places;
}

}  // namespace tapeline::feeds
