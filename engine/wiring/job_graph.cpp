#include "engine/wiring/job_graph.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <tapeline/pinning/region.hpp>

#include "engine/job_file/section.hpp"
#include "engine/plan/path_options.hpp"

namespace tapeline::engine {
namespace {

void set_width(JobGraph& job, std::string_view flag, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string_view name = assignment.substr(0, equals);
  const auto region = std::ranges::find(job.regions, name, &RegionSpec::name);
  if (equals == std::string_view::npos || region == job.regions.end()) {
    throw UsageError(fmt::format("{}: '{}' is not REGION=N for a region of this job.{}", flag,
                                 assignment, suggestion(name, names_of(job.regions))));
  }
  if (!region->names.empty()) {
    throw UsageError(
        fmt::format("{}: '{}' is an extension point: it has a channel for each name.", flag, name));
  }
  region->width = parse_count_up_to(Region::max_width, flag, assignment.substr(equals + 1));
  region->max_width = std::max(region->max_width, region->width);
}

bool says_where_it_runs(const OperatorSpec& spec) noexcept {
  const NodeOptions& place = spec.placement;
  return spec.region || place.cpu || place.isolate || !place.colocate.empty() ||
         !place.exlocate.empty();
}

bool is_live_source(const OperatorSpec& spec) {
  return spec.kind == OperatorKind::source && std::ranges::any_of(spec.settings.inputs, is_url);
}

// Each thread of a live run spins, and a trade that changes core waits for its cache line.
void keep_live_path_together(JobGraph& job) {
  if (!job.settings.cpus.empty() || job.fusion.scheme != FusionScheme::automatic ||
      std::ranges::none_of(job.operators, is_live_source)) {
    return;
  }
  for (OperatorSpec& spec : job.operators) {
    const bool is_on_path =
        spec.kind == OperatorKind::source ? is_live_source(spec) : spec.kind != OperatorKind::sink;
    if (is_on_path && !says_where_it_runs(spec)) {
      spec.placement.colocate = {"live path"};
    }
  }
}

}  // namespace

std::string Written::at(std::string_view key) const {
  if (file.empty()) {
    std::string option(key);
    std::ranges::replace(option, '_', '-');
    return key.empty() ? what : "<<" + option + ">>";
  }
  const auto found = key_lines.find(key);
  return fmt::format("{}: line {}{}{}{}{}", file, found == key_lines.end() ? line : found->second,
                     what.empty() ? "" : ": ", what, key.empty() ? "" : ": ", key);
}

UsageError Written::error(std::string_view key, std::string_view message) const {
  const std::string place = at(key);
  if (file.empty()) {
    return UsageError(fmt::format("{}{}{}", place, place.empty() ? "" : ": ", message));
  }
  return {file, std::string_view(place).substr(file.size() + 2), message};
}

void apply_fusion(const JobSettings& settings, FusionOptions& fusion) noexcept {
  fusion.scheme =
      settings.fusion_scheme.value_or(settings.elements ? FusionScheme::manual : fusion.scheme);
  fusion.type = settings.fusion_type.value_or(fusion.type);
  fusion.elements = settings.elements.value_or(fusion.elements);
}

void place_operators(JobGraph& job) {
  job.name = job.settings.name.value_or(job.name);
  apply_fusion(job.settings, job.fusion);
  for (const std::string& assignment : job.settings.widths) {
    set_width(job, "<<width>>", assignment);
  }
  keep_live_path_together(job);
}

}  // namespace tapeline::engine
