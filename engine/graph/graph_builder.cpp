#include "engine/graph/graph_builder.hpp"

#include <tapeline/core/operators/bars.hpp>
#include <tapeline/core/operators/heartbeat.hpp>
#include <tapeline/core/operators/union.hpp>

#include "engine/graph/operators.hpp"
#include "engine/outputs/output_stages.hpp"
#include "feeds/io/input/trade_words.hpp"

namespace tapeline::job {
namespace {

using enum OperatorKind;
using feeds::Row;

/// Is made when it is opened, so that a channel that is never used has no file and no buffer.
template <class T>
class LateSink final : public Sink<T> {
 public:
  explicit LateSink(std::function<std::unique_ptr<Sink<T>>()> make) : make_(std::move(make)) {}

  void open(const Context& context) override {
    sink_ = make_();
    sink_->open(context);
  }
  std::size_t push(std::span<const Item<T>> batch) override { return sink_->push(batch); }
  bool finish() override { return sink_->finish(); }
  Step poll(std::chrono::nanoseconds now) override { return sink_->poll(now); }

 private:
  std::function<std::unique_ptr<Sink<T>>()> make_;
  std::unique_ptr<Sink<T>> sink_;
};

template <class T>
std::vector<Stream<T>> streams_of(const std::vector<AnyStream>& flows) {
  std::vector<Stream<T>> streams(flows.size());
  std::ranges::transform(flows, streams.begin(), &AnyStream::as<T>);
  return streams;
}

void check_source_column(const OperatorSpec& spec, Content content, const RecordContext& context) {
  const std::optional<std::string>& name = spec.settings.source_column;
  const auto is_it = [&name](std::string_view column) {
    return feeds::folded(column) == feeds::folded(*name);
  };
  if (name && (name->empty() ||
               (content == Content::trades
                    ? std::ranges::any_of(feeds::trade_columns, is_it)
                    : std::ranges::any_of(context.fields.columns, is_it, &feeds::Column::name)))) {
    throw spec.written.error(
        "source_column", "it is empty, or there is such a column already. Choose another name.");
  }
}

}  // namespace

GraphBuilder::GraphBuilder(const Wiring& wiring, const std::vector<std::size_t>& widths,
                           Intakes* intakes, SinkFiles& files, Graph& graph)
    : wiring_(wiring),
      intakes_(intakes),
      files_(files),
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
  names_.operators[index].own.push_back(name);
  if (stage.is(sink)) {
    add_sink(index, channel, inputs);
  } else if (stage.is(bars)) {
    add_bars(index, channel, inputs.front());
  } else {
    with_type(stage.content, [&]<class T>() {
      const Stream<T> output = add_transform<T>(index, name, inputs);
      offer_errors<T>(index, channel, output, name);
      plumbing_.offer(index, /*errors=*/false, channel, AnyStream::of(output, name));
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

void GraphBuilder::add_bars(std::size_t index, std::size_t channel, const AnyStream& input) {
  const Stage& stage = wiring_[index];
  const RecordContext& context = context_into(index);
  const std::string name = plumbing_.name_of(stage, channel);
  const Stream<Bar> made = graph_.add(
      name,
      std::make_unique<Bars>(stage.spec->interval, *context.names, TradeTime{context.trade_key}),
      input.as<Trade>(), options_of(index));
  offer_errors<Trade>(index, channel, made, name);
  const Stream<Row> rows = graph_.add(plumbing_.helper_name(stage, "rows"), feeds::make_bar_rows(),
                                      made, {.part_of = name});
  plumbing_.offer(index, /*errors=*/false, channel, AnyStream::of(rows, name));
}

void GraphBuilder::add_sink(std::size_t index, std::size_t channel,
                            const std::vector<AnyStream>& inputs) {
  const Stage& stage = wiring_[index];
  const RecordContext& context = context_of(index);
  check_source_column(*stage.spec, stage.content, context);
  NodeOptions options = options_of(index);
  options.cold = !options.cpu;
  options.heavy = files_.is_costly(index);
  if (const Intake* const intake = intake_of(index);
      intake != nullptr && intake->plan().is_live && !stage.region) {
    options.capacity = options.capacity.value_or(deep_ring);
  }
  with_type(stage.content, [&]<class T>() {
    const auto make = [&files = files_, &context, index, channel] {
      feeds::SinkSetup setup = files.use(index, channel, context.input_names);
      setup.statuses = context.statuses;
      if constexpr (std::is_same_v<T, Trade>) {
        return feeds::make_trade_sink(std::move(setup), *context.names);
      } else {
        return feeds::make_row_sink(std::move(setup), context.fields.columns);
      }
    };
    graph_.sink(plumbing_.name_of(stage, channel), std::make_unique<LateSink<T>>(make),
                add_approach<T>(index, channel, inputs), options);
  });
}

// What must not wait for a sink's own thread runs on that of its first input.
template <class T>
std::vector<Stream<T>> GraphBuilder::add_approach(std::size_t index, std::size_t channel,
                                                  const std::vector<AnyStream>& inputs) {
  std::vector<Stream<T>> streams = streams_of<T>(inputs);
  const NodeOptions upstream{.part_of = inputs.front().home};
  if constexpr (std::is_same_v<T, Trade>) {
    const RecordContext& context = context_of(index);
    if (files_.has(index, OutputFormat::nats)) {
      const auto find = [&files = files_, index, channel] {
        return files.outputs_of(index, channel).senders();
      };
      const feeds::nats::Supply supply{.names = context.names,
                                       .statuses = context.statuses,
                                       .key = context.trade_key,
                                       .has_marks = streams.size() == 1};
      streams = {graph_.add(plumbing_.helper_name(wiring_[index], "send"),
                            feeds::nats::make_sending(find, supply), streams, upstream)};
    }
    if (files_.has(index, OutputFormat::shm)) {
      const auto find = [&files = files_, index, channel] {
        return files.outputs_of(index, channel).publishers();
      };
      streams = {graph_.add(plumbing_.helper_name(wiring_[index], "publish"),
                            feeds::make_publishing(find, *context.names, context.statuses), streams,
                            upstream)};
    }
  }
  if (files_.is_lossy(index)) {
    const std::string& name = names_.operators[index].droppers.emplace_back(
        plumbing_.helper_name(wiring_[index], "drop"));
    streams = {graph_.add(name, std::make_unique<DropWhenFull<T>>(), streams, upstream)};
  }
  return streams;
}

NodeOptions GraphBuilder::options_of(std::size_t index) {
  NodeOptions options = wiring_[index].spec->placement;
  if (const Intake* const intake = intake_of(index); intake != nullptr && !options.capacity) {
    options.capacity = intake->pipeline().most_in_flight;
  }
  return options;
}

const RecordContext& GraphBuilder::context_of(std::size_t index) {
  const Stage& stage = wiring_[index];
  if (const auto known = contexts_.find(index); known != contexts_.end()) {
    return known->second;
  }
  const Intake* const intake = intake_of(index);
  RecordContext context =
      intake != nullptr ? intake->pipeline().context : context_for_checking(no_names_);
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

Intake* GraphBuilder::intake_of(std::size_t index) const {
  while (!wiring_[index].links.empty()) {
    index = wiring_[index].links.front().from;
  }
  return intakes_ != nullptr ? &intakes_->at(wiring_[index].family) : nullptr;
}

bool GraphBuilder::is_live(std::size_t index) const {
  const Intake* const intake = intake_of(index);
  return intake != nullptr && intake->has_pipes() && intake->plan().order == Order::streaming;
}

}  // namespace tapeline::job
