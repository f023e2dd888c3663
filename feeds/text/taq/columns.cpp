#include "feeds/text/taq/columns.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/taq/taq_reader.hpp"

namespace tapeline::feeds {
namespace {

/// R writes `Trade Price` as `Trade.Price`, databases as `trade_price`, and a web page may leave a
/// no-break space in it.
std::string squeezed(std::string_view name) {
  std::string letters = folded(name);
  std::erase_if(letters, [](char letter) {
    return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9');
  });
  return letters;
}

std::vector<std::size_t> columns_called(const Header& header, std::string_view name) {
  const std::string wanted = squeezed(name);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < header.names.size() && !wanted.empty(); ++column) {
    if (squeezed(header.names[column]) == wanted) {
      columns.push_back(column);
    }
  }
  return columns;
}

bool has(const Header& header, std::string_view name) {
  return !columns_called(header, name).empty();
}

taq::Column find(const Header& header, std::string_view daily, std::string_view wrds) {
  const std::string_view name = has(header, wrds) ? wrds : daily;
  const std::vector<std::size_t> columns = columns_called(header, name);
  if (columns.size() > 1) {
    throw line_error(header.input, header.line,
                     fmt::format("more than one column could be TAQ's {}: {}. Rename all but one.",
                                 excerpt(name), header.listed(columns)));
  }
  return columns.empty() ? std::nullopt : std::optional(columns.front());
}

/// For a field whose column the user can name, with `option`.
struct Choice {
  std::string_view option;
  std::string_view daily;
  std::string_view wrds;

  [[nodiscard]] taq::Column in(const Header& header,
                               const std::optional<std::string>& named) const {
    return named ? header.find(*named, fmt::format("{}=", option)) : find(header, daily, wrds);
  }

  [[nodiscard]] std::size_t required_in(const Header& header,
                                        const std::optional<std::string>& named) const {
    if (const taq::Column column = in(header, named)) {
      return *column;
    }
    throw missing_from(header);
  }

  [[nodiscard]] ContentError missing_from(const Header& header) const {
    return line_error(
        header.input, header.line,
        fmt::format("TAQ's {0} is in a column called '{1}' or '{2}', and there is none "
                    "among {3}. Add ,{0}=COLUMN to the input, or ,feed=table if it is "
                    "not TAQ's trade file.",
                    option, daily, wrds, header.listed()));
  }
};

constexpr Choice date_choice{"date", "Date", "DATE"};
constexpr Choice time_choice{"time", "Time", "TIME_M"};
constexpr Choice symbol_choice{"symbol", "Symbol", "SYM_ROOT"};
constexpr Choice price_choice{"price", "Trade Price", "PRICE"};
constexpr Choice size_choice{"size", "Trade Volume", "SIZE"};

bool is_daily(const Header& header) {
  const auto is_there = [&](std::string_view name) { return has(header, name); };
  // Any vendor may have a time, a symbol and a trade price. These names are NYSE's own.
  const bool has_own_name =
      is_there("Trade Correction Indicator") || is_there("Trade Stop Stock Indicator") ||
      is_there("Trade Through Exempt Indicator") || is_there("Source of Trade") ||
      (is_there("Sale Condition") && is_there("Trade Volume") && is_there("Participant Timestamp"));
  return has_own_name && (is_there("Time") || is_there("Participant Timestamp")) &&
         is_there("Symbol") && is_there("Trade Price");
}

bool is_wrds(const Header& header) {
  return (has(header, "TIME_M") || has(header, "PART_TIME")) && has(header, "SYM_ROOT") &&
         has(header, "PRICE");
}

}  // namespace

bool is_taq(const TableHead& head) { return is_daily(head.header) || is_wrds(head.header); }

taq::Columns taq::find_columns(const TextTable& table) {
  const Header& header = table.head().header;
  const TableOptions& named = table.options();
  const ClockColumns participant{find(header, "Participant Timestamp", "PART_TIME"),
                                 find(header, {}, "PART_TIME_NANO")};
  const Column time = time_choice.in(header, named.time);
  if (!time && !participant.time) {
    throw time_choice.missing_from(header);
  }
  // The nanoseconds of one column must not be added to another that the user has named.
  const bool is_usual = time == time_choice.in(header, std::nullopt);
  return {
      .is_daily = has(header, price_choice.daily),
      .date = date_choice.in(header, named.date),
      .consolidator = {time, is_usual ? find(header, {}, "TIME_M_NANO") : std::nullopt},
      .participant = participant,
      .exchange = find(header, "Exchange", "EX"),
      .facility = find(header, "Trade Reporting Facility", "TR_RF"),
      .symbol = symbol_choice.required_in(header, named.symbol),
      .suffix = find(header, {}, "SYM_SUFFIX"),
      .source = find(header, "Source of Trade", "TR_SOURCE"),
      .conditions = find(header, "Sale Condition", "TR_SCOND"),
      .size = size_choice.in(header, named.size),
      .price = price_choice.required_in(header, named.price),
      .correction = find(header, "Trade Correction Indicator", "TR_CORR"),
      .seq = find(header, "Sequence Number", "TR_SEQNUM"),
      .trade_id = find(header, "Trade Id", "TR_ID"),
  };
}

}  // namespace tapeline::feeds
