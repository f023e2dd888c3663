#include "line_timing.hpp"

#include <fmt/core.h>

namespace tapeline::cli {
namespace {

std::string show_delay(std::int64_t nanoseconds) {
  return perf::show_nanoseconds(static_cast<double>(nanoseconds));
}

std::string origin_of(const engine::StreamTiming& stream) {
  return stream.has_send_times ? "send" : "event";
}

std::string share_ahead(const engine::LineTiming& line) {
  return fmt::format("{:.1f}%", 100 * line.lead_share().value_or(0));
}

std::string percentiles_of(const engine::Distribution& values) {
  return fmt::format("p50 {}, p99 {}, max {}", show_delay(values.p50), show_delay(values.p99),
                     show_delay(values.max));
}

std::vector<std::string> with_percentiles(std::vector<std::string> row,
                                          const engine::Distribution& values) {
  for (const std::int64_t value : {values.p50, values.p90, values.p99, values.p999, values.max}) {
    row.push_back(values.count == 0 ? "" : show_delay(value));
  }
  return row;
}

}  // namespace

std::string describe_delay(const engine::StreamTiming& stream, const engine::LineTiming& line) {
  if (line.delay.count == 0) {
    return "";
  }
  return fmt::format("from the {} time: min {}, {}{}", origin_of(stream),
                     show_delay(line.delay.min), percentiles_of(line.delay),
                     line.delay.p50 < 0 ? "; the capture's clock is behind the venue's" : "");
}

std::string describe_lead(const engine::LineTiming& line) {
  if (line.paired == 0) {
    return "";
  }
  return fmt::format("ahead in {} of {} paired{}", share_ahead(line), line.paired,
                     line.lead.count == 0 ? "" : ", by " + percentiles_of(line.lead));
}

void LineTables::add(const engine::StreamTiming& stream) {
  for (const engine::LineTiming& line : stream.lines) {
    if (line.delay.count > 0) {
      delays.push_back(with_percentiles(
          {line.address.text(), origin_of(stream), show_delay(line.delay.min)}, line.delay));
    }
    if (line.paired > 0) {
      leads.push_back(with_percentiles(
          {line.address.text(), std::to_string(line.paired), share_ahead(line)}, line.lead));
    }
  }
}

}  // namespace tapeline::cli
