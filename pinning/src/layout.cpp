#include <tapeline/pinning/detail/layout.hpp>

#include "pinning/src/drawing.hpp"

namespace tapeline::detail {

Layout lay_out(const GraphShape& shape, const FusionOptions& options, const Machine& machine) {
  Layout layout{shape, machine, fuse(shape, options, machine.cores()), {}};
  layout.placement = place(shape, layout.fusion, machine);
  const std::size_t made = layout.fusion.elements.size();
  if (options.scheme == FusionScheme::manual && made != options.elements) {
    std::vector<std::string>& notes = layout.placement.notes;
    notes.insert(
        notes.begin(),
        "the manual scheme made " + std::to_string(made) + (made == 1 ? " element" : " elements") +
            ", and not " + std::to_string(options.elements) + ", because " +
            (made > options.elements ? "the constraints and the fusion type keep operators apart."
                                     : "there are no more operators that may be parted."));
  }
  return layout;
}

GraphPlan plan_of(const Layout& layout) {
  const std::vector<std::size_t> hosts = hosts_of(layout.shape);
  GraphPlan plan{{}, layout.placement.notes, {}, draw_as_dot(layout)};
  for (std::size_t index = 0; index < layout.fusion.elements.size(); ++index) {
    const ElementShape& fused = layout.fusion.elements[index];
    GraphPlan::Element& element = plan.elements.emplace_back();
    element.cold = fused.cold;
    if (const std::optional<Cpu>& cpu = layout.placement.cpus[index]) {
      element.cpu = cpu->id;
    }
    for (const std::size_t node : fused.nodes) {
      if (hosts[node] == node) {
        element.operators.push_back(layout.shape.nodes[node].name);
      }
    }
  }
  plan.drawing = draw_as_text(layout, plan);
  return plan;
}

}  // namespace tapeline::detail
