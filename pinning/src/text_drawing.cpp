#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>

#include "pinning/src/drawing.hpp"

namespace tapeline::detail {
namespace {

std::string listed(const GraphPlan::Element& element) {
  std::string text;
  for (const std::string& name : element.operators) {
    text.append(text.empty() ? "" : ", ").append(name);
  }
  return text;
}

void draw_cache(std::ostream& text, const std::vector<Cpu>& cpus, const GraphPlan& plan) {
  std::vector<unsigned> unused;
  for (const Cpu& cpu : cpus) {
    const auto element = std::ranges::find(plan.elements, cpu.id, &GraphPlan::Element::cpu);
    if (element == plan.elements.end()) {
      unused.push_back(cpu.id);
    } else {
      text << "    core " << cpu.core << ", CPU " << cpu.id << (cpu.isolated ? " (isolated)" : "")
           << ": " << listed(*element) << '\n';
    }
  }
  if (!unused.empty()) {
    text << "    free: CPU" << (unused.size() > 1 ? "s " : " ") << format_cpu_list(unused) << '\n';
  }
}

}  // namespace

std::string draw_as_text(const Layout& layout, const GraphPlan& plan) {
  std::map<unsigned, std::map<std::pair<unsigned, unsigned>, std::vector<Cpu>>> packages;
  for (const Cpu& cpu : layout.machine.cpus) {
    packages[cpu.package][{cpu.numa_node, cpu.l3}].push_back(cpu);
  }
  std::ostringstream text;
  for (const auto& [package, caches] : packages) {
    text << "package " << package << '\n';
    for (const auto& [cache, cpus] : caches) {
      text << "  NUMA node " << cache.first << ", L3 " << cache.second << '\n';
      draw_cache(text, cpus, plan);
    }
  }
  const std::vector<unsigned>& shared = layout.placement.shared_cpus;
  bool is_first = true;
  for (const GraphPlan::Element& element : plan.elements) {
    if (element.cpu) {
      continue;
    }
    if (std::exchange(is_first, false)) {
      text << "not pinned, on CPU" << (shared.size() > 1 ? "s " : " ") << format_cpu_list(shared)
           << '\n';
    }
    text << (element.cold ? "  may block: " : "  no CPU left: ") << listed(element) << '\n';
  }
  return text.str();
}

}  // namespace tapeline::detail
