#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include <tapeline/perf/host_probes.hpp>
#include <tapeline/perf/schedule.hpp>
#include <tapeline/perf/two_cores.hpp>

#include "perf/rig/jitter.hpp"

namespace tapeline::perf {
namespace {

using enum HostCheck::Verdict;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr std::size_t most_cpus = 8;

HostCheck jitter_of(unsigned cpu, std::chrono::nanoseconds duration) {
  const Jitter jitter = measure_jitter(cpu, duration);
  HostCheck check{fmt::format("jitter on CPU {}", cpu), ok, "no stall of 1us or more"};
  if (jitter.stalls_a_second > 0) {
    check.found = fmt::format(
        "{:.0f} stalls a second, of {:.1f}us at the median and {:.0f}us at most: {:.3f}% of the "
        "time",
        jitter.stalls_a_second, Microseconds(jitter.median).count(),
        Microseconds(jitter.longest).count(), 100 * jitter.share_lost);
  }
  // Above this, stalls and not the engine decide the p99.99.
  if (jitter.share_lost > 1e-4) {
    check.verdict = change;
    check.advice =
        "Isolate it and move interrupts off it. What is left is firmware (turn off power "
        "management in the BIOS) or a hypervisor (use dedicated cores, or bare metal).";
  }
  return check;
}

HostCheck crossings_from(const std::vector<unsigned>& cpus) {
  HostCheck check{"core to core", unknown, "it needs two CPUs"};
  std::vector<double> times;
  for (std::size_t other = 1; other < cpus.size(); ++other) {
    std::vector<double> samples(15);
    std::ranges::generate(samples, [&] { return probe_cache_line({cpus[0], {cpus[other]}}); });
    check.found = fmt::format(
        "{} {:.0f}ns to CPU {}",
        other == 1 ? fmt::format("from CPU {}, a cache line takes", cpus[0]) : check.found + ',',
        times.emplace_back(median(samples)), cpus[other]);
    check.verdict = std::ranges::max(times) < distant_crossing ? ok : change;
  }
  if (check.verdict == change) {
    check.advice =
        "Choose CPUs under one L3 cache, as `tapeline plan` shows them. In a virtual machine, pin "
        "its CPUs to such cores.";
  }
  return check;
}

}  // namespace

std::vector<HostCheck> probe_host(std::vector<unsigned> cpus, std::chrono::nanoseconds duration) {
  std::vector<HostCheck> checks;
  // The highest are those that it suggests isolating.
  if (cpus.size() > most_cpus) {
    const auto kept = cpus.end() - most_cpus;
    checks.push_back({"jitter", unknown,
                      fmt::format("CPUs {} were not measured; name up to {} with --cpus",
                                  format_cpu_list({cpus.begin(), kept}), most_cpus)});
    cpus.erase(cpus.begin(), kept);
  }
  std::ranges::transform(cpus, std::back_inserter(checks),
                         [duration](unsigned cpu) { return jitter_of(cpu, duration); });
  checks.push_back(crossings_from(cpus));
  return checks;
}

}  // namespace tapeline::perf
