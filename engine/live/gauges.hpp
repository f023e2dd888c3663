#pragma once

#include <map>
#include <string>
#include <vector>

#include <tapeline/engine/watch.hpp>
#include <tapeline/pinning/graph.hpp>

namespace tapeline::engine {

/// What is worth watching in a graph. It is all worked out from counters, on the watcher's thread.
class Gauges {
 public:
  /// Before it runs. `titles` are names to show in place of some nodes' own.
  Gauges(Graph& graph, const std::map<std::string, std::string>& titles);

  /// Any thread, while the graph lives.
  [[nodiscard]] std::vector<Sample> read() const;

 private:
  struct Node {
    std::string name;
    std::string title;
    bool is_source = false;
    bool is_merge = false;
    /// By input. Empty if what is in its rings cannot be told from the counts.
    std::vector<std::string> writers{};
  };

  using Counts = std::map<std::string, std::int64_t>;

  /// By node, with what is queued at each.
  [[nodiscard]] std::map<std::string, Counts> read_counts() const;

  const CounterRegistry* counters_;
  std::vector<Node> nodes_;
};

}  // namespace tapeline::engine
