#include <algorithm>
#include <array>
#include <set>
#include <sstream>
#include <string_view>
#include <tuple>

#include "pinning/src/drawing.hpp"

namespace tapeline::detail {
namespace {

// Graphviz reads backslashes and HTML entities even within quotes.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '&') {
      safe += "&amp;";
    } else if (static_cast<unsigned char>(letter) < ' ') {
      safe += letter == '\n' ? "\\n" : " ";
    } else {
      safe.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
    }
  }
  return safe;
}

/// A stream as an operator sees it, through all the helpers on its way.
struct Arrow {
  std::size_t from = 0;
  std::string_view style{};
  bool errors = false;

  friend auto operator<=>(const Arrow&, const Arrow&) = default;
};

class DotDrawing {
 public:
  explicit DotDrawing(const Layout& layout)
      : layout_(layout), shape_(layout.shape), hosts_(hosts_of(shape_)) {}

  std::string text() {
    text_ << "digraph plan {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n";
    for (std::size_t element = 0; element < layout_.fusion.elements.size(); ++element) {
      draw_element(element);
    }
    for (std::size_t node = 0; node < hosts_.size(); ++node) {
      if (hosts_[node] == node) {
        draw_arrows_into(node);
      }
    }
    text_ << "}\n";
    return text_.str();
  }

 private:
  void draw_element(std::size_t index) {
    text_ << "  subgraph cluster_" << index << " {\n    label=\"";
    if (const std::optional<Cpu>& cpu = layout_.placement.cpus[index]) {
      text_ << "CPU " << cpu->id << ", L3 " << cpu->l3 << ", NUMA node " << cpu->numa_node
            << "\";\n";
    } else {
      text_ << "not pinned\";\n    style=dashed;\n";
    }
    for (const std::size_t node : layout_.fusion.elements[index].nodes) {
      if (const NodeShape& shape = shape_.nodes[node]; hosts_[node] == node) {
        const std::string& description = shape.options.description;
        text_ << "    n" << node << " [label=\""
              << escaped(description.empty() ? shape.name : shape.name + '\n' + description)
              << "\"];\n";
      }
    }
    text_ << "  }\n";
  }

  void draw_arrows_into(std::size_t node) {
    std::set<Arrow> arrows;
    for (const std::size_t input : shape_.nodes[node].inputs) {
      trace(input, {}, arrows);
    }
    for (const Arrow& arrow : arrows) {
      if (arrow.from != node) {
        text_ << "  n" << arrow.from << " -> n" << node << " [label=\"" << arrow.style
              << (arrow.errors && !arrow.style.empty() ? " " : "")
              << (arrow.errors ? "errors\", style=dotted];\n" : "\"];\n");
      }
    }
  }

  void trace(std::size_t index, Arrow arrow, std::set<Arrow>& arrows) const {
    constexpr std::array<std::string_view, 5> styles{"broadcast", "round_robin", "numeric", "hash",
                                                     "name"};
    const EdgeShape& edge = shape_.edges[index];
    const NodeShape& writer = shape_.nodes[edge.from];
    std::vector<std::size_t> inputs = writer.inputs;
    arrow.errors = arrow.errors || edge.error_port;
    if (writer.kind == NodeKind::split && !edge.error_port) {
      const auto output = std::ranges::find(writer.outputs, index) - writer.outputs.begin();
      const std::size_t lane = static_cast<std::size_t>(output) / writer.split.width;
      arrow.style = styles.at(static_cast<std::size_t>(writer.split.styles[lane]));
      inputs = {writer.inputs[lane]};
    }
    if (hosts_[edge.from] == edge.from || inputs.empty()) {
      arrow.from = hosts_[edge.from];
      arrows.insert(arrow);
      return;
    }
    for (const std::size_t input : inputs) {
      trace(input, arrow, arrows);
    }
  }

  const Layout& layout_;
  const GraphShape& shape_;
  std::vector<std::size_t> hosts_;
  std::ostringstream text_;
};

}  // namespace

std::string draw_as_dot(const Layout& layout) { return DotDrawing(layout).text(); }

}  // namespace tapeline::detail
