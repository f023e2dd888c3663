#include "job_flags.hpp"

#include <tapeline/pinning/region.hpp>

#include "merge_flags.hpp"

namespace tapeline::cli {
namespace {

OptionFlags options_of(const Flags& flags, JobFile& job) {
  return {flags, [&job](const std::string& option, const std::string& value) {
            job.options.emplace_back(option, value);
          }};
}

void add_job_flags(const Flags& flags, JobFile& job) {
  flags.argument("JOB", "A job file in TOML", [&job](const std::string& path) { job.path = path; });
  const OptionFlags placement =
      options_of(flags, job).under("Placement (default: as the job file says)");
  placement.repeated("--width", "REGION=N", "The width of a region; it may repeat");
  placement.value("--fusion-type", "noChannelInfluence|channelIsolation|channelExlocation",
                  "How channels bear on fusion");
  placement.value("--fusion-scheme", "automatic|manual|legacy", "How many elements to make");
  placement.value("--elements", "N", "The count that the manual scheme aims at");
  placement.value("--cpus", "LIST", "The CPUs to use, as 2,4 or 0-3");
}

}  // namespace

void add_run_flags(const Flags& flags, RunCommand& command) {
  const OptionFlags options = options_of(flags, command.job);
  add_live_flags(options);
  add_waiting_flags(options);
  add_report_flags(options, command.allow_loss);
  add_job_flags(flags, command.job);
  add_sorting_flags(options.under("Sorting"));
}

void add_plan_flags(const Flags& flags, PlanCommand& command) {
  flags.toggle("--json", "Write the elements as JSON", command.json);
  flags.toggle("--dot", "Write the graph for Graphviz", command.dot);
  flags.text("--topology", "MACHINE",
             "Plan for 'pack:2 l3:2 core:4 pu:2', or for a file from `lstopo --of xml`",
             command.topology);
  add_job_flags(flags, command.job);
}

void add_resize_flags(const Flags& flags, ResizeCommand& command) {
  flags.argument("NAME", "A running job of yours",
                 [&command](const std::string& text) { command.name = parse_name("NAME", text); });
  flags.argument("REGION", "One of its regions", [&command](const std::string& text) {
    command.region = parse_name("REGION", text);
  });
  flags.argument("WIDTH", "The new number of channels", [&command](const std::string& text) {
    command.width = engine::parse_count_up_to(Region::max_width, "WIDTH", text);
  });
}

}  // namespace tapeline::cli
