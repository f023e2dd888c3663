
#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include <tapeline/core/simd.hpp>
#include <tapeline/perf/host_probes.hpp>
#include <tapeline/perf/page.hpp>

#include "perf/report/bench_tables.hpp"

namespace tapeline::perf {
namespace {

std::string capitalised(std::string_view words) {
  return static_cast<char>(std::toupper(words.front())) + std::string(words.substr(1));
}

// A contender has one colour in every plot, and floors are dashed.
Series series_for(const BenchReport& report, const Measured& one) {
  return {one.name, static_cast<std::size_t>(&one - report.result.main.contenders.data()),
          !one.merges};
}

double time_at(const Histogram& histogram, double share) {
  return std::max(static_cast<double>(histogram.quantile(share)), 1.0);
}

Axis latency_axis(const std::vector<Series>& all) {
  const auto [low, high] = range_of(all);
  return Axis::spanning("latency", low, high, show_nanoseconds);
}

Plot rate_plot(const BenchReport& report, const Percentile& percentile) {
  const std::vector<RatePoint>& points = report.result.by_rate;
  std::vector<Series> all;
  for (const Measured& column : report.result.main.contenders) {
    Series& series = all.emplace_back(series_for(report, column));
    for (const RatePoint& point : points) {
      if (const Measured* const one = point.find(column.name)) {
        const double time = time_at(one->latency.engine, percentile.share);
        series.points.push_back(
            {point.rate, time,
             fmt::format("{} at {}/s{}", show_nanoseconds(time), show_rate(point.rate),
                         one->is_saturated() ? ", saturated" : "")});
      }
    }
  }
  return {fmt::format("The engine's own time at {}, against the rate", percentile.name),
          Axis::spanning("trades a second", points.front().rate, points.back().rate, show_rate),
          latency_axis(all), all};
}

TextRows placement_of(const BenchReport& report, const Machine& machine) {
  TextRows rows{{"thread", "CPU", "core", "L3", "NUMA node", "package", "isolated"}};
  const auto add = [&](const char* work, unsigned id) {
    const Cpu& cpu = machine.cpu(id);
    rows.push_back({work, std::to_string(id), std::to_string(cpu.core), std::to_string(cpu.l3),
                    std::to_string(cpu.numa_node), std::to_string(cpu.package),
                    cpu.isolated ? "yes" : "no"});
  };
  const bool is_shm = report.options.path == BenchPath::shm;
  add(is_shm ? "producer, merge and publisher" : "producer", report.result.cores.producer);
  for (const unsigned cpu : report.result.cores.consumer) {
    add(is_shm ? "subscriber" : "merge and consumer", cpu);
  }
  return rows;
}

void add_host(Page& page, const BenchReport& report) {
  const Machine machine = this_machine();
  page.heading("Placement");
  page.figures(placement_of(report, machine));
  page.heading("Host");
  TextRows facts{{"Tapeline", fmt::format("{}, with {}", TAPELINE_VERSION, simd_target())}};
  for (const auto& [name, value] : describe_host()) {
    facts.push_back({name, value});
  }
  page.facts(facts);
  std::vector<unsigned> cpus = report.result.cores.consumer;
  cpus.push_back(report.result.cores.producer);
  TextRows checks{{"check", "verdict", "found"}};
  for (const HostCheck& check : check_host(machine, cpus)) {
    checks.push_back({check.name, verdict_of(check),
                      check.found + (check.advice.empty() ? "" : ". " + check.advice)});
  }
  page.facts(checks);
}

Plot percentile_plot(const BenchReport& report, const LatencyPart& part) {
  const std::vector<Measured>& contenders = report.result.main.contenders;
  // One in this many is slower. It stops where there are under ten such samples.
  const auto samples = static_cast<double>(contenders.front().latency.total.count());
  const int nines = std::clamp(static_cast<int>(std::log10(samples / 10)), 1, 6);
  Axis shares{"percentile", {{1, "0%"}, {2, "50%"}}};
  for (int nine = 1; nine <= nines; ++nine) {
    const double rarity = std::pow(10, nine);
    shares.ticks.push_back({rarity, fmt::format("{:g}%", 100 - (100 / rarity))});
  }
  std::vector<Series> all;
  for (const Measured& one : contenders) {
    Series& series = all.emplace_back(series_for(report, one));
    for (int step = 1; step <= 40 * nines; ++step) {
      const double rarity = std::pow(10, step / 40.0);
      series.points.push_back({rarity, time_at(one.latency.*part.histogram, 1 - (1 / rarity))});
    }
  }
  return {fmt::format("{}: {} ports at {} trades/s", capitalised(part.title), report.result.ports,
                      show_rate(report.result.main.rate)),
          shares, latency_axis(all), all};
}

Plot ports_plot(const BenchReport& report) {
  std::vector<Series> all;
  for (std::size_t column = 0; column < contenders_by_ports(report); ++column) {
    Series& series = all.emplace_back(series_for(report, report.result.main.contenders[column]));
    series.name = name_by_ports(report, column);
    for (const BenchResult& result : report.by_ports) {
      const double time = time_at(result.main.contenders[column].latency.engine, 0.5);
      series.points.push_back({static_cast<double>(result.ports), time,
                               fmt::format("{} with {}", show_nanoseconds(time), result.ports)});
    }
  }
  return {"The engine's own time at p50, against the channels",
          Axis::spanning("channels", static_cast<double>(report.by_ports.front().ports),
                         static_cast<double>(report.by_ports.back().ports), show_rate),
          latency_axis(all), all};
}

}  // namespace

std::string BenchReport::svg() const {
  return as_svg(by_ports.empty() ? percentile_plot(*this, latency_parts.back())
                                 : ports_plot(*this));
}

std::string BenchReport::html() const {
  Page page("Tapeline's latency on this host");
  page.paragraph(setup() + '.');
  for (const std::string& remark : remarks()) {
    page.paragraph(remark);
  }
  const std::vector<TextRows> tables = percentile_tables(*this);
  const auto& [total, wait, engine] = latency_parts;

  page.heading(capitalised(engine.title));
  page.paragraph(
      "From when a perfect merge could have released a trade until the sink has it. A dashed line "
      "is a floor, which merges nothing; where the others join it, the host is the cause.");
  page.plot(percentile_plot(*this, engine));
  page.figures(tables[2]);

  page.heading(capitalised(total.title));
  page.paragraph(
      "The same, with the wait for other feeds. Send times are fixed before a round and never "
      "slip, so a stall shows in every trade of the round that it delays.");
  page.plot(percentile_plot(*this, total));
  page.figures(tables[0]);
  page.figures(tables[1]);
  if (baseline) {
    page.figures(tables.back());
  }

  if (!by_ports.empty()) {
    page.heading("Against the channels");
    page.plot(ports_plot(*this));
    page.figures(ports_table(*this));
  }

  page.heading("Against the rate");
  page.paragraph(result.by_rate.size() > 1
                     ? "A line ends where its contender could no longer keep up."
                     : "Only one rate was measured. For more, pass --rate sweep.");
  page.plot(rate_plot(*this, percentiles[0]));
  page.plot(rate_plot(*this, percentiles[2]));
  page.figures(rate_table(result));
  add_host(page, *this);
  return page.html();
}

}  // namespace tapeline::perf
