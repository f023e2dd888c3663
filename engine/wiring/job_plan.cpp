#include "engine/wiring/job_plan.hpp"

#include <set>

#include <fmt/format.h>

#include <tapeline/pinning/detail/resize_rules.hpp>
#include <tapeline/pinning/machine.hpp>

#include "engine/graph/graph_builder.hpp"

namespace tapeline::engine {
namespace {

/// A job's graph with nothing to read or write.
struct EmptyGraph {
  EmptyGraph(const Wiring& wiring, const std::vector<std::size_t>& widths)
      : outputs(wiring), builder(wiring, widths, nullptr, outputs, graph) {}

  JobOutputs outputs;
  Graph graph;
  GraphBuilder builder;
};

void check_input_options(const JobGraph& job, const OperatorSpec& spec) {
  for (const std::string& argument : spec.settings.inputs) {
    try {
      blaming(spec.written, "from", [&] { return parse_input(argument, job.settings); });
    } catch (const feeds::FeedError&) {
      continue;  // A pattern may match on the day, or on the machine, that the job is for.
    }
  }
}

void check_cpus(const JobGraph& job, const std::string& topology) {
  Machine machine;
  try {
    machine = topology.empty() ? this_machine() : other_machine(topology);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("<<topology>>: {}", error.what()));
  }
  machine = machine.restricted_to(job.settings.cpus);
  for (const OperatorSpec& spec : job.operators) {
    try {
      static_cast<void>(machine.cpu(spec.placement.cpu.value_or(machine.cpus.front().id)));
    } catch (const CpuError& error) {
      throw spec.written.error("cpu", error.what());
    }
  }
}

UsageError with_lines(const JobGraph& job, const ConstraintError& error) {
  std::set<std::size_t> lines;
  for (const std::string& node : error.nodes()) {
    const Written& written =
        std::ranges::find(job.operators, node.substr(0, node.find('[')), &OperatorSpec::name)
            ->written;
    for (const char* const key : {"colocate", "exlocate", "isolate", "cpu"}) {
      if (const auto line = written.key_lines.find(key); line != written.key_lines.end()) {
        lines.insert(line->second);
      }
    }
  }
  return UsageError{
      fmt::format("{}: line {}: {}", job.written.file, fmt::join(lines, ", line "), error.what())};
}

}  // namespace

std::vector<std::size_t> widths_of(const JobGraph& job) {
  std::vector<std::size_t> widths(job.regions.size());
  std::ranges::transform(job.regions, widths.begin(), &RegionSpec::width);
  return widths;
}

RunOptions run_options_of(const JobGraph& job) {
  return {.cpus = job.settings.cpus,
          .pin = !job.settings.unpinned,
          .idle = job.settings.idle.value_or(Idle::backoff),
          .fusion = job.fusion};
}

GraphPlan plan_job(const JobGraph& job, const std::string& topology) {
  try {
    const Wiring wiring(job);
    check_wiring(wiring);
    for (const OperatorSpec& spec : job.operators) {
      check_input_options(job, spec);
    }
    const EmptyGraph empty(wiring, widths_of(job));
    check_cpus(job, topology);
    return empty.graph.plan(run_options_of(job), topology);
  } catch (const ConstraintError& error) {
    throw with_lines(job, error);
  }
}

std::size_t check_new_width(const Wiring& wiring, std::vector<std::size_t> widths,
                            const std::string& region, std::size_t width) {
  EmptyGraph before(wiring, widths);
  const std::size_t index = detail::check_resize(detail::blueprint_of(before.graph).shape(), region,
                                                 width, wiring.job().fusion);
  widths[index] = width;
  try {
    static_cast<void>(EmptyGraph(wiring, widths).graph.plan(run_options_of(wiring.job())));
  } catch (const ConstraintError& error) {
    throw ResizeError(fmt::format("at a width of {}, {}", width, error.what()));
  }
  return index;
}

}  // namespace tapeline::engine
