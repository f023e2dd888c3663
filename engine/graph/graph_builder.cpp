#include "engine/graph/graph_builder.hpp"

#include <tapeline/core/operators/bars.hpp>
#include <tapeline/core/operators/heartbeat.hpp>
#include <tapeline/core/operators/union.hpp>
#include <tapeline/feeds/words.hpp>

#include "engine/graph/operators.hpp"
#include "engine/replay/pacer.hpp"
#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::engine {
namespace {

using enum OperatorKind;
using feeds::Row;

/// When a record is replayed. One that has no such time goes at once.
struct PaceTime {
  // The time of a trade that is flagged says nothing of when it came.
  std::optional<std::int64_t> operator()(const Trade& trade) const noexcept {
    const bool has_time = trade.knows(TradeField::ts_recv) ||
                          !(trade.has(TradeFlag::late) || trade.has(TradeFlag::bad_time));
    return has_time ? std::optional(feeds::arrival_of(trade)) : std::nullopt;
  }
  std::optional<std::int64_t> operator()(const Row& row) const noexcept {
    return row.key >= from.value_or(row.key) ? std::optional(row.key) : std::nullopt;
  }

  std::optional<std::int64_t> from;
};

}  // namespace

GraphBuilder::GraphBuilder(const Wiring& wiring, const std::vector<std::size_t>& widths,
                           SourceSets* source_sets, JobOutputs& outputs, Graph& graph,
                           Replay* replay)
    : wiring_(wiring),
      source_sets_(source_sets),
      outputs_(outputs),
      replay_(replay),
      graph_(graph),
      plumbing_(wiring, graph, names_) {
  names_.operators.resize(wiring.stages().size());
  for (const RegionSpec& region : wiring.job().regions) {
    regions_.push_back(region.names.empty()
                           ? graph.region(region.name, {widths[regions_.size()], region.max_width})
                           : graph.extension_point(region.name, region.names));
  }
  for (std::size_t index = 0; index < wiring.stages().size(); ++index) {
    try {
      add_stage(index);
    } catch (const std::invalid_argument& error) {
      throw wiring[index].spec->written.error({}, error.what());
    }
  }
}

void GraphBuilder::add_stage(std::size_t index) {
  const Stage& stage = wiring_[index];
  if (stage.is(source)) {
    add_source(index);
  } else if (stage.is(merge)) {
    add_merge_stage(index);
  } else if (stage.is_lane && stage.split == index) {
    add_split(index);
  } else if (!stage.is_lane) {
    for (std::size_t channel = 0; channel < wiring_.channels_of(stage); ++channel) {
      if (stage.runs_in(channel)) {
        add_operator(index, channel);
      }
    }
  }
}

void GraphBuilder::add_operator(std::size_t index, std::size_t channel) {
  const Stage& stage = wiring_[index];
  const std::vector<AnyStream> inputs = plumbing_.take_inputs(stage, channel);
  const std::string name = plumbing_.name_of(stage, channel);
  if (stage.is(sink)) {
    add_sink(index, channel, inputs);
    return;
  }
  names_.operators[index].own.push_back(name);
  if (stage.is(bars)) {
    add_bars(index, channel, inputs.front());
  } else {
    with_type(stage.content, [&]<class T>() {
      const Stream<T> output = add_transform<T>(index, name, inputs);
      offer_errors<T>(index, channel, output, name);
      plumbing_.offer(index, /*errors=*/false, channel,
                      with_hindsight(index, AnyStream::of(output, name)));
    });
  }
}

template <class T>
Stream<T> GraphBuilder::add_transform(std::size_t index, const std::string& name,
                                      const std::vector<AnyStream>& inputs) {
  const OperatorSpec& spec = *wiring_[index].spec;
  const RecordContext& context = context_of(index);
  std::unique_ptr<Operator<T, T>> node;
  if (spec.kind == unite) {
    node = std::make_unique<Union<T>>(inputs.size());
  } else if (spec.kind == pacer) {
    node = make_pacer<T>(context);
  } else if (spec.kind == OperatorKind::own) {
    if constexpr (std::is_same_v<T, Trade>) {
      node = made_by(spec.settings.operators.front(), *context.names);
    }
  } else if (spec.kind == filter) {
    auto& condition = std::get<std::optional<feeds::Expression<T>>>(conditions_[index]);
    if (!condition) {
      condition.emplace(
          compile<T>(context, spec.written.at("where"), spec.where, feeds::Want::condition));
    }
    node = std::make_unique<feeds::Filter<T>>(*condition);
  } else if (context.keys.type != feeds::KeyType::time && !context.fields.any_name) {
    throw spec.written.error("inputs",
                             "a heartbeat needs rows whose key is a time. Name the column "
                             "with ,time=COLUMN and, for numbers, their unit with ,unit=.");
  } else {
    const HeartbeatOptions options{spec.interval,
                                   is_live(index) ? std::optional(spec.slack) : std::nullopt};
    if constexpr (std::is_same_v<T, Trade>) {
      node = std::make_unique<Heartbeat<Trade, TradeTime>>(options, TradeTime{context.trade_key});
    } else {
      node = std::make_unique<Heartbeat<Row, std::int64_t Row::*>>(options, &Row::key);
    }
  }
  return graph_.add(name, std::move(node), streams_of<T>(inputs), options_of(index));
}

template <class T>
std::unique_ptr<Operator<T, T>> GraphBuilder::make_pacer(const RecordContext& context) {
  if (replay_ == nullptr) {
    return std::make_unique<Union<T>>(1);  // The graph is only being planned.
  }
  feeds::PaceSetup setup = replay_->pace_setup();
  if (context.unpaced_statuses != nullptr) {
    setup.statuses = &context.unpaced_statuses->subscribe();
  }
  return std::make_unique<feeds::Pacer<T, PaceTime>>(std::move(setup), PaceTime{context.send_from});
}

NodeOptions GraphBuilder::options_of(std::size_t index) {
  NodeOptions options = wiring_[index].spec->placement;
  if (const SourceSet* const sources = sources_of(index); sources != nullptr && !options.capacity) {
    options.capacity = sources->pipeline().most_in_flight;
  }
  return options;
}

const RecordContext& GraphBuilder::context_of(std::size_t index) {
  const Stage& stage = wiring_[index];
  if (const auto known = contexts_.find(index); known != contexts_.end()) {
    return known->second;
  }
  const SourceSet* const sources = sources_of(index);
  RecordContext context = sources != nullptr
                              ? sources->pipeline().context
                              : context_for_checking(no_names_, wiring_.kinds_of(stage));
  context.names = stage.content == Content::trades ? context.names : nullptr;
  if (stage.content == Content::bars || stage.content == Content::rejects) {
    context = {.read_time = context.read_time,
               .input_names = {stage.is(bars) ? stage.spec->name : stage.links.front().input->from},
               .fields = {stage.content == Content::bars ? feeds::bar_columns()
                                                         : feeds::reject_columns()}};
  }
  return contexts_[index] = std::move(context);
}

const RecordContext& GraphBuilder::context_into(std::size_t index) {
  return context_of(wiring_[index].is(bars) ? wiring_[index].links.front().from : index);
}

SourceSet* GraphBuilder::sources_of(std::size_t index) const {
  while (!wiring_[index].links.empty()) {
    index = wiring_[index].links.front().from;
  }
  return source_sets_ != nullptr ? &source_sets_->at(wiring_[index].source_set) : nullptr;
}

bool GraphBuilder::is_live(std::size_t index) const {
  const SourceSet* const sources = sources_of(index);
  return sources != nullptr && sources->has_pipes() && sources->plan().order == Order::streaming;
}

}  // namespace tapeline::engine
