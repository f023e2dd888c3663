#include "feeds/text/columns/vocabulary.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <tapeline/feeds/words.hpp>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/value_shapes.hpp"

namespace tapeline::feeds {
namespace {

struct Names {
  Role role;
  /// Each has a space on both sides. A star stands for any letters at that end.
  std::string_view names;
  /// False for words that are as likely to be a value, or half of a name.
  bool shows_a_header = true;
};

// For each role, earlier lines are preferred.
constexpr std::array vocabulary{
    Names{Role::time, " tsevent "},
    Names{Role::time, " time timestamp ts datetime epoch timem zeit uhrzeit heure hora "},
    Names{Role::time,
          " participanttimestamp exchangetimestamp exchangetime exchtime eventtime tradetime "
          "tradetimestamp transacttime exectime executiontime "},
    Names{Role::time, " siptimestamp "},
    Names{Role::some_time,
          " *time *timestamp timestamp* datetime* epoch* unix times timems timeus timens timeutc "
          "timeet tsms tsus tsns tsutc "},
    Names{Role::some_time, " tsrecv t "},
    Names{Role::time_part,
          " gmtoffset utcoffset tzoffset timezone tz ampm milliseconds millis msec ms microseconds "
          "micros usec nanoseconds nanos nsec ns *millisec *microsec *nanosec ",
          false},
    Names{Role::received, " tsrecv "},
    Names{Role::received,
          " localtimestamp recvtime recvts recvtimestamp receivetime receivedtime "
          "receivetimestamp capturetime siptimestamp "},
    Names{Role::date, " date datum fecha "},
    Names{Role::date, " tradedate tradingdate tradeday tradingday "},
    Names{Role::date, " day dt ymd yyyymmdd "},
    Names{Role::symbol, " symbol "},
    Names{Role::symbol, " ticker sym symroot ric tickersymbol rawsymbol tradingsymbol "},
    Names{Role::symbol,
          " instrument instrumentname security stock pair contract product productid "},
    Names{Role::symbol, " isin instrumentid "},
    Names{Role::symbol, " s t "},
    Names{Role::suffix, " symsuffix "},
    Names{Role::price, " tradeprice execprice executionprice fillprice tradepx lastpx "},
    Names{Role::price, " price "},
    Names{Role::price, " lastprice px prc preis prix precio kurs "},
    Names{Role::price, " last p priceusd priceeur "},
    Names{Role::size,
          " tradesize tradeqty tradequantity lastsize lastqty lastquantity lastshares lastvolume "
          "lasttradedquantity lasttradeqty lasttradesize ltq fillqty execqty "},
    Names{Role::size, " size "},
    Names{Role::size, " qty quantity shares tradevolume sz menge "},
    Names{Role::size, " volumereal "},
    // Either may be the size, and the other its value in money.
    Names{Role::size, " volume vol volumen amount "},
    Names{Role::size, " s q "},
    Names{Role::venue, " venue "},
    Names{Role::venue, " mic exchange exch ex exchangecode x "},
    Names{Role::side, " aggressor aggressorside takerside "},
    Names{Role::side, " side "},
    Names{Role::side, " buysell bs direction tradeside "},
    Names{Role::maker_side, " makerside isbuyermaker buyermaker buyerismaker "},
    Names{Role::maker_order, " makerorderid "},
    Names{Role::kind,
          " kind type action eventtype messagetype msgtype recordtype rowtype ticktype "
          "updatetype entrytype mdentrytype "},
    Names{Role::kind, " event ", false},
    Names{Role::correction,
          " correction corr trcorr correctioncode correctionindicator tradecorrection "
          "tradecorrectionindicator canceled cancelled iscanceled iscancelled ",
          false},
    Names{Role::quote, " bid ask bidprice* askprice* bidpx* askpx* bestbid bestask ", false},
    Names{Role::book, " issnapshot level pricelevel booklevel depth ", false},
    Names{Role::trade_id, " tradeid "},
    Names{Role::trade_id, " id execid matchid matchnumber tradeno trid aggtradeid i "},
    Names{Role::seq, " seq "},
    Names{Role::seq, " sequence sequencenumber seqnum seqno trseqnum msgseqnum tradeseq "},
    Names{Role::conditions, " conditions "},
    Names{Role::conditions, " condition cond salecondition saleconditions tradecondition trscond "},
    Names{Role::flags, " flags "},
};

std::string plain(std::string_view name) {
  std::string letters;
  for (const char letter : folded(name.substr(0, name.find_first_of("([", 1)))) {
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
        static_cast<unsigned char>(letter) >= 0x80) {
      letters += letter;
    }
  }
  return letters;
}

bool matches(std::string_view pattern, std::string_view name) {
  if (pattern.starts_with('*')) {
    return name.ends_with(pattern.substr(1));
  }
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                : name == pattern;
}

// One letter may stand for several things, which the values tell apart.
bool values_suit(const TableHead& head, std::size_t column, Role role) {
  return !head.has_rows() || role == Role::venue ||
         mostly(head.sample[column], looks_like_a_value) == (role != Role::symbol);
}

std::vector<std::size_t> columns_in_tiers(const TableHead& head, Role role, bool best_only) {
  std::vector<std::string> names;
  names.reserve(head.header.names.size());
  for (const std::string& name : head.header.names) {
    names.push_back(plain(name));
  }
  std::vector<std::size_t> columns;
  for (const Names& tier : vocabulary) {
    for (std::size_t column = 0; tier.role == role && column < names.size(); ++column) {
      if (is_among(tier.names, names[column]) &&
          (names[column].size() > 1 || values_suit(head, column, role))) {
        columns.push_back(column);
      }
    }
    if (best_only && !columns.empty()) {
      break;
    }
  }
  return columns;
}

}  // namespace

bool is_among(std::string_view words, std::string_view word) {
  for (std::size_t at = 1, end = 0; at < words.size(); at = end + 1) {
    end = words.find(' ', at);
    if (matches(words.substr(at, end - at), word)) {
      return true;
    }
  }
  return false;
}

bool has_word(std::string_view name, std::string_view words) {
  return std::ranges::any_of(words_of(name),
                             [&](const std::string& word) { return is_among(words, word); });
}

std::vector<std::size_t> columns_for(const TableHead& head, Role role) {
  return columns_in_tiers(head, role, true);
}

std::vector<std::size_t> all_columns_for(const TableHead& head, Role role) {
  return columns_in_tiers(head, role, false);
}

std::optional<std::size_t> only_column_for(const TableHead& head, Role role) {
  const std::vector<std::size_t> columns = columns_for(head, role);
  return columns.size() == 1 ? std::optional(columns.front()) : std::nullopt;
}

bool is_own_table(const Header& header) {
  return std::ranges::all_of(trade_columns,
                             [&](std::string_view name) { return header.has(name); });
}

std::optional<std::size_t> find_column(const TableHead& head, Role role,
                                       const std::optional<std::string>& named,
                                       std::string_view option) {
  if (named) {
    return head.header.find(*named, fmt::format("{}=", option));
  }
  const std::vector<std::size_t> columns = columns_for(head, role);
  if (columns.size() > 1) {
    throw line_error(head.header.input, head.header.line,
                     fmt::format("more than one column could be the {0}: {1}. Add ,{0}=COLUMN to "
                                 "the input.",
                                 option, head.header.listed(columns)));
  }
  return columns.empty() ? std::nullopt : std::optional(columns.front());
}

bool is_known_name(std::string_view name) {
  const std::string letters = plain(name);
  // "Trades in order of time" is a title.
  return std::ranges::count(name, ' ') < 3 && std::ranges::any_of(
                                                  vocabulary,
                                                  [&](const Names& tier) {
                                                    return tier.shows_a_header &&
                                                           is_among(tier.names, letters);
                                                  });
}

bool named_as_time(std::string_view name) {
  return has_word(name,
                  " time* *time *stamp ts tm tod hhmm hhmmss hour hours hr minute minutes sec secs "
                  "second seconds ms msec millis milliseconds usec micros microseconds ns nsec "
                  "nanos nanoseconds clock epoch utc unix ");
}

bool named_as_date(std::string_view name) {
  return has_word(name, " *date day dt ymd yyyymmdd tradeday tradingday datum fecha ") &&
         !has_word(name, " *update *idate ");
}

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  bool after_lower = false;
  for (const char letter : name) {
    const bool upper = letter >= 'A' && letter <= 'Z';
    const bool lower = letter >= 'a' && letter <= 'z';
    if (upper ? after_lower : !lower) {
      words.emplace_back();
    }
    if (upper || lower) {
      words.back() += upper ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    after_lower = lower;
  }
  return words;
}

}  // namespace tapeline::feeds
