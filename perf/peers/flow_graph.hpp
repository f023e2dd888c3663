#pragma once

// The same work in a TBB flow graph.

#include <cstddef>
#include <deque>
#include <type_traits>

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/task_arena.h>

#include <tapeline/core/trade.hpp>

namespace tapeline::perf {

/// Sends `count` messages through `stages` nodes that pass them on, to `take`. Lightweight serial
/// nodes run one another without making a task, which is TBB's fastest edge that keeps order.
template <class Make, class Take>
void run_flow_chain(int threads, std::size_t stages, std::size_t count, Make make, Take take) {
  namespace flow = tbb::flow;
  using Message = std::invoke_result_t<Make&, std::size_t>;
  tbb::task_arena(threads).execute([&] {
    flow::graph graph;
    flow::function_node<Message, flow::continue_msg, flow::lightweight> sink(
        graph, flow::serial, [&](const Message& message) noexcept {
          take(message);
          return flow::continue_msg();
        });
    std::deque<flow::function_node<Message, Message, flow::lightweight>> nodes;
    flow::receiver<Message>* first = &sink;
    for (std::size_t stage = 0; stage < stages; ++stage) {
      auto& node = nodes.emplace_back(graph, flow::serial,
                                      [](const Message& message) noexcept { return message; });
      flow::make_edge(node, *first);
      first = &node;
    }
    for (std::size_t index = 0; index < count; ++index) {
      first->try_put(make(index));
    }
    graph.wait_for_all();
  });
}

/// Deals trades in turn to `width` nodes, and puts them back in order with a sequencer.
template <class Make, class Take>
void run_flow_region(std::size_t width, std::size_t count, Make make, Take take) {
  namespace flow = tbb::flow;
  struct Numbered {
    std::size_t number = 0;
    Trade trade{};
  };
  tbb::task_arena(1).execute([&] {
    flow::graph graph;
    flow::sequencer_node<Numbered> rejoin(graph, [](const Numbered& one) { return one.number; });
    flow::function_node<Numbered, flow::continue_msg, flow::lightweight> sink(
        graph, flow::serial, [&](const Numbered& one) noexcept {
          take(one.trade);
          return flow::continue_msg();
        });
    flow::make_edge(rejoin, sink);
    std::deque<flow::function_node<Numbered, Numbered, flow::lightweight>> channels;
    for (std::size_t channel = 0; channel < width; ++channel) {
      flow::make_edge(channels.emplace_back(graph, flow::serial,
                                            [](const Numbered& one) noexcept { return one; }),
                      rejoin);
    }
    for (std::size_t index = 0; index < count; ++index) {
      channels[index % width].try_put({index, make(index)});
      // The sequencer's buffer then stays in the cache.
      if (index % 1024 == 0) {
        graph.wait_for_all();
      }
    }
    graph.wait_for_all();
  });
}

}  // namespace tapeline::perf
