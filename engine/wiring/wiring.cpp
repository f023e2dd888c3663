#include "engine/wiring/wiring.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace tapeline::engine {
namespace {

/// Gives the stages that have either label the lower of the two.
void join_labels(std::vector<Stage>& stages, std::size_t Stage::* label, std::size_t a,
                 std::size_t b) {
  const std::size_t kept = std::min(stages[a].*label, stages[b].*label);
  const std::size_t given_up = std::max(stages[a].*label, stages[b].*label);
  for (Stage& stage : stages) {
    stage.*label = stage.*label == given_up ? kept : stage.*label;
  }
}

std::string_view word_for(Content content) {
  constexpr std::array<std::string_view, 4> words{"trades", "a table's rows", "bars",
                                                  "rejected records"};
  return words.at(static_cast<std::size_t>(content));
}

UsageError clash(const Link& link, Content content, const Link& other, Content other_content) {
  const auto name_of = [](const InputLink& input) {
    return input.errors ? input.from + ".errors" : input.from;
  };
  return link.input->written.error(
      {}, fmt::format("'{}' gives {}, and cannot meet '{}', which gives {}. Keep the two apart.",
                      name_of(*link.input), word_for(content), name_of(*other.input),
                      word_for(other_content)));
}

}  // namespace

Wiring::Wiring(const JobGraph& job) : job_(&job), stages_(stages_in_order(job)) {
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    stages_[index].source_set = stages_[index].split = index;
  }
  connect_splits();
  find_contents();
}

void Wiring::settle_content(Records records) noexcept {
  constexpr std::array by_records{Content::rows, Content::trades, Content::packets};
  for (Stage& stage : stages_) {
    if (stage.content != Content::rejects && stage.content != Content::bars) {
      stage.content = by_records[static_cast<std::size_t>(records)];
    }
  }
}

void Wiring::connect_splits() {
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    for (const Link& link : stages_[index].links) {
      if (is_in_channel(stages_[index])) {
        join_labels(stages_, &Stage::split, index, link.from);
      }
    }
  }
}

void Wiring::find_contents() {
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    Stage& stage = stages_[index];
    if (stage.is(OperatorKind::source)) {
      stage.content =
          stage.spec->settings.records == Records::rows ? Content::rows : Content::trades;
      continue;
    }
    // The lowest stage of a split is its first lane, and all its lanes carry one kind of record.
    const Link& first = (stage.is_lane ? stages_[stage.split] : stage).links.front();
    stage.content = content_of(first);
    for (const Link& link : stage.links) {
      if (content_of(link) != stage.content) {
        throw clash(link, content_of(link), first, stage.content);
      }
      if (stage.content == Content::trades || stage.content == Content::rows) {
        join_labels(stages_, &Stage::source_set, index, link.from);
        join_labels(stages_, &Stage::source_set, index, first.from);
      }
    }
    if (stage.is(OperatorKind::bars)) {
      if (stage.content != Content::trades) {
        throw first.input->written.error(
            {}, fmt::format("bars are made of trades, and '{}' gives {}.", first.input->from,
                            word_for(stage.content)));
      }
      stage.content = Content::bars;
    }
  }
}

std::vector<std::size_t> Wiring::readers_of(std::size_t stage, bool errors,
                                            std::optional<std::size_t> channel) const {
  std::vector<std::size_t> readers;
  for (std::size_t index = stage + 1; index < stages_.size(); ++index) {
    const Stage& reader = stages_[index];
    for (const Link& link : reader.links) {
      if (link.from == stage && link.errors == errors && (!channel || reader.runs_in(*channel))) {
        readers.push_back(index);
      }
    }
  }
  return readers;
}

std::vector<std::vector<Link>> Wiring::inputs_of(const Stage& reader, std::size_t channel) const {
  std::vector<std::vector<Link>> inputs;
  for (const Link& link : reader.links) {
    const Stage& writer = stages_[link.from];
    if (is_in_channel(reader)) {
      if (writer.runs_in(channel)) {
        inputs.push_back({link});
      }
      continue;
    }
    const auto shared = std::ranges::find_if(inputs, [&](const std::vector<Link>& input) {
      const Stage& other = stages_[input.front().from];
      // A merge has an order of its own, and so have bars.
      const bool by_number = (writer.channel && other.channel) ||
                             (!reader.is(OperatorKind::merge) && content_of(link) != Content::bars);
      return writer.region && by_number && writer.split == other.split &&
             link.errors == input.front().errors;
    });
    (shared == inputs.end() ? inputs.emplace_back() : *shared).push_back(link);
  }
  return inputs;
}

std::optional<std::size_t> Wiring::gatherer_of(std::size_t source) const {
  const std::vector<std::size_t> readers = readers_of(source, /*errors=*/false);
  const bool is_gathered = stages_[source].is(OperatorKind::source) && readers.size() == 1 &&
                           stages_[readers.front()].is(OperatorKind::merge);
  return is_gathered ? std::optional(readers.front()) : std::nullopt;
}

std::optional<std::size_t> Wiring::only_merge_of(std::size_t source_set) const {
  const std::vector<std::size_t> sources = members_of(source_set, OperatorKind::source);
  const std::vector<std::size_t> merges = members_of(source_set, OperatorKind::merge);
  if (merges.empty() && sources.size() == 1) {
    return sources.front();
  }
  const bool gathers_all =
      merges.size() == 1 && stages_[merges.front()].links.size() == sources.size() &&
      std::ranges::all_of(sources,
                          [this](std::size_t one) { return gatherer_of(one).has_value(); });
  return gathers_all ? std::optional(merges.front()) : std::nullopt;
}

std::vector<std::size_t> Wiring::members_of(std::size_t source_set, OperatorKind kind) const {
  std::vector<std::size_t> members;
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    if (stages_[index].source_set == source_set && stages_[index].is(kind)) {
      members.push_back(index);
    }
  }
  return members;
}

}  // namespace tapeline::engine
