#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <tapeline/pinning/detail/placement.hpp>

namespace tapeline::detail {
namespace {

/// Ranks the cost of moving a cache line between two CPUs.
std::size_t distance(const Cpu& a, const Cpu& b) {
  if (a.package != b.package) {
    return 8;
  }
  return (a.numa_node != b.numa_node ? 2U : 0U) + (a.l3 != b.l3 ? 1U : 0U);
}

/// The physical cores that no element has yet, by the domain they are in.
struct FreeCores {
  std::map<unsigned, std::set<unsigned>> in_l3;
  std::map<unsigned, std::set<unsigned>> in_numa_node;
  std::map<unsigned, std::set<unsigned>> isolated_in_l3;
};

/// Places one element at a time, always the one that talks most to those already placed.
class Placer {
 public:
  Placer(const GraphShape& shape, const Fusion& fusion, const Machine& machine)
      : machine_(machine), neighbours_(fusion.elements.size()) {
    placement_.cpus.resize(fusion.elements.size());
    for (const EdgeShape& edge : shape.edges) {
      const std::size_t from = fusion.element_of[edge.from];
      const std::size_t to = fusion.element_of[edge.to];
      if (from != to) {
        neighbours_[from].insert(to);
        neighbours_[to].insert(from);
      }
    }
    for (std::size_t index = 0; index < fusion.elements.size(); ++index) {
      const ElementShape& element = fusion.elements[index];
      nic_nodes_.push_back(nic_node_of(shape, element));
      if (element.cpu) {
        take(index, machine.cpu(*element.cpu, node_with_cpu(shape, element)));
      } else if (!element.cold) {
        waiting_.push_back(index);
      }
    }
  }

  Placement finish() && {
    while (!waiting_.empty() && taken_cpus_.size() < machine_.cpus.size()) {
      const auto next = std::ranges::max_element(
          waiting_, {}, [this](std::size_t element) { return urgency(element); });
      take(*next, best_cpu(*next));
      waiting_.erase(next);
    }
    for (const Cpu& cpu : machine_.cpus) {
      if (!taken_cpus_.contains(cpu.id) || taken_cpus_.size() == machine_.cpus.size()) {
        placement_.shared_cpus.push_back(cpu.id);
      }
    }
    note_crowding();
    return std::move(placement_);
  }

 private:
  static const std::string& node_with_cpu(const GraphShape& shape, const ElementShape& element) {
    const auto names_it = [&](std::size_t node) {
      return shape.nodes[node].options.cpu == element.cpu;
    };
    const auto found = std::ranges::find_if(element.nodes, names_it);
    return shape.nodes[found != element.nodes.end() ? *found : element.nodes.front()].name;
  }

  [[nodiscard]] std::optional<unsigned> nic_node_of(const GraphShape& shape,
                                                    const ElementShape& element) const {
    for (const std::size_t node : element.nodes) {
      const auto found = machine_.interfaces.find(shape.nodes[node].options.interface);
      if (found != machine_.interfaces.end()) {
        return found->second;
      }
    }
    return std::nullopt;
  }

  void take(std::size_t element, const Cpu& cpu) {
    placement_.cpus[element] = cpu;
    taken_cpus_.insert(cpu.id);
    taken_cores_.insert(cpu.core);
    used_l3s_.insert(cpu.l3);
    ++placed_;
  }

  [[nodiscard]] std::tuple<bool, std::ptrdiff_t, std::size_t> urgency(std::size_t element) const {
    const auto is_placed = [this](std::size_t other) { return placement_.cpus[other].has_value(); };
    return {nic_nodes_[element].has_value(), std::ranges::count_if(neighbours_[element], is_placed),
            neighbours_[element].size()};
  }

  [[nodiscard]] FreeCores free_cores() const {
    FreeCores free;
    for (const Cpu& cpu : machine_.cpus) {
      if (!taken_cores_.contains(cpu.core)) {
        free.in_l3[cpu.l3].insert(cpu.core);
        free.in_numa_node[cpu.numa_node].insert(cpu.core);
        if (cpu.isolated) {
          free.isolated_in_l3[cpu.l3].insert(cpu.core);
        }
      }
    }
    return free;
  }

  [[nodiscard]] std::size_t distance_to_neighbours(std::size_t element, const Cpu& cpu) const {
    std::size_t sum = 0;
    for (const std::size_t other : neighbours_[element]) {
      sum += placement_.cpus[other] ? distance(cpu, *placement_.cpus[other]) : 0;
    }
    return sum;
  }

  [[nodiscard]] const Cpu& best_cpu(std::size_t element) const {
    FreeCores free = free_cores();
    // How many of the elements still waiting would not fit on these cores.
    const auto overflow = [this](const std::set<unsigned>& cores) {
      return waiting_.size() - std::min(waiting_.size(), cores.size());
    };
    return *std::ranges::min_element(machine_.cpus, {}, [&](const Cpu& cpu) {
      return std::tuple(taken_cpus_.contains(cpu.id), taken_cores_.contains(cpu.core),
                        cpu.numa_node != nic_nodes_[element].value_or(cpu.numa_node),
                        distance_to_neighbours(element, cpu), overflow(free.in_l3[cpu.l3]),
                        overflow(free.in_numa_node[cpu.numa_node]),
                        overflow(free.isolated_in_l3[cpu.l3]), !cpu.isolated,
                        !used_l3s_.contains(cpu.l3), cpu.id != machine_.current_cpu);
    });
  }

  void note_crowding() {
    const std::size_t elements = placed_ + waiting_.size();
    const std::string threads = std::to_string(elements) + " threads share ";
    if (elements > taken_cpus_.size()) {
      placement_.oversubscribed = true;
      placement_.notes.push_back(
          threads + (taken_cpus_.size() == 1 ? "CPU " : "CPUs ") +
          format_cpu_list({taken_cpus_.begin(), taken_cpus_.end()}) +
          ", so none of them spins. For the least delay, allow a CPU for each.");
    } else if (elements > taken_cores_.size()) {
      placement_.notes.push_back(threads + std::to_string(taken_cores_.size()) +
                                 (taken_cores_.size() == 1 ? " physical core" : " physical cores") +
                                 ", and threads on one core slow each other.");
    }
  }

  const Machine& machine_;
  std::vector<std::set<std::size_t>> neighbours_;
  std::vector<std::optional<unsigned>> nic_nodes_;
  std::vector<std::size_t> waiting_;
  std::set<unsigned> taken_cpus_;
  std::set<unsigned> taken_cores_;
  std::set<unsigned> used_l3s_;
  std::size_t placed_ = 0;
  Placement placement_;
};

}  // namespace

Placement place(const GraphShape& shape, const Fusion& fusion, const Machine& machine) {
  return Placer(shape, fusion, machine).finish();
}

}  // namespace tapeline::detail
