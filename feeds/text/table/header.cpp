#include "feeds/text/table/header.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/table/csv_record.hpp"

namespace tapeline::feeds {

bool Header::has(std::string_view name) const {
  return std::ranges::count(names, folded(name), folded) > 0;
}

std::size_t Header::find(std::string_view name, std::string_view flag) const {
  const auto count = std::ranges::count(names, folded(name), folded);
  if (count == 1) {
    return static_cast<std::size_t>(std::ranges::find(names, folded(name), folded) - names.begin());
  }
  // Alpaca, for one, has S for the symbol and s for the size.
  if (std::ranges::count(names, name) == 1) {
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  }
  throw line_error(
      input, line,
      count > 1 ? fmt::format("{} columns are called {}. Rename all but one.", count, excerpt(name))
                : fmt::format("there is no column {}. Give {} one of {}.", excerpt(name), flag,
                              listed()));
}

std::vector<std::size_t> Header::places_of(const Header& first) const {
  // Names that differ only in case are told apart by it, and equal names pair up in order.
  const auto key_of = [&](const std::string& name) {
    const bool shared =
        std::ranges::count(names, name) == 1 && std::ranges::count(first.names, name) == 1;
    return shared ? " " + name : folded(name);
  };
  std::vector<std::size_t> places;
  if (names == first.names) {
    places.resize(names.size());
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  std::multimap<std::string, std::size_t> unmatched;
  for (std::size_t column = 0; column < names.size(); ++column) {
    unmatched.emplace(key_of(names[column]), column);
  }
  const auto mismatch = [&](std::string_view name, std::string_view how) {
    return line_error(input, line,
                      fmt::format("the column {} {} {}. Give every input the same columns, in any "
                                  "order or letter case, or pass <<as=trades>>.",
                                  excerpt(name), how, first.input),
                      first.input);
  };
  for (const std::string& name : first.names) {
    const std::string key = key_of(name);
    const auto match = unmatched.lower_bound(key);
    if (match == unmatched.end() || match->first != key) {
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

std::string Header::listed(std::vector<std::size_t> columns) const {
  constexpr std::size_t most = 20;
  if (columns.empty()) {
    columns.resize(names.size());
    std::iota(columns.begin(), columns.end(), 0);
  }
  std::string list;
  for (std::size_t at = 0; at < std::min(columns.size(), most); ++at) {
    list += (at == 0 ? "" : ", ") + excerpt(names[columns[at]]);
  }
  return columns.size() > most ? list + ", ..." : list;
}

}  // namespace tapeline::feeds
