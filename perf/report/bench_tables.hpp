#pragma once

// What the text, the JSON and the page of a bench share.

#include <cstddef>
#include <string>
#include <vector>

#include <tapeline/perf/bench_report.hpp>
#include <tapeline/perf/text.hpp>

namespace tapeline::perf {

[[nodiscard]] std::string path_word(const BenchOptions& options);
[[nodiscard]] std::string dispatch_word(const BenchOptions& options);
[[nodiscard]] std::string show_quantile(const Histogram& histogram, double share);

/// One for each part of the latency at the main rate, and for the baseline.
[[nodiscard]] std::vector<TextRows> percentile_tables(const BenchReport& report);
[[nodiscard]] TextRows rate_table(const BenchResult& result);
[[nodiscard]] TextRows ports_table(const BenchReport& report);
/// The first so many contenders are in that table, since queues in memory say nothing of a wire.
[[nodiscard]] std::size_t contenders_by_ports(const BenchReport& report);
/// The floor under sockets has another name for each way of reading them.
[[nodiscard]] std::string name_by_ports(const BenchReport& report, std::size_t contender);

}  // namespace tapeline::perf
