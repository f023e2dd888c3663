
#include <algorithm>

#include <fmt/format.h>

#include "perf/report/bench_tables.hpp"

namespace tapeline::perf {
namespace {

template <class Choice>
std::string word_for(const Choice& choice, const engine::Words<Choice>& words) {
  return std::string(
      std::ranges::find(words, choice, &engine::Words<Choice>::value_type::second)->first);
}

std::vector<std::string> row_of(std::string_view title, const auto& cell) {
  std::vector<std::string> row{std::string(title)};
  for (const Percentile& percentile : percentiles) {
    row.emplace_back(cell(percentile));
  }
  return row;
}

std::string p50_and_p99(const Measured& one) {
  return show_quantile(one.latency.engine, 0.5) + " / " + show_quantile(one.latency.engine, 0.99);
}

std::string ports_text(std::size_t ports) {
  return fmt::format("{} {}", ports, ports == 1 ? "port" : "ports");
}

std::vector<std::string> header_of(std::string_view title) {
  return row_of(title, [](const Percentile& percentile) { return percentile.name; });
}

TextRows table_of(const LatencyPart& part, const RatePoint& point) {
  TextRows rows{header_of(part.title)};
  const bool is_engine = part.name == "engine";
  rows.front().emplace_back(is_engine ? "p50 over Tapeline's" : "");
  for (const Measured& one : point.contenders) {
    rows.push_back(
        row_of(part.name == "wait" ? "any merge" : one.name, [&](const Percentile& percentile) {
          return show_quantile(one.latency.*part.histogram, percentile.share);
        }));
    rows.back().push_back(is_engine && one.ratio ? fmt::format("{:.2f}x", *one.ratio) : "");
    if (part.name == "wait") {
      break;
    }
  }
  return rows;
}

// The floors too, since a change in them is the host's and not the engine's.
TextRows changes_of(const Baseline& baseline, const RatePoint& point) {
  TextRows rows{header_of("change from --compare")};
  for (const Measured& one : point.contenders) {
    for (const LatencyPart& part : latency_parts) {
      const bool is_ours = one.name == our_name;
      if (is_ours ? part.name == "wait" : one.merges || part.name != "total") {
        continue;
      }
      const auto change = [&](const Percentile& percentile) {
        const auto old =
            baseline.figures.find({one.name, std::string(part.name), std::string(percentile.name)});
        if (old == baseline.figures.end() || old->second <= 0) {
          return std::string();
        }
        const auto now =
            static_cast<double>((one.latency.*part.histogram).quantile(percentile.share));
        return fmt::format("{:+.0f}%", 100 * ((now / static_cast<double>(old->second)) - 1));
      };
      rows.push_back(
          row_of(is_ours ? fmt::format("{}, {}", one.name, part.name) : one.name, change));
      rows.back().emplace_back();
    }
  }
  rows.front().emplace_back();
  return rows;
}

}  // namespace

std::string show_quantile(const Histogram& histogram, double share) {
  return show_nanoseconds(static_cast<double>(histogram.quantile(share)));
}

std::string path_word(const BenchOptions& options) { return word_for(options.path, path_words); }

std::string dispatch_word(const BenchOptions& options) {
  const auto& spread = options.engine.spread;
  return word_for(spread ? std::optional(spread->style) : std::nullopt, dispatch_words);
}

std::string BenchReport::setup() const {
  std::string text = fmt::format("{} at {} trades/s, path {}", ports_text(result.ports),
                                 show_rate(result.main.rate), path_word(options));
  const auto add = [&text](bool applies, const std::string& words) {
    text += applies ? ", " + words : "";
  };
  const Engine& engine = options.engine;
  add(!options.send_interface.empty(),
      fmt::format("from {} to {}", options.send_interface, options.receive_interface));
  add(!captures.empty(), fmt::format("timed as {}", fmt::join(captures, " and ")));
  add(from.has_value(), "from " + from.value_or(""));
  add(to.has_value(), "to " + to.value_or(""));
  add(options.load.burst > 1, fmt::format("in bursts of {}", options.load.burst));
  add(options.load.has_quiet_feed, "one feed quiet");
  add(engine.hold.has_value(),
      "a hold of " + engine::show_duration(engine.hold.value_or(std::chrono::nanoseconds())));
  add(engine.spread.has_value(), fmt::format("{} to {} channels", dispatch_word(options),
                                             engine.spread.value_or(Spread()).width));
  add(options.stall.count() > 0, "one stall of " + engine::show_duration(options.stall));
  return text;
}

std::vector<TextRows> percentile_tables(const BenchReport& report) {
  const RatePoint& main = report.result.main;
  std::vector<TextRows> tables(latency_parts.size());
  std::ranges::transform(latency_parts, tables.begin(),
                         [&](const LatencyPart& part) { return table_of(part, main); });
  if (report.baseline) {
    tables.push_back(changes_of(*report.baseline, main));
  }
  return tables;
}

TextRows rate_table(const BenchResult& result) {
  TextRows rows{{"own time, p50 / p99"}};
  for (const Measured& one : result.main.contenders) {
    rows.front().push_back(one.name);
  }
  for (const RatePoint& point : result.by_rate) {
    std::vector<std::string>& row = rows.emplace_back(1, show_rate(point.rate) + " trades/s");
    for (const Measured& column : result.main.contenders) {
      const Measured* const one = point.find(column.name);
      if (one == nullptr) {
        row.emplace_back();
      } else if (one->is_saturated()) {
        row.push_back("full at " + show_rate(one->kept_up * point.rate));
      } else {
        row.push_back(p50_and_p99(*one));
      }
    }
  }
  return rows;
}

std::size_t contenders_by_ports(const BenchReport& report) {
  return report.options.sends_packets() ? 2 : report.result.main.contenders.size();
}

std::string name_by_ports(const BenchReport& report, std::size_t contender) {
  const std::vector<BenchResult>& by_ports = report.by_ports;
  const std::string& first = by_ports.front().main.contenders[contender].name;
  return first == by_ports.back().main.contenders[contender].name ? first : "bare recv or epoll";
}

TextRows ports_table(const BenchReport& report) {
  const std::size_t columns = contenders_by_ports(report);
  TextRows rows{{"own time, p50 / p99"}};
  for (std::size_t column = 0; column < columns; ++column) {
    rows.front().push_back(name_by_ports(report, column));
  }
  for (const BenchResult& one : report.by_ports) {
    std::vector<std::string>& row = rows.emplace_back(1, ports_text(one.ports));
    for (const Measured& measured : std::span(one.main.contenders).first(columns)) {
      row.push_back(p50_and_p99(measured));
    }
  }
  return rows;
}

std::string BenchReport::text() const {
  // One table, so that the columns line up.
  TextRows rows{{}};
  for (const TextRows& table : percentile_tables(*this)) {
    rows.insert(rows.end(), table.begin(), table.end());
    rows.emplace_back();
  }
  std::string text = in_columns({{setup()}}) + in_columns(rows);
  if (result.by_rate.size() > 1) {
    text += in_columns(rate_table(result)) + '\n';
  }
  if (!by_ports.empty()) {
    text += in_columns(ports_table(*this)) + '\n';
  }
  for (const std::string& remark : remarks()) {
    text += in_columns({{remark}});
  }
  return text;
}

}  // namespace tapeline::perf
