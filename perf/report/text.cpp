
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <tapeline/engine/quantities.hpp>
#include <tapeline/perf/host_probes.hpp>
#include <tapeline/perf/text.hpp>

namespace tapeline::perf {

std::string in_columns(const TextRows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += column == 0 ? fmt::format("{:<{}}", row[column], widths[column])
                          : fmt::format("  {:>{}}", row[column], widths[column]);
    }
    std::ranges::replace_if(
        line, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, '?');
    text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string show_rate(double rate) {
  if (rate >= 999'500) {
    return fmt::format("{:g}M", std::stod(fmt::format("{:.3g}", rate / 1e6)));
  }
  return rate >= 999.5 ? fmt::format("{:.3g}k", rate / 1e3) : fmt::format("{:.3g}", rate);
}

std::string show_nanoseconds(double nanoseconds) {
  const std::chrono::nanoseconds size(std::llround(std::min(std::abs(nanoseconds), 9e18)));
  return (nanoseconds <= -0.5 ? "-" : "") + engine::show_duration(size);
}

std::string verdict_of(const HostCheck& check) {
  if (check.verdict == HostCheck::Verdict::unknown) {
    return "unknown";
  }
  return check.verdict == HostCheck::Verdict::ok ? "ok" : "change";
}

}  // namespace tapeline::perf
