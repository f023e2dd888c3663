#include <tapeline/pinning/detail/layout.hpp>
#include <tapeline/pinning/detail/threaded_run.hpp>
#include <tapeline/pinning/graph.hpp>

namespace tapeline {

GraphPlan Graph::plan(const RunOptions& options, const std::string& topology) const {
  blueprint_->require_complete();
  const Machine machine = topology.empty() ? this_machine() : other_machine(topology);
  return detail::plan_of(detail::lay_out(detail::active_part(blueprint_->shape()).shape,
                                         options.fusion, machine.restricted_to(options.cpus)));
}

RunReport Graph::run(const RunOptions& options) {
  return detail::run_on_threads(*blueprint_, options);
}

ResizeReport Graph::resize(const std::string& region_name, std::size_t width) {
  return blueprint_->resize_requests().submit(region_name, width);
}

Region Graph::region(std::string name, RegionOptions options) {
  const std::size_t max_width = options.max_width == 0 ? options.width : options.max_width;
  return {blueprint_.get(),
          blueprint_->add_region({std::move(name), options.width, {}, max_width})};
}

Region Graph::extension_point(std::string name, std::vector<std::string> channel_names) {
  const std::size_t width = channel_names.size();
  return {blueprint_.get(),
          blueprint_->add_region({std::move(name), width, std::move(channel_names), width})};
}

const detail::RegionShape& Graph::shape_of(Region handle, const std::string& user) const {
  if (handle.graph_ != blueprint_.get()) {
    throw GraphError("'" + user +
                     "' was given a region that is empty or belongs to another graph.");
  }
  return blueprint_->shape().regions[handle.index_];
}

std::string Graph::name_in_channel(const std::string& name, const detail::AnyEdge* input) const {
  return name + "[" + blueprint_->channel_label(input, name) + "]";
}

void Graph::require_routes(const std::string& name, DispatchStyle style, bool has_routes) {
  if (!has_routes && style != DispatchStyle::broadcast && style != DispatchStyle::round_robin) {
    throw GraphError("'" + name + "' dispatches by value, and has no `routes` to give the values.");
  }
}

void Graph::require_node(const std::string& name, const Node* node) {
  if (node == nullptr) {
    throw GraphError("'" + name + "' was given a null pointer in place of its node.");
  }
}

detail::Blueprint& detail::blueprint_of(Graph& graph) noexcept { return *graph.blueprint_; }

}  // namespace tapeline
