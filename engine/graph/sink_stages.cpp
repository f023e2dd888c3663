// The end of a job's graph. What must not wait for a sink's thread runs on that of its input: the
// NATS senders, the shm:// publishers, the user's handlers, and each output's backlog.
#include <algorithm>

#include <tapeline/core/operators/union.hpp>

#include "engine/graph/graph_builder.hpp"
#include "engine/graph/notifying.hpp"
#include "feeds/io/bytes/text.hpp"
#include "feeds/outputs/sink/backlog.hpp"
#include "feeds/outputs/sink/output_sink.hpp"
#include "feeds/outputs/tables/trade_cells.hpp"

namespace tapeline::engine {
namespace {

/// An output of a live run can stall for this many records, at 64 bytes each, unnoticed.
constexpr std::size_t deep_ring = std::size_t{1} << 18U;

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
  bool progress(Mark mark) override { return sink_->progress(mark); }
  bool control(const T& record) override { return sink_->control(record); }
  bool finish() override { return sink_->finish(); }
  Step poll(std::chrono::nanoseconds now) override { return sink_->poll(now); }

 private:
  std::function<std::unique_ptr<Sink<T>>()> make_;
  std::unique_ptr<Sink<T>> sink_;
};

void check_source_column(const OperatorSpec& spec, const RecordContext& context) {
  const std::optional<std::string>& name = spec.settings.source_column;
  const auto is_it = [&name](const feeds::Column& column) {
    return feeds::folded(column.name) == feeds::folded(*name);
  };
  if (name && name->empty()) {
    throw spec.written.error("source_column", "the name is empty. Name the new column.");
  }
  if (name && std::ranges::any_of(feeds::columns_of(context.schema()), is_it)) {
    throw spec.written.error("source_column",
                             "there is a column '" + *name + "' already. Choose another name.");
  }
}

/// What an output's backlog leaves in the place of the trades that it drops.
Status drop_status(const RecordContext& context) {
  if (context.names == nullptr) {
    return {};
  }
  return {.instrument = context.names->add_instrument({}, "output", 0).value_or(0),
          .reason = context.names->add_conditions(dropped_reason).value_or(0)};
}

bool has_format(const std::vector<OutputSpec>& outputs, OutputFormat format) {
  return std::ranges::count(outputs, format, &OutputSpec::format) > 0;
}

bool notifies(const OperatorSpec& sink, const std::vector<OutputSpec>& outputs) {
  return has_format(outputs, OutputFormat::shm) || !sink.settings.handlers.empty();
}

EventHandler handler_for(feeds::Publisher& publisher) {
  return {
      [&publisher](feeds::Trades trades, const NameTable& /*names*/) { publisher.publish(trades); },
      [&publisher](const Status& status, const NameTable& /*names*/) {
        publisher.publish(status);
      }};
}

}  // namespace

void GraphBuilder::add_sink(std::size_t index, std::size_t channel,
                            const std::vector<AnyStream>& inputs) {
  const Stage& stage = wiring_[index];
  check_source_column(*stage.spec, context_of(index));
  const NodeOptions upstream{.part_of = inputs.front().home};
  if (stage.content != Content::trades) {
    add_branches(index, channel, streams_of<feeds::Row>(inputs), upstream);
    return;
  }
  std::vector<Stream<Trade>> streams = streams_of<Trade>(inputs);
  if (!stage.spec->settings.handlers.empty() ||
      std::ranges::any_of(outputs_.specs_of(index, channel), &OutputSpec::is_published)) {
    streams = {
        add_publishers(index, channel, streams, {.part_of = upstream.part_of, .is_listed = true})};
  }
  add_branches(index, channel, std::move(streams), upstream);
}

Stream<Trade> GraphBuilder::add_publishers(std::size_t index, std::size_t channel,
                                           const std::vector<Stream<Trade>>& streams,
                                           const NodeOptions& upstream) {
  const Stage& stage = wiring_[index];
  const RecordContext& context = context_of(index);
  const SourceSet* const sources = sources_of(index);
  std::vector<Stream<Trade>> last = streams;
  if (has_format(outputs_.specs_of(index, channel), OutputFormat::nats)) {
    const feeds::nats::Supply supply{.names = context.names,
                                     .statuses = context.statuses_beside(),
                                     .key = context.trade_key,
                                     .is_ordered = wiring_.job().is_chain() && sources != nullptr &&
                                                   sources->plan().order != Order::stacked &&
                                                   !sources->plan().grouped() &&
                                                   wiring_.job().settings.operators.empty(),
                                     .has_marks = streams.size() == 1,
                                     .kinds = context.kinds};
    const auto find = [this, index, channel] { return outputs_.use(index, channel).senders(); };
    last = {graph_.add(plumbing_.role_name(stage, "send"), feeds::nats::make_sending(find, supply),
                       last, upstream)};
  }
  if (notifies(*stage.spec, outputs_.specs_of(index, channel))) {
    const bool is_live = sources != nullptr && sources->plan().is_live;
    const auto find = [this, index, channel, &context, is_live] {
      Outputs& outputs = outputs_.use(index, channel);
      Notifying::Audience audience;
      for (feeds::Publisher* const publisher : outputs.publishers()) {
        publisher->use(*context.names);
        audience.handlers.push_back(handler_for(*publisher));
      }
      std::ranges::copy(wiring_[index].spec->settings.handlers,
                        std::back_inserter(audience.handlers));
      // Subscribers of a live run must not wait for an output that has stalled.
      if (is_live) {
        audience.at_end = [&outputs] { outputs.finish_publishers(); };
      }
      return audience;
    };
    last = {graph_.add(plumbing_.role_name(stage, "publish"),
                       std::make_unique<Notifying>(
                           find, last.size(), *context.names,
                           Notifying::Statuses{context.statuses_beside(), context.is_recording}),
                       last, upstream)};
  }
  return last.front();
}

template <class T>
void GraphBuilder::add_branches(std::size_t index, std::size_t channel,
                                std::vector<Stream<T>> streams, const NodeOptions& upstream) {
  const Stage& stage = wiring_[index];
  std::vector<Branch> branches = branches_of(outputs_.specs_of(index, channel));
  if (!stage.spec->settings.sinks.empty()) {
    branches = {{.drops = outputs_.fail_alone(), .name = stage.spec->name}};
  }
  std::vector<Stream<T>> copies;
  if (branches.size() > 1) {
    const Stream<T> all =
        streams.size() == 1
            ? streams.front()
            : graph_.add(plumbing_.helper_name(stage, "union"),
                         std::make_unique<Union<T>>(streams.size()), streams, upstream);
    copies = graph_.copy(plumbing_.helper_name(stage, "copy"), all, branches.size(), upstream);
  }
  std::vector<NodeNames::Branch>& nodes = names_.operators[index].branches.emplace_back();
  for (std::size_t branch = 0; branch < branches.size(); ++branch) {
    NodeNames::Branch& node = nodes.emplace_back(NodeNames::Branch{
        branch == 0 ? plumbing_.name_of(stage, channel) : plumbing_.role_name(stage, "output"),
        {},
        branches[branch].name});
    streams = copies.empty() ? streams : std::vector{copies[branch]};
    if (branches[branch].drops) {
      node.backlog = plumbing_.role_name(stage, "drop");
      const auto is_ending = [this, index, channel, branch]() -> std::atomic<bool>& {
        return outputs_.use(index, channel).is_ending(branch);
      };
      streams = {graph_.add(node.backlog,
                            std::make_unique<feeds::OutputBacklog<T>>(
                                streams.size(), drop_status(context_of(index)), is_ending),
                            streams, upstream)};
    }
    if (branches.size() > 1 && !node.output.empty()) {
      names_.titles[node.sink] = plumbing_.name_of(stage, channel) + ' ' + node.output;
      names_.titles[node.backlog] = "drop " + node.output;
    }
    NodeOptions options = sink_options(index, upstream);
    if (branch > 0) {
      options = {.cold = true, .capacity = options.capacity};
    }
    graph_.sink(node.sink, std::make_unique<LateSink<T>>([this, index, channel, branch] {
                  return make_sink<T>(index, channel, branch);
                }),
                streams, options);
  }
}

NodeOptions GraphBuilder::sink_options(std::size_t index, const NodeOptions& upstream) {
  const Stage& stage = wiring_[index];
  const JobGraph& job = wiring_.job();
  const std::vector<OutputSpec>& specs = outputs_.specs_of(index, stage.channel.value_or(0));
  if (stage.content == Content::packets && specs.empty()) {
    return {.capacity = 32};  // A packet is sent from the pacer's own thread.
  }
  const bool has_work = job.settings.wants_digest() || !stage.spec->settings.sinks.empty() ||
                        stage.content == Content::packets ||
                        std::ranges::any_of(specs, &OutputSpec::has_writer);
  if (job.is_chain() && !has_work) {
    return upstream;
  }
  const SourceSet* const sources = sources_of(index);
  NodeOptions options = options_of(index);
  options.cold = !options.cpu;
  options.heavy = std::ranges::any_of(specs, &OutputSpec::is_costly);
  if (job.is_chain() && sources != nullptr) {
    // A live run's cores are not to be kept for a writer.
    options.heavy = !sources->plan().drains() && stage.content != Content::rejects &&
                    (options.heavy || context_of(index).is_cheap_to_read);
  }
  if (sources != nullptr && sources->plan().is_live && !stage.region) {
    options.capacity = stage.spec->placement.capacity.value_or(deep_ring);
  }
  return options;
}

template <class T>
std::unique_ptr<Sink<T>> GraphBuilder::make_sink(std::size_t index, std::size_t channel,
                                                 std::size_t branch) {
  const OperatorSpec& spec = *wiring_[index].spec;
  const RecordContext& context = context_of(index);
  const Outputs& outputs = outputs_.use(index, channel);
  feeds::SinkSetup setup = outputs.setup_of(branch);
  setup.schema = context.schema();
  setup.schema.source_column = spec.settings.source_column;
  setup.schema.batch = spec.batch;
  // Whatever showed the statuses to a strategy has put them among the records, in that order.
  setup.statuses =
      notifies(spec, outputs_.specs_of(index, channel)) ? nullptr : context.statuses_beside();
  if constexpr (std::is_same_v<T, Trade>) {
    const auto& own = spec.settings.sinks;
    return feeds::make_trade_sink(std::move(setup),
                                  own.empty() ? nullptr : made_by(own.front(), *context.names));
  } else if (wiring_[index].content != Content::packets) {
    return feeds::make_row_sink(std::move(setup));
  } else if (feeds::PacketSender* const sender = replay_->sender()) {
    return sender->make_sink(*context.interfaces, context.send_from);
  } else {
    return feeds::make_capture_sink(outputs.captures(), *context.interfaces,
                                    wiring_.job().settings.wants_digest());
  }
}

}  // namespace tapeline::engine
