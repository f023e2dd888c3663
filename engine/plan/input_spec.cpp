#include "engine/plan/input_spec.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/core.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/errors.hpp>

#include "engine/plan/live_spec.hpp"
#include "engine/plan/nats_spec.hpp"
#include "engine/plan/path_options.hpp"
#include "engine/plan/patterns.hpp"
#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/files/numbered_file.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/own_protocol.hpp"
#include "feeds/text/expressions/expression.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::engine {
namespace {

using Text = const std::string&;

char parse_separator(Text flag, Text text) {
  if (text.size() == 1 && text != "\"" &&
      (text == "\t" || text == " " || std::ispunct(static_cast<unsigned char>(text[0])) != 0)) {
    return text[0];
  }
  return parse_choice<char>(
      flag, text,
      {{"comma", ','}, {"tab", '\t'}, {"semicolon", ';'}, {"pipe", '|'}, {"space", ' '}});
}

void set_date(InputSpec& input, Text flag, Text text) {
  input.feed.date = input.table.times.date = feeds::parse_date(text);
  if (input.table.times.date) {
    return;
  }
  if (text.front() >= '0' && text.front() <= '9') {
    throw UsageError(fmt::format("{}: '{}' is not a date such as 2026-03-09.", flag, text));
  }
  input.table.date = text;
  input.text_option = "date=" + text;
}

void set_encoding(InputSpec& input, Text flag, Text text) {
  if (!feeds::is_known_encoding(text)) {
    throw UsageError(
        fmt::format("{}: '{}' is not an encoding. See the names in iconv --list.", flag, text));
  }
  input.encoding = text;
}

void set_clock_offset(InputSpec& input, Text flag, Text text) {
  const bool back = text.starts_with('-');
  const auto size = parse_duration(flag, text.substr(back || text.starts_with('+') ? 1 : 0));
  input.feed.clock_offset = input.table.clock_offset = back ? -size.count() : size.count();
}

void set_unit(InputSpec& input, Text flag, Text text) {
  input.table.times.unit = parse_choice<std::int64_t>(
      flag, text, {{"s", 1'000'000'000}, {"ms", 1'000'000}, {"us", 1000}, {"ns", 1}});
}

/// HHMM, or HHMMSS and a letter for each decimal.
void set_clock(InputSpec& input, Text flag, Text text) {
  constexpr std::string_view longest = "hhmmssfffffffff";
  const std::string digits = feeds::folded(text);
  if (digits != "hhmm" && (!digits.starts_with("hhmmss") || digits.size() > longest.size() ||
                           digits.find_first_not_of("fmuns", 6) != std::string::npos)) {
    throw UsageError(fmt::format(
        "{}: '{}' is not a form such as HHMM, HHMMSS, HHMMSSmmm or HHMMSSnnnnnnnnn.", flag, text));
  }
  input.table.times.clock_decimals = static_cast<int>(digits.size()) - 6;
}

/// The exponent of a power of ten.
int parse_power(Text flag, Text text) {
  constexpr int most = 18;
  for (int power = -most; power <= most; ++power) {
    const feeds::Parsed one = feeds::parse_rescaled(text, -power, feeds::DecimalMark::point, false);
    if (one.ok() && one.value == 1) {
      return power;
    }
  }
  throw UsageError(fmt::format(
      "{}: '{}' is not a power of ten from 1e-18 to 1e18, such as 1e-4 or 100.", flag, text));
}

// Its columns are checked when the table's header is known.
void set_where(InputSpec& input, Text flag, Text text) {
  try {
    static_cast<void>(feeds::row_expression(text, feeds::Want::condition, {.any_name = true}, {}));
  } catch (const feeds::ExpressionError& error) {
    throw UsageError(fmt::format("{}: {}", flag, error.what()));
  }
  input.table.where = text;
}

// The word is checked when the job's own protocols are at hand.
void set_feed(InputSpec& input, Text /*flag*/, Text text) { input.feed.feed = text; }

void resolve_feed(InputSpec& input, const std::vector<FeedProtocol>& own) {
  if (!input.feed.feed) {
    return;
  }
  Words<const FeedProtocol*> choices;
  for (const FeedProtocol& protocol : own) {
    choices.emplace_back(protocol.name, &protocol);
  }
  for (const std::string_view word : feed_words()) {
    choices.emplace_back(word, nullptr);
  }
  if (const FeedProtocol* const chosen =
          parse_choice(input.path + ": feed=", *input.feed.feed, choices)) {
    input.feed.own_protocol = std::make_shared<feeds::OwnProtocol>(*chosen);
    input.feed.feed.reset();
  }
}

template <std::optional<feeds::Address> feeds::FeedOptions::* member>
void set_address(InputSpec& input, Text flag, Text text) {
  input.feed.*member = feeds::Address::parse(text);
  if (!(input.feed.*member)) {
    throw UsageError(fmt::format(
        "{}: '{}' is not an address such as 233.54.12.111:26477. tapeline inspect lists those of a "
        "capture.",
        flag, text));
  }
}

struct Option {
  std::string_view key;
  void (*set)(InputSpec& input, Text flag, Text text);
};

template <std::optional<std::string> feeds::TableOptions::* member>
void set_text(InputSpec& input, Text /*flag*/, Text text) {
  input.table.*member = text;
}

using feeds::DateOrder;
using feeds::DecimalMark;
using feeds::SideOf;
using feeds::TableOptions;

constexpr std::array<Option, 29> options{{
    {"time", set_text<&TableOptions::time>},
    {"symbol", set_text<&TableOptions::symbol>},
    {"price", set_text<&TableOptions::price>},
    {"size", set_text<&TableOptions::size>},
    {"side", set_text<&TableOptions::side>},
    {"side_of",
     [](InputSpec& input, Text flag, Text text) {
       input.table.side_of =
           parse_choice<SideOf>(flag, text, {{"taker", SideOf::taker}, {"maker", SideOf::maker}});
     }},
    {"where", set_where},
    {"instrument", set_text<&TableOptions::instrument>},
    {"price_scale", [](InputSpec& input, Text flag,
                       Text text) { input.table.price_power = parse_power(flag, text); }},
    {"size_scale", [](InputSpec& input, Text flag,
                      Text text) { input.table.size_power = parse_power(flag, text); }},
    {"round",
     [](InputSpec& input, Text flag, Text text) {
       input.table.round = parse_choice<bool>(flag, text, {{"true", true}, {"false", false}});
     }},
    {"venue", [](InputSpec& input, Text /*flag*/,
                 Text text) { input.feed.venue = input.table.venue = text; }},
    {"name", [](InputSpec& input, Text /*flag*/, Text text) { input.alias = text; }},
    {"date", set_date},
    {"unit", set_unit},
    {"clock", set_clock},
    {"clock_offset", set_clock_offset},
    {"encoding", set_encoding},
    {"tz",
     [](InputSpec& input, Text flag, Text text) {
       input.feed.zone = input.table.times.zone = parse_zone(flag, text);
       input.table.zone_given = true;
     }},
    {"date_order",
     [](InputSpec& input, Text flag, Text text) {
       input.table.times.date_order = parse_choice<DateOrder>(
           flag, text, {{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}});
     }},
    {"decimal",
     [](InputSpec& input, Text flag, Text text) {
       input.table.mark = parse_choice<DecimalMark>(
           flag, text, {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}});
     }},
    {"columns",
     [](InputSpec& input, Text flag, Text text) {
       input.table.columns = parse_list(flag, text, ':');
       if (input.table.columns.size() > feeds::Header::most_columns) {
         throw UsageError(fmt::format("{}: it names {} columns, and the most is {}.", flag,
                                      input.table.columns.size(), feeds::Header::most_columns));
       }
     }},
    {"header", [](InputSpec& input, Text flag,
                  Text text) { input.table.header_line = parse_count(flag, text); }},
    {"separator", [](InputSpec& input, Text flag,
                     Text text) { input.table.separator = parse_separator(flag, text); }},
    {"reorder",
     [](InputSpec& input, Text flag, Text text) { input.reorder = parse_key_span(flag, text); }},
    {"feed", set_feed},
    {"stream", set_address<&feeds::FeedOptions::stream>},
    {"line_b", set_address<&feeds::FeedOptions::line_b>},
    {"symbol_map",
     [](InputSpec& input, Text /*flag*/, Text text) { input.feed.symbol_map = text; }},
}};

constexpr std::array<std::string_view, 20> text_options{
    "time",       "symbol",      "price",      "size",      "unit",  "encoding", "date_order",
    "decimal",    "columns",     "header",     "separator", "side",  "side_of",  "where",
    "instrument", "price_scale", "size_scale", "round",     "clock", "name"};

std::string live_keys(const InputSpec& input) {
  if (input.nats) {
    return std::string(nats_input_keys);
  }
  return input.shm ? "start, venue, clock_offset and reorder"
                   : "feed, venue, iface, source, queue, line_b, iface_b, source_b, queue_b, "
                     "receiver, recover, start, snapshot, login_file, retransmit, refresh, "
                     "product, channel, server_timeout, snapshot_wait, silence, socket_buffer, "
                     "date, tz, clock_offset, reorder and symbol_map";
}

void apply(InputSpec& input, Text key, Text value) {
  const auto* const option = std::ranges::find(options, key, &Option::key);
  if (option == options.end()) {
    std::string keys;
    for (const Option& known : options) {
      keys.append(keys.empty() ? "" : ", ").append(known.key);
    }
    throw UsageError(input.path, fmt::format("there is no option {}=. The options are {}.", key,
                                             input.is_live() ? live_keys(input) : keys));
  }
  const std::string flag = fmt::format("{}: {}=", input.path, key);
  if (value.empty()) {
    throw UsageError(flag + " has no value. Give it one.");
  }
  option->set(input, flag, value);
  if (std::ranges::count(text_options, key) > 0) {
    input.text_option = key + "=";
  }
}

void refuse_contradictions(const InputSpec& input) {
  const TableOptions& table = input.table;
  if (table.symbol && table.instrument) {
    throw UsageError(input.path,
                     "symbol= names a column, and instrument= is for a file that has none. Give "
                     "one of them.");
  }
  if (table.times.unit && table.times.clock_decimals) {
    throw UsageError(input.path,
                     "unit= is for times that count, and clock= for the digits of a clock. Give "
                     "one of them.");
  }
}

}  // namespace

std::string InputSpec::name() const { return alias.value_or(feeds::input_name(path)); }

std::vector<InputSpec> parse_input(const std::string& argument, const JobSettings& job) {
  const std::string& folder = job.folder;
  const std::string placed = within(folder, argument);
  PathOptions split = split_options(placed);
  InputSpec input{split.path};
  if (is_url(split.path)) {
    take_live_options(input, split, folder);
  }
  for (const auto& [key, value] : split.options) {
    apply(input, key, key == "symbol_map" && !value.empty() ? within(folder, value) : value);
  }
  resolve_feed(input, job.protocols);
  refuse_contradictions(input);
  if (input.is_live()) {
    check_live_input(input);
    return {input};
  }
  // The name of the folder is no pattern, whatever it holds.
  const std::string base = placed.substr(0, placed.size() - argument.size());
  const std::string pattern = input.path.substr(std::min(base.size(), input.path.size()));
  const bool is_numbered =
      pattern.find(feeds::number_placeholder) != std::string::npos && !exists(input.path);
  if (exists(input.path) || (!is_pattern(pattern) && !is_numbered)) {
    return {input};
  }
  input.from_pattern = true;
  std::vector<InputSpec> inputs;
  for (const std::string& path :
       is_numbered ? files_of_recording(input.path) : matches_of(pattern, base)) {
    inputs.emplace_back(input).path = path;
    inputs.back().file_number = is_numbered ? feeds::number_in(path, input.path) : 0;
  }
  return inputs;
}

std::vector<std::string_view> feed_words() {
  std::vector<std::string_view> words = feeds::catalogue().feeds;
  words.insert(words.end(), {"taq", "table", "tape"});
  return words;
}

feeds::Zone parse_zone(std::string_view flag, std::string_view text) {
  if (const std::optional<feeds::Zone> zone = feeds::Zone::named(text)) {
    return *zone;
  }
  throw UsageError(fmt::format(
      "{}: '{}' is not a time zone. Give a name such as America/New_York, UTC or -05:00.", flag,
      text));
}

}  // namespace tapeline::engine
