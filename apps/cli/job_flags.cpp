#include "job_flags.hpp"

#include <tapeline/engine/job_file.hpp>
#include <tapeline/pinning/region.hpp>

#include "merge_flags.hpp"

namespace tapeline::cli {
namespace {

void add_job_flags(const Flags& flags, JobFlags& job) {
  flags.argument("JOB", "A job file in TOML", [&job](const std::string& path) { job.path = path; });
  const Flags placement = flags.under("Placement (default: as the job file says)");
  placement.repeated("--width", "REGION=N", "The width of a region; it may repeat", job.widths);
  placement.choice("--fusion-type", job::fusion_type_words, "How channels bear on fusion",
                   job.type);
  placement.choice("--fusion-scheme", job::fusion_scheme_words, "How many elements to make",
                   job.scheme);
  placement.parsed("--elements", "N", "The count that the manual scheme aims at", job.elements,
                   job::parse_count);
  placement.parsed("--cpus", "LIST", "The CPUs to use, as 2,4 or 0-3", job.cpus, job::parse_cpus);
}

}  // namespace

void add_run_flags(const Flags& flags, RunCommand& command) {
  add_live_flags(flags, command.settings);
  flags.choice("--idle", job::idle_words,
               "How to wait for input (default: spin if live, or else backoff)", command.idle);
  flags.toggle("--no-pin", "Let the OS move its threads, as runs that share a host need",
               command.settings.unpinned);
  add_report_flags(flags, command.settings, command.allow_loss);
  add_job_flags(flags, command.job);
  add_sorting_flags(flags.under("Sorting"), command.settings);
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
    command.width = job::parse_count_up_to(Region::max_width, "WIDTH", text);
  });
}

}  // namespace tapeline::cli
