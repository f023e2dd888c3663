#include "bench/bench_command.hpp"

#include <algorithm>
#include <cctype>
#include <iostream>
#include <map>
#include <stdexcept>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/perf/bench_report.hpp>
#include <tapeline/perf/hgrm.hpp>
#include <tapeline/perf/text.hpp>

#include "messages.hpp"
#include "report_file.hpp"
#include "signals.hpp"

namespace tapeline::cli {
namespace {

constexpr std::string_view name_field = "{name}";

/// Where a contender's histogram goes, if anywhere.
std::optional<std::string> hgrm_path(std::optional<std::string> path, std::string name) {
  if (!path || path->find(name_field) == std::string::npos) {
    return name == perf::our_name ? path : std::nullopt;
  }
  std::ranges::transform(name, name.begin(), [](char letter) {
    return letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
  });
  return path->replace(path->find(name_field), name_field.size(), name);
}

// A signal ends it after the round, with the figures so far.
std::vector<perf::BenchResult> measure(perf::BenchOptions options,
                                       const std::vector<std::size_t>& ports) {
  Progress signalled;
  signalled.drains = true;
  const DrainOnSignal signals(signalled);
  perf::BenchProgress progress{&signalled.stop};
  const bool is_watched = ::isatty(STDERR_FILENO) != 0;
  if (is_watched) {
    progress.before_round = [](double rate, std::size_t round, std::size_t rounds) {
      std::cerr << fmt::format("{} trades/s: round {} of {}\x1b[K\r", perf::show_rate(rate),
                               round + 1, rounds);
    };
  }
  std::vector<perf::BenchResult> results;
  try {
    results.push_back(perf::run_bench(options, progress));
    options.sweeps = false;
    options.rates = {results.front().main.rate};
    for (std::size_t index = 1; index < ports.size() && !signalled.stop; ++index) {
      options.load.ports = ports[index] - (options.load.has_quiet_feed ? 1 : 0);
      results.push_back(perf::run_bench(options, progress));
    }
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  std::cerr << (is_watched ? "\x1b[K" : "");
  if (signalled.stop) {
    say("it was stopped early. These are the rounds so far.");
  }
  return results;
}

bool is_within(const BenchCommand::Bound& bound, const perf::RatePoint& point) {
  const perf::Latency& latency = point.contenders.front().latency;
  const perf::LatencyPart& part =
      *std::ranges::find(perf::latency_parts, bound.part, &perf::LatencyPart::name);
  const std::chrono::nanoseconds found(
      (latency.*part.histogram)
          .quantile(std::ranges::find(perf::percentiles, bound.percentile, &perf::Percentile::name)
                        ->share));
  if (found > bound.most) {
    say(fmt::format("--fail-above: at {} trades/s, the {} of {} is {}, which is above {}.",
                    perf::show_rate(point.rate), bound.percentile,
                    bound.part == "total" ? "the latency" : part.title,
                    engine::show_duration(found), engine::show_duration(bound.most)));
  }
  return found <= bound.most;
}

}  // namespace

ExitCode run(const BenchCommand& command) {
  const std::vector<BenchCommand::Bound> bounds = bounds_of(command);
  std::vector<std::pair<std::string, std::optional<std::string>>> paths{
      {"--compare", command.compare}, {"--html", command.html}, {"--svg", command.svg}};
  perf::BenchOptions outline = command.options;
  outline.load.ports = command.ports.empty() ? outline.load.ports : command.ports.front();
  const std::vector<perf::Contender> contenders = perf::contenders_for(outline);
  for (const perf::Contender& one : contenders) {
    paths.emplace_back("--hgrm", hgrm_path(command.hgrm, one.name));
  }
  engine::check_reports(command.capture, paths);
  perf::BenchReport report{.options = options_of(command),
                           .result = {},
                           .captures = command.capture.inputs,
                           .from = command.capture.from,
                           .to = command.capture.to};
  const perf::BenchOptions& options = report.options;
  if (command.compare) {
    report.baseline = perf::read_baseline(*command.compare);
  }
  const ReportFile html(command.html);
  const ReportFile svg(command.svg);
  std::map<std::string, ReportFile> histograms;
  for (const perf::Contender& one : contenders) {
    histograms.try_emplace(one.name, hgrm_path(command.hgrm, one.name));
  }

  std::vector<perf::BenchResult> results = measure(options, command.ports);
  const perf::BenchResult& result = report.result = results.front();
  if (results.size() > 1) {
    std::ranges::sort(results, {}, &perf::BenchResult::ports);
    report.by_ports = std::move(results);
  }
  html.write([&] { return report.html(); });
  svg.write([&] { return report.svg(); });
  for (const perf::Measured& one : result.main.contenders) {
    histograms.at(one.name).write([&] { return perf::as_hgrm(one.latency.total); });
  }
  print(command.json ? report.json() : report.text());
  std::size_t broken = 0;
  // A sweep's own rates are meant to saturate.
  for (const perf::RatePoint& point : result.by_rate) {
    if (point.rate == result.main.rate || std::ranges::count(options.rates, point.rate) > 0) {
      broken +=
          bounds.size() -
          static_cast<std::size_t>(std::ranges::count_if(
              bounds, [&](const BenchCommand::Bound& bound) { return is_within(bound, point); }));
    }
  }
  return broken == 0 ? ExitCode::done : ExitCode::failed;
}

}  // namespace tapeline::cli
