#include "inspect_page.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include <tapeline/feeds/words.hpp>
#include <tapeline/perf/page.hpp>

#include "inspect_plots.hpp"
#include "line_timing.hpp"

namespace tapeline::cli {
namespace {

/// The plots of each take about 60 KB.
constexpr std::size_t most_plotted_streams = 128;

struct PlottedStream {
  const engine::InspectedInput* input;
  const engine::InspectedStream* stream;

  [[nodiscard]] std::uint64_t messages() const noexcept { return stream->summary.report.messages; }
  [[nodiscard]] std::string name() const {
    return fmt::format("{} {}", stream->summary.address.text(), stream->summary.protocol);
  }
};
using PlottedStreams = std::vector<PlottedStream>;

Traffic traffic_of(const engine::StreamTiming& timing) {
  Traffic traffic{timing.start, timing.interval, timing.traffic};
  for (const engine::LineTiming& line : timing.lines) {
    traffic.lines.push_back({line.address.text(), line.delays});
  }
  return traffic;
}

// Dozens of lines in one plot could not be told apart, so they become one.
Traffic total_of(const PlottedStreams& streams) {
  const engine::StreamTiming& first = streams.front().stream->timing;
  const std::size_t count = first.traffic.size();
  Traffic total{first.start, first.interval, std::vector<engine::TrafficInterval>(count)};
  total.lines.push_back({"all lines,", std::vector<engine::DelayInterval>(count)});
  for (const PlottedStream& one : streams) {
    for (std::size_t index = 0; index < count; ++index) {
      total.intervals[index] += one.stream->timing.traffic.at(index);
      for (const engine::LineTiming& line : one.stream->timing.lines) {
        total.lines.front().intervals[index] += line.delays.at(index);
      }
    }
  }
  return total;
}

void add_line_tables(perf::Page& page, const LineTables& tables) {
  if (tables.delays.size() > 1) {
    page.paragraph("Delay, from the venue's send or event time to the capture's clock:");
    page.figures(tables.delays);
  }
  if (tables.leads.size() > 1) {
    page.paragraph("Lead, over the messages that came on two lines:");
    page.figures(tables.leads);
  }
}

void add_stream(perf::Page& page, const engine::StreamTiming& timing) {
  add_traffic_plots(page, traffic_of(timing));
  LineTables tables;
  tables.add(timing);
  add_line_tables(page, tables);
}

std::string worst_delay(const engine::StreamTiming& timing,
                        std::int64_t engine::Distribution::* figure) {
  std::optional<std::int64_t> worst;
  for (const engine::LineTiming& line : timing.lines) {
    worst = line.delay.count > 0 ? std::max(worst, std::optional(line.delay.*figure)) : worst;
  }
  return worst ? perf::show_nanoseconds(static_cast<double>(*worst)) : "";
}

perf::TextRows stream_table(const PlottedStreams& streams) {
  perf::TextRows rows{{"stream", "messages", "in 1 s", "in 1 ms", "delay p99", "max", "missing"}};
  for (const PlottedStream& one : streams) {
    const engine::StreamTiming& timing = one.stream->timing;
    rows.push_back({one.name(), std::to_string(one.messages()),
                    std::to_string(timing.busiest_second),
                    std::to_string(timing.busiest_millisecond),
                    worst_delay(timing, &engine::Distribution::p99),
                    worst_delay(timing, &engine::Distribution::max),
                    std::to_string(one.stream->summary.report.missing)});
  }
  return rows;
}

void add_each_stream(perf::Page& page, PlottedStreams streams) {
  page.heading("Each stream");
  page.paragraph(
      "The table has each stream's busiest second and millisecond, and the delay of its slower "
      "line. Open a stream in the list below it to see its plots.");
  page.figures(stream_table(streams));
  if (streams.size() > most_plotted_streams) {
    page.paragraph(fmt::format(
        "Only the {} busiest are plotted. For another, add ,stream=HOST:PORT to its input.",
        most_plotted_streams));
    std::ranges::stable_sort(streams, std::greater(), &PlottedStream::messages);
    streams.resize(most_plotted_streams);
  }
  for (const PlottedStream& one : streams) {
    page.begin_section(fmt::format("{}, in {}", one.name(), one.input->name), false);
    add_stream(page, one.stream->timing);
    page.end_section();
  }
}

void add_streams(perf::Page& page, const PlottedStreams& streams) {
  const Traffic total = total_of(streams);
  page.paragraph(fmt::format(
      "Times are UTC, from {} to {}. Each point covers {}, and a message is counted once however "
      "many lines had it.",
      feeds::show_time(total.start),
      feeds::show_time(total.start + (total.interval * std::ssize(total.intervals))),
      perf::show_nanoseconds(static_cast<double>(total.interval))));
  if (streams.size() == 1) {
    page.heading(streams.front().name());
    add_stream(page, streams.front().stream->timing);
    return;
  }
  page.heading(fmt::format("All {} streams", streams.size()));
  add_traffic_plots(page, total);
  add_each_stream(page, streams);
}

}  // namespace

std::string inspect_page(std::span<const engine::InspectedInput> inputs, std::string_view text) {
  PlottedStreams streams;
  for (const engine::InspectedInput& input : inputs) {
    for (const engine::InspectedStream& stream : input.streams) {
      if (!stream.timing.traffic.empty()) {
        streams.push_back({&input, &stream});
      }
    }
  }
  const std::size_t others = inputs.size() - 1;
  perf::Page page(inputs.front().name + (others == 0 ? "" : fmt::format(" and {} more", others)));
  if (std::ranges::any_of(inputs, [](const auto& input) { return !input.losses.empty(); })) {
    page.paragraph("These inputs have losses. The report at the end of the page lists them.");
  }
  if (streams.empty()) {
    page.paragraph("There is nothing to plot. Plots need a capture of a feed, with receive times.");
  } else {
    add_streams(page, streams);
  }
  page.heading("The inputs");
  page.begin_section("The whole report, with its notes and losses", streams.size() <= 1);
  page.preformatted(text);
  page.end_section();
  return page.html();
}

}  // namespace tapeline::cli
