#include "bench/doctor_command.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <tapeline/feeds/errors.hpp>
#include <tapeline/perf/host_probes.hpp>

#include "messages.hpp"

namespace tapeline::cli {
namespace {

std::string report_of(const std::vector<HostCheck>& checks, std::ptrdiff_t findings) {
  std::string text;
  for (const auto& [name, value] : describe_host()) {
    text += fmt::format("{:<27}{}\n", name, value);
  }
  text += '\n';
  for (const HostCheck& check : checks) {
    text += fmt::format("{:<9}{:<17} {}\n", perf::verdict_of(check), check.name, check.found);
    if (!check.advice.empty()) {
      text += fmt::format("{:<27}{}\n", "", check.advice);
    }
  }
  return text +
         fmt::format("\n{} of {} checks found something to change.\n", findings, checks.size());
}

}  // namespace

void add_doctor_flags(const Flags& flags, DoctorCommand& command) {
  flags.parsed("--cpus", "LIST",
               "Those that the run will have (default: the isolated ones, or all that are allowed)",
               command.cpus, engine::parse_cpus);
  flags.parsed("--measure", "TIME|off", "How long to spin on each, for its jitter (default: 250ms)",
               command.measure, engine::parse_limit);
  flags.repeated("--iface", "NAME",
                 "An interface that feeds come to; it may repeat (default: all that are up)",
                 command.interfaces);
  flags.toggle("--strict", "Exit 1 if there is anything to change", command.strict);
  flags.toggle("--json", "Write the report as JSON", command.json);
}

ExitCode run(const DoctorCommand& command) {
  if (command.measure && *command.measure < std::chrono::milliseconds(1)) {
    throw UsageError("--measure: that is too short to see a stall. Give 1ms or more, or off.");
  }
  const Machine allowed = this_machine();
  const std::vector<unsigned> cpus =
      command.cpus.empty() ? likely_cpus(allowed) : allowed.restricted_to(command.cpus).cpu_ids();
  std::vector<HostCheck> checks = check_host(allowed, cpus);
  try {
    std::ranges::copy(perf::probe_network(command.interfaces), std::back_inserter(checks));
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--iface: {}", error.what()));
  }
  if (command.measure) {
    std::ranges::copy(perf::probe_host(cpus, *command.measure), std::back_inserter(checks));
  }
  const auto findings = std::ranges::count(checks, HostCheck::Verdict::change, &HostCheck::verdict);
  print(command.json ? perf::as_json(checks) : report_of(checks, findings));
  return command.strict && findings > 0 ? ExitCode::failed : ExitCode::done;
}

}  // namespace tapeline::cli
