
#include <cerrno>
#include <fstream>

#include <fmt/core.h>

#include <tapeline/core/simd.hpp>
#include <tapeline/feeds/errors.hpp>
#include <tapeline/perf/host_probes.hpp>

#include "engine/json/json_text.hpp"
#include "perf/report/bench_tables.hpp"

namespace tapeline::perf {
namespace {

using engine::Json;
using engine::or_null;
using engine::text_of;

Json host_json() {
  Json host;
  for (const auto& [name, value] : describe_host()) {
    host[name] = value;
  }
  host["simd"] = simd_target();
  return host;
}

Json json_of(const Histogram& histogram) {
  Json json;
  for (const Percentile& percentile : percentiles) {
    json[percentile.name] = histogram.quantile(percentile.share);
  }
  return json;
}

Json json_of(const RatePoint& point) {
  Json contenders = Json::array();
  for (const Measured& one : point.contenders) {
    Json& json = contenders.emplace_back(Json{{"name", one.name},
                                              {"merges", one.merges},
                                              {"samples", one.latency.total.count()},
                                              {"late", one.late},
                                              {"ratio", or_null(one.ratio)},
                                              {"kept_up", one.kept_up},
                                              {"saturated", one.is_saturated()}});
    for (const LatencyPart& part : latency_parts) {
      json[fmt::format("{}_ns", part.name)] = json_of(one.latency.*part.histogram);
    }
  }
  return {{"rate", point.rate},
          {"rounds", point.rounds},
          {"round_ns", point.round_length.count()},
          {"trades", point.trades},
          {"contenders", contenders}};
}

}  // namespace

std::string BenchReport::json() const {
  const Engine& engine = options.engine;
  Json report{{"version", TAPELINE_VERSION},
              {"setup", setup()},
              {"place", place()},
              {"ports", result.ports},
              {"path", path_word(options)},
              {"burst", options.load.burst},
              {"quiet_feed", options.load.has_quiet_feed},
              {"captures", captures},
              {"max_hold_ns", engine.hold ? Json(engine.hold->count()) : Json()},
              {"dispatch", dispatch_word(options)},
              {"width", engine.spread ? Json(engine.spread->width) : Json()},
              {"stall_ns", options.stall.count()},
              {"producer_cpu", result.cores.producer},
              {"consumer_cpus", result.cores.consumer},
              {"cache_line_ns", json_of(result.crossing)},
              {"host", host_json()}};
  report.update(json_of(result.main));
  report["rates"] = Json::array();
  for (const RatePoint& point : result.by_rate) {
    report["rates"].push_back(json_of(point));
  }
  report["by_ports"] = Json::array();
  for (const BenchResult& one : by_ports) {
    report["by_ports"].emplace_back(Json{{"ports", one.ports}}).update(json_of(one.main));
  }
  report["remarks"] = remarks();
  return text_of(report);
}

Baseline read_baseline(const std::string& path) {
  std::ifstream file(path);
  if (!file || (file.peek(), file.bad())) {
    throw feeds::file_error(path, "read", errno);
  }
  try {
    const Json json = Json::parse(file);
    Baseline baseline{json.at("setup").get<std::string>(), json.at("place").get<std::string>()};
    for (const Json& one : json.at("contenders")) {
      for (const LatencyPart& part : latency_parts) {
        for (const auto& figure : one.at(fmt::format("{}_ns", part.name)).items()) {
          baseline
              .figures[{one.at("name").get<std::string>(), std::string(part.name), figure.key()}] =
              figure.value().get<std::int64_t>();
        }
      }
    }
    return baseline;
  } catch (const Json::exception& error) {
    const std::string_view why = error.what();
    throw feeds::FeedError(
        fmt::format("--compare {}: it is not a report of bench ({}). Save one with: tapeline bench "
                    "--json > old.json",
                    path, why.substr(why.find("] ") + 2)));
  }
}

std::string as_json(const std::vector<HostCheck>& checks) {
  Json list = Json::array();
  for (const HostCheck& check : checks) {
    list.push_back({{"name", check.name},
                    {"verdict", verdict_of(check)},
                    {"found", check.found},
                    {"advice", check.advice.empty() ? Json() : Json(check.advice)}});
  }
  return text_of({{"host", host_json()}, {"checks", list}});
}

}  // namespace tapeline::perf
