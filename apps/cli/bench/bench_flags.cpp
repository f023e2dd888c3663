#include <algorithm>
#include <charconv>
#include <map>

#include <fmt/core.h>

#include <tapeline/engine/arrival_times.hpp>
#include <tapeline/perf/bench_report.hpp>
#include <tapeline/pinning/machine.hpp>

#include "bench/bench_command.hpp"
#include "merge_command.hpp"

namespace tapeline::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_ports = 1024;
constexpr std::size_t most_udp_ports = 256;

double parse_rate(std::string_view text) {
  const std::map<std::string_view, double> scales{{"", 1}, {"k", 1e3}, {"K", 1e3}, {"M", 1e6}};
  double rate = 0;
  const auto scale = scales.find({std::from_chars(text.begin(), text.end(), rate).ptr, text.end()});
  rate *= scale == scales.end() ? 0 : scale->second;
  const bool is_sound = rate >= 100 && rate <= 1e9;
  if (!is_sound) {
    throw UsageError(fmt::format(
        "--rate: '{}' is not sweep, or trades a second from 100 to 1000M, such as 50k or 1.5M.",
        text));
  }
  return rate;
}

void set_rates(perf::BenchOptions& options, const std::string& text) {
  for (const std::string& item : engine::parse_list("--rate", text)) {
    if (item == "sweep") {
      options.sweeps = true;
    } else if (std::ranges::count(options.rates, parse_rate(item)) == 0) {
      options.rates.push_back(parse_rate(item));
    }
  }
}

auto count_up_to(std::size_t most) {
  return [most](std::string_view flag, std::string_view text) {
    return engine::parse_count_up_to(most, flag, text);
  };
}

auto time_up_to(std::chrono::nanoseconds most) {
  return [most](std::string_view flag, std::string_view text) {
    const std::chrono::nanoseconds time = engine::parse_duration(flag, text);
    if (time > most) {
      throw UsageError(fmt::format("{}: '{}' is too long. Give up to {}.", flag, text,
                                   engine::show_duration(most)));
    }
    return time;
  };
}

void add_load_flags(const Flags& flags, BenchCommand& command) {
  perf::BenchOptions& options = command.options;
  flags.value("--ports", "N", "Feeds to merge, or a list to compare (default: 2)",
              [&command](const std::string& text) {
                for (const std::string& item : engine::parse_list("--ports", text)) {
                  command.ports.push_back(count_up_to(most_ports)("--ports", item));
                }
              });
  flags.value("--rate", "1M|sweep",
              "Trades a second in all; a list; or up to saturation (default: 1M, or 50k over UDP)",
              [&options](const std::string& text) { set_rates(options, text); });
  flags.parsed("--burst", "N", "Send this many at once, at the same mean rate (default: 1)",
               options.load.burst, count_up_to(100'000));
  flags.toggle("--quiet-feed", "One of the feeds never speaks, so every trade waits out the hold",
               options.load.has_quiet_feed);
  flags.repeated("--capture", "INPUT",
                 "Take the times and feeds of these trades, as `merge` reads them; it may repeat",
                 command.capture.inputs);
  flags.text("--from", "TIME", "Of the capture", command.capture.from);
  flags.text("--to", "TIME", "Of the capture", command.capture.to);
  flags.parsed("--duration", "TIME", "For each contender at each rate (default: up to 2s)",
               options.duration, time_up_to(24h));
  flags.parsed("--round", "TIME", "For which each runs unbroken, in its turn (default: 20ms)",
               options.round, time_up_to(1h));
  flags.parsed("--stall", "TIME", "Stop each consumer once for this long, to see how it shows",
               options.stall, time_up_to(10s));
}

void add_engine_flags(const Flags& flags, BenchCommand& command) {
  flags.choice("--path", perf::path_words, "From the producer to the consumer (default: memory)",
               command.options.path);
  flags.value("--iface", "A:B",
              "Multicast the packets from A, and receive them on B (default: loopback)",
              [&options = command.options](const std::string& text) {
                const std::size_t colon = text.find(':');
                if (colon == 0 || colon >= text.size() - 1 || text.empty()) {
                  throw UsageError(
                      fmt::format("--iface: '{}' is not two interfaces, as in eth1:eth2.", text));
                }
                options.send_interface = text.substr(0, colon);
                options.receive_interface = text.substr(colon + 1);
              });
  flags.value("--max-hold", "TIME|off",
              "(default: 1ms with a quiet feed or a capture, or else off)",
              [&command](const std::string& text) {
                command.hold_is_off = text == "off";
                if (!command.hold_is_off) {
                  command.options.engine.hold = time_up_to(10s)("--max-hold", text);
                }
              });
  flags.choice("--dispatch", perf::dispatch_words, "Put a region behind the merge (default: none)",
               command.dispatch);
  flags.parsed("--width", "N", "Its channels (default: 4)", command.width, count_up_to(64));
  flags.parsed("--cpus", "LIST",
               "The producer's, the consumer's, and any more for a graph (default: two near ones)",
               command.cpus, engine::parse_cpus);
}

void add_result_flags(const Flags& flags, BenchCommand& command) {
  flags.toggle("--json", "Write the report as JSON", command.json);
  flags.text("--html", "FILE", "Also a page with plots. With no --rate, it sweeps", command.html);
  flags.text("--svg", "FILE", "Also the plot of the engine's own time", command.svg);
  flags.text("--hgrm", "FILE", "Also Tapeline's histogram, in us; with {name}, each contender's",
             command.hgrm);
  flags.text("--compare", "OLD.json", "Show the change from an earlier --json", command.compare);
  flags.repeated("--fail-above", "p99=5us",
                 "Exit 1 above this from the scheduled time, or engine.p99=; it may repeat",
                 command.bounds);
}

perf::Timing timing_of(const JobSettings& capture) {
  perf::Timing timing;
  static_cast<void>(with_a_bar({"null:"}, as_flag, [&](Progress& progress) {
    return engine::read_arrival_times(
        capture, progress, [&](std::int64_t time, std::uint32_t feed) {
          if (timing.arrivals.size() == 50'000'000 || feed >= most_ports) {
            throw UsageError(
                "--capture: it has over 50M trades, or 1,024 feeds. Take a part of it, "
                "with --from and --to or ,stream=.");
          }
          timing.arrivals.push_back({time, feed});
          timing.feeds = std::max<std::size_t>(timing.feeds, feed + 1);
        });
  }));
  std::ranges::stable_sort(timing.arrivals, {}, &perf::Timing::Arrival::time);
  if (timing.arrivals.empty() || timing.arrivals.front().time == timing.arrivals.back().time) {
    throw UsageError(fmt::format(
        "--capture: its {} trades span no time, so they have no pace. Give a longer one.",
        timing.arrivals.size()));
  }
  return timing;
}

void refuse_if(bool is_wrong, const char* why) {
  if (is_wrong) {
    throw UsageError(why);
  }
}

}  // namespace

void add_bench_flags(const Flags& flags, BenchCommand& command) {
  add_load_flags(flags.under("Load"), command);
  add_engine_flags(flags.under("Engine"), command);
  add_result_flags(flags.under("Results"), command);
}

perf::BenchOptions options_of(const BenchCommand& command) {
  perf::BenchOptions options = command.options;
  perf::LoadShape& load = options.load;
  const bool has_capture = !command.capture.inputs.empty();
  const bool needs_hold = has_capture || load.has_quiet_feed;
  refuse_if(has_capture && (!command.ports.empty() || load.burst > 1),
            "--capture has its own feeds and bursts. Leave out --ports and --burst.");
  refuse_if(!has_capture && (command.capture.from || command.capture.to),
            "--from and --to choose a part of a recording. Name it with --capture.");
  refuse_if(load.has_quiet_feed && std::ranges::count(command.ports, 1) > 0,
            "--quiet-feed silences one of the ports. Give --ports 2 or more.");
  refuse_if(needs_hold && command.hold_is_off,
            "--capture and --quiet-feed need a hold, or a feed that falls silent would stop the "
            "merge. Give --max-hold a time, such as 200us.");
  refuse_if(std::ranges::any_of(command.capture.inputs,
                                [](const std::string& input) {
                                  return input.starts_with("udp://") ||
                                         input.starts_with("shm://") ||
                                         input.starts_with("nats://");
                                }),
            "--capture takes files. Record the feed first, with merge -o day.tape.");
  refuse_if(command.width && !command.dispatch,
            "--width is that of a region. Choose its style with --dispatch.");
  refuse_if(command.cpus.size() == 1,
            "--cpus: name two, the producer's and then the consumer's, as in 2,4.");
  refuse_if(command.cpus.size() > 2 && !command.dispatch && !options.sends_packets(),
            "--cpus: only a graph uses more than two. Name two, or add --dispatch.");
  refuse_if(!options.sends_packets() && !options.send_interface.empty(),
            "--iface is for packets. Add --path udp or --path xdp.");
  refuse_if(
      options.path == perf::BenchPath::xdp && options.send_interface.empty(),
      "--path xdp attaches to an interface. Name it with --iface A:B, such as the two ends of "
      "a veth pair.");
  refuse_if(options.duration == 0ns, "--duration: nothing can be measured in no time. Try 1s.");

  load.ports = (command.ports.empty() ? 2 : command.ports.front()) - (load.has_quiet_feed ? 1 : 0);
  if (needs_hold) {
    options.engine.hold = options.engine.hold.value_or(1ms);
  }
  if (command.dispatch) {
    options.engine.spread = {*command.dispatch, command.width.value_or(perf::Spread().width)};
  }
  if (!command.cpus.empty()) {
    static_cast<void>(this_machine().restricted_to(command.cpus));
    options.cores = {command.cpus.front(), {command.cpus.begin() + 1, command.cpus.end()}};
  }
  options.sweeps =
      options.sweeps || (command.html && options.rates.empty() && command.ports.size() < 2);
  if (has_capture) {
    load.timing = timing_of(command.capture);
  }
  refuse_if(options.sends_packets() &&
                (perf::Load(load).ports() > most_udp_ports ||
                 std::ranges::any_of(command.ports,
                                     [](std::size_t ports) { return ports > most_udp_ports; })),
            "--path udp and xdp take up to 256 feeds. Give fewer, or measure in memory.");
  return options;
}

std::vector<BenchCommand::Bound> bounds_of(const BenchCommand& command) {
  std::vector<BenchCommand::Bound> bounds;
  for (const std::string& list : command.bounds) {
    for (const std::string& text : engine::parse_list("--fail-above", list)) {
      const bool is_engine = text.starts_with("engine.");
      const std::string rest = text.substr(is_engine ? text.find('.') + 1 : 0);
      const std::string percentile = rest.substr(0, rest.find('='));
      if (percentile == rest ||
          std::ranges::count(perf::percentiles, percentile, &perf::Percentile::name) == 0) {
        throw UsageError(fmt::format(
            "--fail-above: '{}' is not like p99=5us or engine.p50=200ns. The percentiles are p50, "
            "p90, p99, p99.9, p99.99 and max.",
            text));
      }
      bounds.push_back(
          {is_engine ? "engine" : "total", percentile,
           engine::parse_duration("--fail-above", rest.substr(percentile.size() + 1))});
    }
  }
  return bounds;
}

}  // namespace tapeline::cli
