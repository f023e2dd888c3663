#include "perf/market/manifest.hpp"

#include <array>
#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "perf/market/venues.hpp"

namespace tapeline::market {
namespace {

std::string_view name_of(Format format) {
  constexpr std::array<std::string_view, 4> names{"captures", "day_file", "tables", "quotes"};
  return names[static_cast<std::size_t>(format)];
}

/// No name here needs an escape.
std::string json_list(const auto& items, const auto& name) {
  std::string list;
  for (const auto& item : items) {
    list += fmt::format(R"({}"{}")", list.empty() ? "" : ", ", name(item));
  }
  return '[' + list + ']';
}

std::string spelled(const Group& group) {
  const auto [a, b, c, d] = group.address;
  return fmt::format("{}.{}.{}.{}:{}", a, b, c, d, group.port);
}

void write_options(OutputFile& file, const MarketOptions& options) {
  const std::chrono::year_month_day date(options.date);
  file.write(fmt::format(
      R"(  "options": {{
    "seed": {}, "events": {}, "symbols": {}, "live_orders": {},
    "loss": {}, "recoverable_loss": {}, "date": "{}-{:02}-{:02}",
    "venues": {}, "formats": {}
  }},
)",
      options.seed, options.events, options.symbols, options.live_orders, options.loss,
      options.recoverable_loss, static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
      static_cast<unsigned>(date.day()),
      json_list(options.venues, [](Venue venue) { return market::name_of(venue); }),
      json_list(options.formats, [](Format format) { return name_of(format); })));
}

std::string counts(std::uint64_t trades, std::uint64_t messages, std::uint64_t packets,
                   std::uint64_t lost_packets, std::uint64_t lost_messages) {
  return fmt::format(
      R"("trades": {}, "messages": {}, "packets": {}, "lost_packets": {}, "lost_messages": {})",
      trades, messages, packets, lost_packets, lost_messages);
}

void write_stream(OutputFile& file, const Stream& stream, bool captured) {
  const Channel& channel = stream.channel();
  file.write(fmt::format(
      R"(    {{
      "file": {}, "feed": "{}", "addresses": {},
      {},
      "lost": [)",
      captured ? '"' + capture_name(channel.venue) + '"' : "null", channel.feed,
      json_list(std::array{channel.group(0), channel.group(1)}, spelled),
      counts(stream.trades(), stream.messages(), stream.packets(), stream.lost_packets(),
             stream.lost().messages())));
  std::string_view separator;
  stream.lost().for_each([&](const LostRanges::Range& range) {
    file.write(fmt::format("{}[{},{}]", separator, range.first, range.last));
    separator = ",";
  });
  file.write("]\n    }");
}

}  // namespace

void write_manifest(OutputFile& file, const MarketOptions& options, const Generated& totals,
                    const std::deque<Stream>& streams) {
  file.write("{\n");
  write_options(file, options);
  const std::string quote_counts =
      options.formats.contains(Format::quotes)
          ? fmt::format(R"(, "quotes": {}, "nbbo_changes": {})", totals.quotes, totals.nbbo_changes)
          : "";
  file.write(fmt::format(
      R"(  "merge_inputs": {},
  "counts": {{{}{}}},
  "streams": [
)",
      json_list(totals.merge_inputs, [](std::string_view input) { return input; }),
      counts(totals.trades, totals.messages, totals.packets, totals.lost_packets,
             totals.lost_messages),
      quote_counts));
  for (const Stream& stream : streams) {
    write_stream(file, stream, options.formats.contains(Format::captures));
    file.write(&stream == &streams.back() ? "\n" : ",\n");
  }
  file.write("  ]\n}\n");
}

}  // namespace tapeline::market
