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

/// Those that trade files and quote files name alike.
taq::Columns shared_columns(const TextTable& table) {
  const Header& header = table.head().header;
  const TableOptions& named = table.options();
  const taq::ClockColumns participant{find(header, "Participant Timestamp", "PART_TIME"),
                                      find(header, {}, "PART_TIME_NANO")};
  const taq::Column time = time_choice.in(header, named.time);
  if (!time && !participant.time) {
    throw time_choice.missing_from(header);
  }
  // The nanoseconds of one column must not be added to another that the user has named.
  const bool is_usual = time == time_choice.in(header, std::nullopt);
  return {
      .date = date_choice.in(header, named.date),
      .consolidator = {time, is_usual ? find(header, {}, "TIME_M_NANO") : std::nullopt},
      .participant = participant,
      .exchange = find(header, "Exchange", "EX"),
      .symbol = symbol_choice.required_in(header, named.symbol),
      .suffix = find(header, {}, "SYM_SUFFIX"),
  };
}

}  // namespace

bool is_taq(const TableHead& head) { return is_daily(head.header) || is_wrds(head.header); }

bool is_taq_of_quotes(const TableHead& head) {
  const auto is_there = [&](std::string_view name) { return has(head.header, name); };
  return (is_there("Quote Condition") && is_there("Bid Price") && is_there("Offer Price")) ||
         (is_there("SYM_ROOT") && (is_there("BIDSIZ") || is_there("BEST_BID")));
}

taq::Columns taq::find_columns(const TextTable& table) {
  const Header& header = table.head().header;
  Columns columns = shared_columns(table);
  columns.is_daily = has(header, price_choice.daily);
  columns.facility = find(header, "Trade Reporting Facility", "TR_RF");
  columns.source = find(header, "Source of Trade", "TR_SOURCE");
  columns.conditions = find(header, "Sale Condition", "TR_SCOND");
  columns.size = size_choice.in(header, table.options().size);
  columns.price = price_choice.required_in(header, table.options().price);
  columns.correction = find(header, "Trade Correction Indicator", "TR_CORR");
  columns.seq = find(header, "Sequence Number", "TR_SEQNUM");
  columns.trade_id = find(header, "Trade Id", "TR_ID");
  return columns;
}

taq::QuoteColumns taq::find_quote_columns(const TextTable& table) {
  const Header& header = table.head().header;
  if (has(header, "Best Bid Price") || has(header, "BEST_BID")) {
    throw line_error(
        header.input, header.line,
        "TAQ's NBBO file may lack the changes in which one quote is the whole NBBO. Give its "
        "quote files (BBO, or CQM at WRDS), from which the NBBO is worked out.");
  }
  const auto required = [&](std::string_view daily, std::string_view wrds) {
    if (const Column column = find(header, daily, wrds)) {
      return *column;
    }
    throw line_error(header.input, header.line,
                     fmt::format("TAQ's quotes need a column called '{}' or '{}', and there is "
                                 "none among {}. Export that column too.",
                                 daily, wrds, header.listed()));
  };
  Columns shared = shared_columns(table);
  shared.is_daily = has(header, "Bid Price");
  shared.exchange = table.options().venue ? shared.exchange : required("Exchange", "EX");
  shared.source = find(header, "Source Of Quote", "QU_SOURCE");
  shared.conditions = find(header, "Quote Condition", "QU_COND");
  shared.price = required("Bid Price", "BID");
  shared.size = required("Bid Size", "BIDSIZ");
  shared.correction = find(header, "Quote Cancel Correction", "QU_CANCEL");
  shared.seq = find(header, "Sequence Number", "QU_SEQNUM");
  return {.shared = shared,
          .ask = required("Offer Price", "ASK"),
          .ask_size = required("Offer Size", "ASKSIZ"),
          .bands = find(header, "LULD BBO Indicator", "LULD_BBO_INDICATOR"),
          .made_by_sip = find(header, "SIP Generated Message Identifier", "SIP_MESSAGE_ID"),
          .status = find(header, "Security Status Indicator", "SECSTAT_IND")};
}

}  // namespace tapeline::feeds
