// A job's sources and merges. Each file of a source is a port: of the merge that alone reads the
// source, or else of a merge within the source.

#include <tapeline/core/detail/operators/milestones.hpp>

#include "engine/duplicates/duplicates.hpp"
#include "engine/graph/consolidating.hpp"
#include "engine/graph/graph_builder.hpp"
#include "engine/graph/trade_group.hpp"
#include "engine/plan/live_spec.hpp"
#include "engine/plan/merge_options.hpp"
#include "engine/plan/path_options.hpp"

namespace tapeline::engine {
namespace {

using feeds::Row;

template <class T>
class NoRecords final : public Source<T> {
 public:
  Step poll(std::chrono::nanoseconds /*now*/, Output<T>& /*output*/) override {
    return {.done = true};
  }
};

template <class T>
std::unique_ptr<Source<T>> or_no_records(std::unique_ptr<Source<T>> source) {
  if (source) {
    return source;
  }
  return std::make_unique<NoRecords<T>>();
}

std::string chain_port_name(std::uint32_t input) { return "input_" + std::to_string(input); }

/// By stage: whether it is this one, or is given its records.
std::vector<bool> stages_behind(const Wiring& wiring, std::size_t stage) {
  std::vector<bool> behind(wiring.stages().size());
  behind[stage] = true;
  for (std::size_t index = stage + 1; index < behind.size(); ++index) {
    behind[index] = std::ranges::any_of(
        wiring[index].links, [&](const Link& link) { return !link.errors && behind[link.from]; });
  }
  return behind;
}

bool leads_to_a_merge(const Wiring& wiring, std::size_t stage) {
  const std::vector<bool> behind = stages_behind(wiring, stage);
  for (std::size_t index = stage + 1; index < behind.size(); ++index) {
    if (behind[index] && wiring[index].is(OperatorKind::merge)) {
      return true;
    }
  }
  return false;
}

Upstream upstream_of(std::size_t stage, const Wiring& wiring, const SourceSet& sources,
                     const NodeNames& names) {
  Upstream upstream;
  const auto inputs = static_cast<std::uint32_t>(sources.plan().inputs.size());
  upstream.paired_in.resize(inputs);
  for (std::uint32_t input = 0; input < inputs; ++input) {
    const std::size_t source = sources.source_of(input);
    const std::vector<bool> behind = stages_behind(wiring, source);
    if (!behind[stage]) {
      continue;
    }
    const bool is_whole =
        source == stage || std::ranges::any_of(wiring[stage].links, [&](const Link& link) {
          return link.from == source && !link.errors;
        });
    (is_whole ? upstream.whole : upstream.indirect).push_back(input);
    for (std::size_t between = source; between < stage; ++between) {
      if (behind[between] && !names.operators[between].deduplicator.empty() &&
          stages_behind(wiring, between)[stage]) {
        upstream.paired_in[input] = static_cast<std::uint32_t>(between);
      }
    }
  }
  return upstream;
}

}  // namespace

// The node on whose thread a source's inputs are read.
std::string GraphBuilder::home_of_source(std::size_t index) const {
  const SourceSet* const sources = sources_of(index);
  if (sources != nullptr && sources->pipeline().merges_as_it_reads()) {
    return wiring_[wiring_.gatherer_of(index).value_or(index)].spec->name;
  }
  const bool has_ports_apart =
      wiring_.job().is_chain() && sources != nullptr && sources->plan().order != Order::stacked;
  return has_ports_apart ? chain_port_name(0) : wiring_[index].spec->name;
}

void GraphBuilder::offer_bad_records(std::size_t index, const std::string& home) {
  if (wiring_.readers_of(index, /*errors=*/true).empty()) {
    return;
  }
  SourceSet* const sources = wiring_[index].is(OperatorKind::source) ? sources_of(index) : nullptr;
  const Stream<Row> bad =
      graph_.source(plumbing_.helper_name(wiring_[index], "errors"),
                    or_no_records(sources != nullptr ? sources->take_bad_records(index) : nullptr),
                    {.part_of = home});
  plumbing_.offer(index, /*errors=*/true, 0, AnyStream::of(bad, home));
}

void GraphBuilder::add_source(std::size_t index) {
  const Stage& stage = wiring_[index];
  const SourceSet* const sources = sources_of(index);
  const std::optional<std::size_t> gatherer = wiring_.gatherer_of(index);
  const bool merges_as_it_reads = sources != nullptr && sources->pipeline().merges_as_it_reads();
  offer_bad_records(index, home_of_source(index));
  if (merges_as_it_reads) {
    if (!gatherer) {
      offer_in_order(index, AnyStream::of(add_merging_source(index), stage.spec->name));
    }
    return;
  }
  std::vector<MergePort> ports = add_ports(index);
  if (gatherer) {
    gathered_[index] = std::move(ports);
  } else if (needs_inner_merge(index, ports)) {
    JobSettings flags = sources->plan().job;
    flags.late = Late::pass;
    flags.group_by.clear();
    flags.max_ahead.reset();
    const std::string name = names_.operators[index].inner_merge =
        plumbing_.helper_name(stage, "merge");
    offer_in_order(index, merge_ports(index, name, {.part_of = stage.spec->name}, flags, ports));
  } else {
    offer_in_order(index, ports.front().stream);
  }
}

std::vector<GraphBuilder::MergePort> GraphBuilder::add_ports(std::size_t index) {
  const Stage& stage = wiring_[index];
  const OperatorSpec& spec = *stage.spec;
  SourceSet* const sources = sources_of(index);
  std::vector<SourceSet::SourcePort> opened;
  if (sources != nullptr) {
    opened = sources->take_ports(index);
  }
  const bool is_empty = opened.empty();
  opened.resize(is_empty ? 1 : opened.size());
  // The inputs of a chain may be read on several threads, and those of a job's source share its
  // one.
  const bool are_apart = home_of_source(index) != spec.name;
  NodeOptions common = spec.placement;
  common.heavy = !std::ranges::all_of(spec.settings.inputs, is_url);
  common.interface = interface_of(spec.settings.inputs);
  if (bypasses_kernel(spec.settings.inputs)) {
    common.colocate.emplace_back("receiver=xdp");  // An interface's rings have one reader.
  }
  std::vector<MergePort> ports;
  for (SourceSet::SourcePort& port : opened) {
    std::string name = spec.name;
    NodeOptions options = common;
    if (are_apart) {
      name = chain_port_name(port.first_input);
      const auto& udp = sources->plan().inputs[port.first_input].udp;
      options.heavy = !sources->plan().is_live;
      options.interface = udp ? udp->lines.front().interface : "";
    } else if (!ports.empty()) {
      name = plumbing_.helper_name(stage, "port");
      options = {.part_of = spec.name};
    }
    if (wiring_.job().is_chain() ? !port.title.empty() : opened.size() > 1) {
      names_.titles[name] = wiring_.job().is_chain() ? port.title : spec.name + ' ' + port.title;
    }
    names_.operators[index].own.push_back(name);
    const AnyStream stream = with_type(stage.content, [&]<class T>() {
      auto node = or_no_records(std::move(std::get<std::unique_ptr<Source<T>>>(port.source)));
      return AnyStream::of(graph_.source(name, std::move(node), options),
                           are_apart ? name : spec.name);
    });
    ports.push_back({stream, is_empty ? std::nullopt : std::optional(port.first_input), is_empty});
  }
  return ports;
}

// With no merge of the user's to judge a pipe's order, this one flags what is late.
bool GraphBuilder::needs_inner_merge(std::size_t index, const std::vector<MergePort>& ports) const {
  const SourceSet* const sources = sources_of(index);
  if (sources == nullptr || !ports.front().input) {
    return false;
  }
  const Plan& plan = sources->plan();
  return ports.size() > 1 ||
         (plan.order == Order::streaming &&
          (plan.inputs[ports.front().input.value()].reorder ||
           wiring_.members_of(wiring_[index].source_set, OperatorKind::merge).empty()));
}

Stream<Trade> GraphBuilder::add_merging_source(std::size_t index) {
  const OperatorSpec& spec = *wiring_[index].spec;
  NodeOptions options = spec.placement;
  options.heavy = true;
  options.capacity.reset();
  names_.operators[index].own = {spec.name};
  return graph_.source(spec.name, std::get<0>(sources_of(index)->take_merging_source()), options);
}

void GraphBuilder::add_merge_stage(std::size_t index) {
  const Stage& stage = wiring_[index];
  const OperatorSpec& spec = *stage.spec;
  const SourceSet* const sources = sources_of(index);
  if (stage.content == Content::trades) {
    blaming(spec.written, {}, [&] {
      static_cast<void>(trade_key_of(spec.settings));
      static_cast<void>(TradeGroup(spec.settings.group_by, no_names_));
    });
  }
  if (wiring_.job().is_chain() && sources != nullptr && sources->plan().order == Order::stacked) {
    const AnyStream stacked = gathered_.at(stage.links.front().from).front().stream;
    offer_bad_records(index, stacked.home);  // There are none, since nothing is merged.
    offer_in_order(index, stacked);
    return;
  }
  AnyStream merged;
  if (sources != nullptr && sources->pipeline().merges_as_it_reads() &&
      sources->only_merge() == index) {
    merged = AnyStream::of(add_merging_source(index), spec.name);
  } else {
    std::vector<MergePort> ports;
    for (const std::vector<Link>& links : wiring_.inputs_of(stage)) {
      if (const auto gathered = gathered_.find(links.front().from); gathered != gathered_.end()) {
        ports.insert(ports.end(), gathered->second.begin(), gathered->second.end());
      } else {
        ports.push_back({plumbing_.take_input(stage, 0, links)});
      }
    }
    // The others then have the numbers that the plan gave them.
    std::ranges::stable_partition(ports, std::logical_not(), &MergePort::is_empty);
    names_.operators[index].own = {spec.name};
    merged = merge_ports(index, spec.name, options_of(index), spec.settings, ports);
  }
  with_type(stage.content,
            [&]<class T>() { offer_errors<T>(index, 0, merged.as<T>(), spec.name); });
  offer_in_order(index, merged);
}

AnyStream GraphBuilder::merge_ports(std::size_t index, const std::string& name,
                                    const NodeOptions& placement, const JobSettings& flags,
                                    const std::vector<MergePort>& ports) {
  const Stage& stage = wiring_[index];
  const SourceSet* const sources = sources_of(index);
  const RecordContext& context = context_of(index);
  const bool has_pipes = sources != nullptr && sources->has_pipes();
  const Plan own{.job = flags,
                 .order = flags.asks_for_streaming() ? Order::streaming : Order::exact,
                 .hold = has_pipes ? flags.max_hold : std::nullopt};
  const Plan& plan = sources == nullptr || stage.content == Content::bars ? own : sources->plan();

  std::vector<std::optional<std::uint32_t>> inputs(ports.size());
  std::ranges::transform(ports, inputs.begin(), &MergePort::input);
  MergeNode node;
  node.name = name;
  node.placement = placement;
  node.options = blaming(stage.spec->written, {},
                         [&] { return merge_options_for(plan, flags, context.keys, inputs); });
  const std::size_t share = node.placement.capacity.value_or(~std::size_t{0}) / ports.size();
  node.options.capacity = stage.spec->placement.capacity.value_or(
      std::min(node.options.capacity, std::max<std::size_t>(share, 2)));
  // Where marks fall depends on timing, and so would what a later node takes for late.
  node.options.marks = plan.order == Order::exact || has_pipes;
  if (plan.order == Order::streaming && stage.content != Content::bars) {
    node.group_by = flags.group_by;
  }
  return with_type(stage.content, [&]<class T>() {
    std::vector<Stream<T>> streams(ports.size());
    std::ranges::transform(ports, streams.begin(),
                           [](const MergePort& port) { return port.stream.as<T>(); });
    return AnyStream::of(add_merge(graph_, node, context, streams), stage.spec->name);
  });
}

AnyStream GraphBuilder::without_duplicates(std::size_t index, AnyStream stream) {
  const Stage& stage = wiring_[index];
  const SourceSet* const sources = sources_of(index);
  if (sources == nullptr || stage.content != Content::trades) {
    return stream;
  }
  const Plan& plan = sources->plan();
  Upstream upstream = upstream_of(index, wiring_, *sources, names_);
  if (plan.is_live || plan.has_pipes()) {
    std::vector<std::optional<std::uint32_t>> ports(upstream.whole.begin(), upstream.whole.end());
    ports.resize(std::max<std::size_t>(ports.size(), 1));
    const JobSettings& flags = stage.is(OperatorKind::merge) ? stage.spec->settings : plan.job;
    upstream.max_hold = merge_options_for(plan, flags, context_of(index).keys, ports).max_hold;
  }
  upstream.resumption = context_of(index).resumption;
  auto node =
      make_deduplicating(plan, sources->inputs(), *context_of(index).names, std::move(upstream));
  if (!node) {
    return stream;
  }
  const std::string& name = names_.operators[index].deduplicator =
      plumbing_.role_name(stage, "deduplicate");
  return AnyStream::of(
      graph_.add(name, std::move(node), stream.as<Trade>(), {.part_of = stream.home}), stream.home);
}

AnyStream GraphBuilder::with_nbbo(std::size_t index, AnyStream stream) {
  const RecordContext& context = context_of(index);
  if (wiring_[index].content != Content::trades || !context.kinds.needs_nbbo()) {
    return stream;
  }
  const std::string& name = names_.operators[index].consolidator =
      plumbing_.role_name(wiring_[index], "nbbo");
  auto node = make_consolidating({context.names, context.kinds, context.trade_key, context.from});
  return AnyStream::of(
      graph_.add(name, std::move(node), stream.as<Trade>(), {.part_of = stream.home}), stream.home);
}

void GraphBuilder::offer_in_order(std::size_t index, AnyStream stream) {
  stream = with_hindsight(index, with_nbbo(index, without_duplicates(index, std::move(stream))));
  const Stage& stage = wiring_[index];
  const SourceSet* const sources = sources_of(index);
  const RecordContext& context = context_of(index);
  if (sources != nullptr && sources->plan().order == Order::exact &&
      stage.content != Content::bars && !context.keys.has_long_keys() &&
      leads_to_a_merge(wiring_, index)) {
    stream = with_type(stage.content, [&]<class T>() {
      std::int64_t T::* key = nullptr;
      if constexpr (std::is_same_v<T, Trade>) {
        key = context.trade_key;
      } else {
        key = &Row::key;
      }
      return AnyStream::of(graph_.add(plumbing_.helper_name(stage, "marks"),
                                      std::make_unique<detail::Milestones<T>>(key), stream.as<T>(),
                                      {.part_of = stream.home}),
                           stream.home);
    });
  }
  plumbing_.offer(index, /*errors=*/false, 0, stream);
}

}  // namespace tapeline::engine
