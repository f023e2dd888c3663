#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/detail/operators/merge.hpp>
#include <tapeline/core/detail/operators/round_robin.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/blueprint.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/junction_runner.hpp>
#include <tapeline/pinning/detail/runners/operator_runner.hpp>
#include <tapeline/pinning/detail/runners/sink_runner.hpp>
#include <tapeline/pinning/detail/runners/source_runner.hpp>
#include <tapeline/pinning/detail/runners/split_runner.hpp>
#include <tapeline/pinning/errors.hpp>
#include <tapeline/pinning/options.hpp>
#include <tapeline/pinning/run_report.hpp>

namespace tapeline {

/// A handle on one output of a node. Exactly one other node must consume it.
template <class T>
class Stream {
 public:
  Stream() = default;

 private:
  friend class Graph;
  explicit Stream(detail::Edge<T>* edge) noexcept : edge_(edge) {}

  detail::Edge<T>* edge_ = nullptr;
};

/// Nodes joined by typed streams, and the means to run them on pinned threads.
///
/// A node's name is letters, digits and underscores, not starting with a digit, and may end in a
/// channel number, as in `keep[3]`. A call that would make a bad graph throws GraphError and adds
/// nothing. The graph owns its nodes until it dies, so a pointer to one stays good after run().
///
/// Threads: one thread builds and runs the graph; any thread may read a Counter.
class Graph {
 public:
  template <class S, class Out = typename S::OutputType>
  Stream<Out> source(std::string name, std::unique_ptr<S> node, NodeOptions options = {}) {
    require_node(name, node.get());
    return add_producer<Out, detail::SourceRunner<Out>>(
        {std::move(name), detail::NodeKind::source, options}, {}, std::move(node));
  }

  /// The operator's inputs are numbered in the order given.
  template <class Op, class In = typename Op::InputType, class Out = typename Op::OutputType>
  Stream<Out> add(std::string name, std::unique_ptr<Op> node,
                  const std::vector<Stream<typename Op::InputType>>& inputs,
                  NodeOptions options = {}) {
    require_node(name, node.get());
    static_cast<Operator<In, Out>&>(*node).inputs_ = inputs.size();
    return add_producer<Out, detail::OperatorRunner<In, Out>>(
        {std::move(name), detail::NodeKind::transform, options}, untyped(inputs), std::move(node),
        edges_of(inputs));
  }
  template <class Op>
  auto add(std::string name, std::unique_ptr<Op> node, Stream<typename Op::InputType> input,
           NodeOptions options = {}) {
    return add(std::move(name), std::move(node), std::vector{input}, options);
  }

  /// Merges by key. Port n is `inputs[n]`, and `merge_options.ports` is set from them.
  template <auto KeyOf, auto ReceivedOf = nullptr, class T>
  Stream<T> merge(std::string name, MergeOptions merge_options,
                  const std::vector<Stream<T>>& inputs, NodeOptions options = {}) {
    return add_merge<detail::MergeJunction<T, KeyOf, ReceivedOf>>(
        std::move(name), std::move(merge_options), inputs, options);
  }

  /// Merges by key within each group.
  template <auto KeyOf, auto GroupOf, auto ReceivedOf = nullptr, class T>
  Stream<T> grouped_merge(std::string name, MergeOptions merge_options,
                          const std::vector<Stream<T>>& inputs, NodeOptions options = {}) {
    return grouped_merge_by<KeyOf, ReceivedOf>(std::move(name), std::move(merge_options), inputs,
                                               detail::FixedGroup<GroupOf>{}, options);
  }
  /// The same, for groups that are chosen at run time. Text that `group_of` returns need only last
  /// until its next call.
  template <auto KeyOf, auto ReceivedOf = nullptr, class T, class GroupOf>
  Stream<T> grouped_merge_by(std::string name, MergeOptions merge_options,
                             const std::vector<Stream<T>>& inputs, GroupOf group_of,
                             NodeOptions options = {}) {
    return add_merge<detail::GroupedMergeJunction<T, KeyOf, GroupOf, ReceivedOf>>(
        std::move(name), std::move(merge_options), inputs, options, std::move(group_of));
  }

  /// Opens a parallel region: records go to channel 0, 1, ... in turn, and marks to every channel.
  /// The channels end in one rejoin(), or each in a sink.
  template <class T>
  std::vector<Stream<T>> round_robin(std::string name, Stream<T> input, std::size_t width,
                                     NodeOptions options = {}) {
    std::vector<std::unique_ptr<detail::AnyEdge>> outputs;
    std::vector<Stream<T>> channels(width);
    for (Stream<T>& channel : channels) {
      channel = make_stream<T>(outputs);
    }
    using Split = detail::SplitRunner<T, detail::RoundRobin>;
    blueprint_->add({std::move(name), detail::NodeKind::split, options}, {input.edge_},
                    std::make_unique<Split>(input.edge_, edges_of(channels)), std::move(outputs));
    return channels;
  }

  /// Closes a parallel region, restoring the order that its input had.
  template <class T>
  Stream<T> rejoin(std::string name, const std::vector<Stream<T>>& channels,
                   NodeOptions options = {}) {
    return add_producer<T, detail::JunctionRunner<T>>(
        {std::move(name), detail::NodeKind::rejoin, options}, untyped(channels),
        std::make_unique<detail::RejoinJunction<T>>(), edges_of(channels));
  }

  /// The error port of the node that produces `stream`. Without one, rejections are only counted.
  template <class T>
  Stream<Rejected<T>> errors(Stream<T> stream) {
    blueprint_->require_error_port(stream.edge_);
    if (stream.edge_->errors == nullptr) {
      auto port = std::make_unique<detail::Edge<Rejected<T>>>();
      stream.edge_->errors = port.get();
      blueprint_->add_error_port(stream.edge_, std::move(port));
    }
    return Stream<Rejected<T>>(stream.edge_->errors);
  }

  /// A sink of several streams takes records as they arrive, sees no marks, and is finished once.
  template <class S, class In = typename S::InputType>
  void sink(std::string name, std::unique_ptr<S> node,
            const std::vector<Stream<typename S::InputType>>& inputs, NodeOptions options = {}) {
    require_node(name, node.get());
    blueprint_->add({std::move(name), detail::NodeKind::sink, options}, untyped(inputs),
                    std::make_unique<detail::SinkRunner<In>>(std::move(node), edges_of(inputs)),
                    {});
  }
  template <class S>
  void sink(std::string name, std::unique_ptr<S> node, Stream<typename S::InputType> input,
            NodeOptions options = {}) {
    sink(std::move(name), std::move(node), std::vector{input}, options);
  }

  /// Fuses the nodes into threads, places and runs them, and returns when every sink has finished.
  /// An exception in a node stops all threads and is rethrown here unchanged. A graph runs once.
  RunReport run(const RunOptions& options = {});

  /// Every node has `in`, `out`, `filtered`, `rejected` and `dropped`, beside its own counters.
  [[nodiscard]] const CounterRegistry& counters() const noexcept { return blueprint_->counters(); }

 private:
  friend detail::Blueprint& detail::blueprint_of(Graph& graph) noexcept;

  static void require_node(const std::string& name, const Node* node);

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
  static Stream<T> make_stream(std::vector<std::unique_ptr<detail::AnyEdge>>& owner) {
    auto edge = std::make_unique<detail::Edge<T>>();
    const Stream<T> stream(edge.get());
    owner.push_back(std::move(edge));
    return stream;
  }

  template <class Out, class NodeRunner, class... Arguments>
  Stream<Out> add_producer(detail::NodeShape shape,
                           const std::vector<const detail::AnyEdge*>& inputs,
                           Arguments&&... arguments) {
    std::vector<std::unique_ptr<detail::AnyEdge>> outputs;
    const Stream<Out> stream = make_stream<Out>(outputs);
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
        {std::move(name), detail::NodeKind::merge, options}, untyped(inputs),
        std::make_unique<Merge>(std::move(merge_options), std::move(extra)...), edges_of(inputs));
  }

  std::unique_ptr<detail::Blueprint> blueprint_ = std::make_unique<detail::Blueprint>();
};

}  // namespace tapeline
