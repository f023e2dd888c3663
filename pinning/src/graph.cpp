#include <tapeline/pinning/detail/threaded_run.hpp>
#include <tapeline/pinning/graph.hpp>

namespace tapeline {

RunReport Graph::run(const RunOptions& options) {
  return detail::run_on_threads(*blueprint_, options);
}

void Graph::require_node(const std::string& name, const Node* node) {
  if (node == nullptr) {
    throw GraphError("'" + name + "' was given a null pointer in place of its node.");
  }
}

detail::Blueprint& detail::blueprint_of(Graph& graph) noexcept { return *graph.blueprint_; }

}  // namespace tapeline
