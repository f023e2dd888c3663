#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "engine/job_file/section.hpp"
#include "engine/wiring/wiring.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::engine {
namespace {

std::size_t index_of(const std::vector<std::string_view>& names, const std::string& name,
                     const Written& written, std::string_view key, std::string_view missing) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    const std::string hint = suggestion(name, names);
    throw written.error(key, fmt::format("{} {}.{}", missing, feeds::excerpt(name),
                                         hint.empty() ? " Check its spelling, or add it." : hint));
  }
  return static_cast<std::size_t>(found - names.begin());
}

Stage resolve(const JobGraph& job, const OperatorSpec& spec,
              const std::vector<std::string_view>& operator_names) {
  Stage stage{&spec};
  if (spec.region) {
    stage.region =
        index_of(names_of(job.regions), *spec.region, spec.written, "region", "there is no region");
  }
  if (spec.channel) {
    if (!stage.region || job.regions[*stage.region].names.empty()) {
      throw spec.written.error("channel",
                               "only the operators of an extension point have one. Put it in a "
                               "region that has names = [...].");
    }
    const std::vector<std::string>& names = job.regions[*stage.region].names;
    stage.channel = index_of({names.begin(), names.end()}, *spec.channel, spec.written, "channel",
                             "its region has no channel");
  }
  for (const InputLink& input : spec.inputs) {
    const std::size_t from =
        index_of(operator_names, input.from, input.written, {}, "there is no operator");
    if (job.operators[from].kind == OperatorKind::sink) {
      throw input.written.error(
          {},
          fmt::format("'{}' is a sink, and passes nothing on. Read what it reads.", input.from));
    }
    if (std::ranges::any_of(stage.links, [&](const Link& link) {
          return link.from == from && link.errors == input.errors;
        })) {
      throw input.written.error(
          {},
          fmt::format("'{}' is there twice, so each record would be. Name it once.", input.from));
    }
    stage.links.push_back({from, input.errors, &input});
  }
  return stage;
}

/// Orders units, each of them one or more operators, by a search from each to those it reads.
class UnitOrder {
 public:
  using Explain = std::string (*)(const std::string& path);

  UnitOrder(const std::vector<Stage>& stages, std::vector<std::size_t> unit_of, Explain explain)
      : stages_(&stages), unit_of_(std::move(unit_of)), explain_(explain), rank_(stages.size()) {
    // From the sinks, so that sources are numbered as the merges list them, which settles ties.
    for (const bool sinks : {true, false}) {
      for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        if (stages[stage].is(OperatorKind::sink) == sinks) {
          visit(unit_of_[stage]);
        }
      }
    }
  }

  [[nodiscard]] std::size_t rank_of(std::size_t stage) const { return rank_[unit_of_[stage]]; }

 private:
  struct Step {
    std::size_t unit;
    const Stage* reader;
    const Link* link;
  };

  void visit(std::size_t unit) {
    if (rank_[unit] != 0) {
      return;
    }
    if (const auto start = std::ranges::find(path_, unit, &Step::unit); start != path_.end()) {
      std::string steps;
      for (auto step = start; step != path_.end(); ++step) {
        steps += fmt::format("{}'{}' reads '{}'", steps.empty() ? "" : ", ",
                             step->reader->spec->name, step->link->input->from);
      }
      throw start->link->input->written.error({}, explain_(steps));
    }
    for (std::size_t stage = 0; stage < stages_->size(); ++stage) {
      if (unit_of_[stage] == unit) {
        visit_inputs(stage);
      }
    }
    rank_[unit] = ++ranked_;
  }

  void visit_inputs(std::size_t stage) {
    const Stage& reader = (*stages_)[stage];
    for (const Link& link : reader.links) {
      if (unit_of_[link.from] != unit_of_[stage] || link.from == stage) {
        path_.push_back({unit_of_[stage], &reader, &link});
        visit(unit_of_[link.from]);
        path_.pop_back();
      }
    }
  }

  const std::vector<Stage>* stages_;
  std::vector<std::size_t> unit_of_;
  Explain explain_;
  std::vector<std::size_t> rank_;  // From 1, once a unit's inputs all have theirs.
  std::size_t ranked_ = 0;
  std::vector<Step> path_;
};

/// For each operator, where its region or itself comes, and where it comes among all operators.
std::vector<std::pair<std::size_t, std::size_t>> ranks_of(const std::vector<Stage>& stages) {
  std::vector<std::size_t> alone(stages.size());
  std::vector<std::size_t> by_region(stages.size());
  std::map<std::size_t, std::size_t> first_in_region;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const std::optional<std::size_t> region = stages[stage].region;
    alone[stage] = stage;
    by_region[stage] = region ? first_in_region.emplace(*region, stage).first->second : stage;
  }
  const UnitOrder operators(stages, alone, [](const std::string& path) {
    return fmt::format("there is a cycle: {}. Records flow one way; remove an input.", path);
  });
  const UnitOrder regions(stages, by_region, [](const std::string& path) {
    return fmt::format("records leave a region and come back to it: {}. Use a second region.",
                       path);
  });
  std::vector<std::pair<std::size_t, std::size_t>> ranks(stages.size());
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    ranks[stage] = {regions.rank_of(stage), operators.rank_of(stage)};
  }
  return ranks;
}

bool is_same_lane(const Stage& lane, const Stage& reader, const Link& link) {
  const Link& other = lane.links.front();
  return lane.region == reader.region &&
         lane.spec->channel.has_value() == reader.channel.has_value() && other.from == link.from &&
         other.errors == link.errors &&
         lane.style() == link.input->style.value_or(DispatchStyle::broadcast) &&
         other.input->expression == link.input->expression;
}

/// The index of the lane that brings `link` into the reader's region. Operators that are sent the
/// same records share theirs, so that they see one numbering.
std::size_t lane_for(std::vector<Stage>& stages, const Stage& reader, const Link& link) {
  const auto found = std::ranges::find_if(stages, [&](const Stage& stage) {
    return stage.is_lane && is_same_lane(stage, reader, link);
  });
  const auto index = static_cast<std::size_t>(found - stages.begin());
  if (found == stages.end()) {
    stages.push_back(
        {.spec = reader.spec, .is_lane = true, .region = reader.region, .links = {link}});
  }
  return index;
}

}  // namespace

std::vector<Stage> stages_in_order(const JobGraph& job) {
  const std::vector<std::string_view> names = names_of(job.operators);
  std::vector<Stage> stages;
  stages.reserve(job.operators.size());
  for (const OperatorSpec& spec : job.operators) {
    stages.push_back(resolve(job, spec, names));
  }
  std::vector<std::pair<std::size_t, std::size_t>> ranks = ranks_of(stages);

  for (std::size_t index = 0; index < job.operators.size(); ++index) {
    Stage reader = stages[index];
    for (Link& link : reader.links) {
      if (reader.region && stages[link.from].region != reader.region) {
        link = {lane_for(stages, reader, link), false, link.input};
        ranks.resize(stages.size(), {ranks[index].first, 0});
      } else if (link.input->style) {
        throw link.input->written.error(
            "dispatch", reader.region ? "both operators are in one region, so each channel reads "
                                        "its own. Leave it out."
                                      : "this operator is in no region. Add region = \"NAME\".");
      }
    }
    stages[index] = std::move(reader);
  }

  std::vector<std::size_t> order(stages.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [&](std::size_t stage) { return ranks[stage]; });
  std::vector<std::size_t> new_index(stages.size());
  std::vector<Stage> ordered;
  ordered.reserve(stages.size());
  for (const std::size_t stage : order) {
    new_index[stage] = ordered.size();
    for (Link& link : ordered.emplace_back(stages[stage]).links) {
      link.from = new_index[link.from];
    }
  }
  return ordered;
}

}  // namespace tapeline::engine
