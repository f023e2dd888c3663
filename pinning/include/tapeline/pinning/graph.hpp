#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/detail/operators/merge.hpp>
#include <tapeline/core/detail/operators/rejoin.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/blueprint.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/copy_runner.hpp>
#include <tapeline/pinning/detail/runners/junction_runner.hpp>
#include <tapeline/pinning/detail/runners/operator_runner.hpp>
#include <tapeline/pinning/detail/runners/sink_runner.hpp>
#include <tapeline/pinning/detail/runners/source_runner.hpp>
#include <tapeline/pinning/detail/runners/split_runner.hpp>
#include <tapeline/pinning/errors.hpp>
#include <tapeline/pinning/options.hpp>
#include <tapeline/pinning/plan.hpp>
#include <tapeline/pinning/region.hpp>
#include <tapeline/pinning/run_report.hpp>
#include <tapeline/pinning/stream.hpp>

namespace tapeline {

/// Nodes joined by typed streams, and the means to run them on pinned threads.
///
/// A node's name is letters, digits and underscores, not starting with a digit, and may end in a
/// channel in brackets, as in `keep[3]`. A call that would make a bad graph throws GraphError and
/// adds nothing. The graph owns its nodes until it dies, so a pointer to one stays good after
/// run().
///
/// Threads: one thread builds and runs the graph; any other may read counters or call resize().
class Graph {
 public:
  template <class S, class Out = typename S::OutputType>
  Stream<Out> source(std::string name, std::unique_ptr<S> node, NodeOptions options = {}) {
    require_node(name, node.get());
    return add_producer<Out, detail::SourceRunner<Out>>(
        {std::move(name), detail::NodeKind::source, std::move(options)}, {}, std::move(node));
  }

  /// The operator's inputs are numbered in the order given.
  template <class Op, class In = typename Op::InputType, class Out = typename Op::OutputType>
  Stream<Out> add(std::string name, std::unique_ptr<Op> node,
                  const std::vector<Stream<typename Op::InputType>>& inputs,
                  const NodeOptions& options = {}) {
    require_node(name, node.get());
    static_cast<Operator<In, Out>&>(*node).inputs_ = inputs.size();
    detail::NodeShape shape{.name = std::move(name),
                            .kind = detail::NodeKind::transform,
                            .options = options,
                            .keyed = static_cast<Operator<In, Out>&>(*node).is_keyed(),
                            .input_type = &typeid(In)};
    return add_producer<Out, detail::OperatorRunner<In, Out>>(std::move(shape), untyped(inputs),
                                                              std::move(node), edges_of(inputs));
  }
  template <class Op>
  auto add(std::string name, std::unique_ptr<Op> node, Stream<typename Op::InputType> input,
           const NodeOptions& options = {}) {
    return add(std::move(name), std::move(node), std::vector{input}, options);
  }

  /// Merges by key. Port n is `inputs[n]`, and `merge_options.ports` is set from them.
  template <auto KeyOf, auto ReceivedOf = nullptr, class T>
  Stream<T> merge(std::string name, MergeOptions merge_options,
                  const std::vector<Stream<T>>& inputs, NodeOptions options = {}) {
    return add_merge<detail::MergeJunction<T, KeyOf, ReceivedOf>>(
        std::move(name), std::move(merge_options), inputs, std::move(options));
  }

  /// Merges by key within each group.
  template <auto KeyOf, auto GroupOf, auto ReceivedOf = nullptr, class T>
  Stream<T> grouped_merge(std::string name, MergeOptions merge_options,
                          const std::vector<Stream<T>>& inputs, NodeOptions options = {}) {
    return grouped_merge_by<KeyOf, ReceivedOf>(std::move(name), std::move(merge_options), inputs,
                                               detail::FixedGroup<GroupOf>{}, std::move(options));
  }
  /// The same, for groups that are chosen at run time. Text that `group_of` returns need only last
  /// until its next call.
  template <auto KeyOf, auto ReceivedOf = nullptr, class T, class GroupOf>
  Stream<T> grouped_merge_by(std::string name, MergeOptions merge_options,
                             const std::vector<Stream<T>>& inputs, GroupOf group_of,
                             NodeOptions options = {}) {
    return add_merge<detail::GroupedMergeJunction<T, KeyOf, GroupOf, ReceivedOf>>(
        std::move(name), std::move(merge_options), inputs, std::move(options), std::move(group_of));
  }

  /// Gives every record and mark of `input` to each of `count` streams.
  template <class T>
  std::vector<Stream<T>> copy(std::string name, Stream<T> input, std::size_t count,
                              NodeOptions options = {}) {
    std::vector<std::unique_ptr<detail::AnyEdge>> outputs;
    const std::vector<Stream<T>> copies = make_streams<T>(count, outputs);
    blueprint_->add({std::move(name), detail::NodeKind::copy, std::move(options)}, {input.edge_},
                    std::make_unique<detail::CopyRunner<T>>(input.edge_, edges_of(copies)),
                    std::move(outputs));
    return copies;
  }

  /// A parallel region, whose channels are numbered, or an extension point, whose are named.
  Region region(std::string name, RegionOptions options);
  Region extension_point(std::string name, std::vector<std::string> channel_names);

  /// Sends each record to the channels that `style` picks, and each mark to all. The channels end
  /// in a rejoin(), or each in a sink.
  template <class T>
  Channels<T> dispatch(std::string name, Region into, Stream<T> input,
                       std::type_identity_t<Dispatch<T>> style, NodeOptions options = {}) {
    return dispatch<T>(std::move(name), into, {{input, std::move(style)}}, std::move(options))[0];
  }
  /// The same for inputs that meet inside the region. It returns the channels of each.
  template <class T>
  std::vector<Channels<T>> dispatch(std::string name, Region into,
                                    std::vector<RegionInput<T>> inputs, NodeOptions options = {}) {
    const detail::RegionShape& region_shape = shape_of(into, name);
    detail::NodeShape shape{.name = std::move(name),
                            .kind = detail::NodeKind::split,
                            .options = std::move(options),
                            .split = {into.index_, region_shape.width},
                            .input_type = &typeid(T)};
    std::vector<std::unique_ptr<detail::AnyEdge>> outputs;
    std::vector<Stream<T>> streams;
    std::vector<detail::Dispatcher<T>> dispatchers;
    std::vector<Channels<T>> lanes;
    Channels<T> all;
    for (RegionInput<T>& input : inputs) {
      require_routes(shape.name, input.dispatch.style, input.dispatch.routes != nullptr);
      shape.split.styles.push_back(input.dispatch.style);
      streams.push_back(input.stream);
      dispatchers.emplace_back(std::move(input.dispatch), region_shape.names);
      lanes.push_back(make_streams<T>(region_shape.max_width, outputs));
      all.insert(all.end(), lanes.back().begin(), lanes.back().end());
    }
    blueprint_->add(std::move(shape), untyped(streams),
                    std::make_unique<detail::SplitRunner<T>>(edges_of(streams),
                                                             std::move(dispatchers), edges_of(all)),
                    std::move(outputs));
    return lanes;
  }

  /// Adds `make(channel)` to each channel, named as in `keep[3]`.
  template <class Make, class In>
  auto add_each(const std::string& name, Make make, const Channels<In>& inputs,
                const NodeOptions& options = {}) {
    Channels<typename std::invoke_result_t<Make&, std::size_t>::element_type::OutputType> outputs;
    outputs.reserve(inputs.size());
    for (std::size_t channel = 0; channel < inputs.size(); ++channel) {
      const Stream<In> input = inputs[channel];
      outputs.push_back(add(name_in_channel(name, input.edge_), make(channel), input, options));
    }
    return outputs;
  }
  template <class Make, class In>
  void sink_each(const std::string& name, Make make, const Channels<In>& inputs,
                 const NodeOptions& options = {}) {
    for (std::size_t channel = 0; channel < inputs.size(); ++channel) {
      sink(name_in_channel(name, inputs[channel].edge_), make(channel), inputs[channel], options);
    }
  }

  /// Closes a parallel region, restoring the order that its input had.
  template <class T>
  Stream<T> rejoin(std::string name, const std::vector<Stream<T>>& channels,
                   NodeOptions options = {}) {
    return add_producer<T, detail::JunctionRunner<T>>(
        {std::move(name), detail::NodeKind::rejoin, std::move(options)}, untyped(channels),
        std::make_unique<detail::RejoinJunction<T>>(), edges_of(channels));
  }

  /// The error port of the node that produces `stream`. Without one, rejections are only counted.
  /// That of a node in a channel is in that channel too. If the node rejects records of another
  /// type than it emits, name it, as in `errors<Trade>(bars)`.
  template <class Named = void, class T,
            class E = std::conditional_t<std::is_void_v<Named>, T, Named>>
  Stream<Rejected<E>> errors(Stream<T> stream) {
    detail::AnyEdge* const port =
        blueprint_->add_error_port(stream.edge_, std::make_unique<detail::ErrorEdge<E>>());
    return Stream<Rejected<E>>(dynamic_cast<detail::Edge<Rejected<E>>*>(port));
  }

  /// A sink of several streams takes records as they arrive, sees no marks, and is finished once.
  template <class S, class In = typename S::InputType>
  void sink(std::string name, std::unique_ptr<S> node,
            const std::vector<Stream<typename S::InputType>>& inputs, NodeOptions options = {}) {
    require_node(name, node.get());
    blueprint_->add({std::move(name), detail::NodeKind::sink, std::move(options)}, untyped(inputs),
                    std::make_unique<detail::SinkRunner<In>>(std::move(node), edges_of(inputs)),
                    {});
  }
  template <class S>
  void sink(std::string name, std::unique_ptr<S> node, Stream<typename S::InputType> input,
            NodeOptions options = {}) {
    sink(std::move(name), std::move(node), std::vector{input}, std::move(options));
  }

  /// Where run() would put the nodes, none of which is opened. `topology` names another machine: a
  /// file of hwloc's XML, or a description such as "pack:2 l3:2 core:4 pu:2".
  [[nodiscard]] GraphPlan plan(const RunOptions& options = {},
                               const std::string& topology = {}) const;

  /// Fuses the nodes into threads, places and runs them, and returns when every sink has finished.
  /// An exception in a node stops all threads and is rethrown here unchanged. A graph runs once.
  RunReport run(const RunOptions& options = {});

  /// From another thread: drains a region, moves its keyed state, plans again and resumes. It waits
  /// for run() to begin, and then for the region to drain. Throws ResizeError.
  ResizeReport resize(const std::string& region_name, std::size_t width);

  /// Every node has `in`, `out`, `filtered`, `rejected` and `dropped`, beside its own counters.
  [[nodiscard]] const CounterRegistry& counters() const noexcept { return blueprint_->counters(); }

 private:
  friend detail::Blueprint& detail::blueprint_of(Graph& graph) noexcept;

  static void require_node(const std::string& name, const Node* node);
  static void require_routes(const std::string& name, DispatchStyle style, bool has_routes);
  [[nodiscard]] const detail::RegionShape& shape_of(Region handle, const std::string& user) const;
  [[nodiscard]] std::string name_in_channel(const std::string& name,
                                            const detail::AnyEdge* input) const;

  template <class T>
  static std::vector<detail::Edge<T>*> edges_of(const std::vector<Stream<T>>& streams) {
    std::vector<detail::Edge<T>*> edges;
    edges.reserve(streams.size());
    for (const Stream<T>& stream : streams) {
      edges.push_back(stream.edge_);
    }
    return edges;
  }
  template <class T>
  static std::vector<const detail::AnyEdge*> untyped(const std::vector<Stream<T>>& streams) {
    const auto edges = edges_of(streams);
    return {edges.begin(), edges.end()};
  }
  template <class T>
  static std::vector<Stream<T>> make_streams(std::size_t count,
                                             std::vector<std::unique_ptr<detail::AnyEdge>>& owner) {
    std::vector<Stream<T>> streams(count);
    for (Stream<T>& stream : streams) {
      auto edge = std::make_unique<detail::Edge<T>>();
      stream.edge_ = edge.get();
      owner.push_back(std::move(edge));
    }
    return streams;
  }

  template <class Out, class NodeRunner, class... Arguments>
  Stream<Out> add_producer(detail::NodeShape shape,
                           const std::vector<const detail::AnyEdge*>& inputs,
                           Arguments&&... arguments) {
    std::vector<std::unique_ptr<detail::AnyEdge>> outputs;
    const Stream<Out> stream = make_streams<Out>(1, outputs).front();
    blueprint_->add(
        std::move(shape), inputs,
        std::make_unique<NodeRunner>(std::forward<Arguments>(arguments)..., stream.edge_),
        std::move(outputs));
    return stream;
  }

  template <class Merge, class T, class... Extra>
  Stream<T> add_merge(std::string name, MergeOptions merge_options,
                      const std::vector<Stream<T>>& inputs, NodeOptions options, Extra... extra) {
    merge_options.ports = inputs.size();
    options.capacity = merge_options.capacity;
    return add_producer<T, detail::JunctionRunner<T>>(
        {std::move(name), detail::NodeKind::merge, std::move(options)}, untyped(inputs),
        std::make_unique<Merge>(std::move(merge_options), std::move(extra)...), edges_of(inputs));
  }

  std::unique_ptr<detail::Blueprint> blueprint_ = std::make_unique<detail::Blueprint>();
};

}  // namespace tapeline
