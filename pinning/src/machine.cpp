#include <algorithm>
#include <set>

#include <tapeline/pinning/errors.hpp>
#include <tapeline/pinning/machine.hpp>

namespace tapeline {

std::size_t Machine::cores() const {
  std::set<unsigned> distinct;
  for (const Cpu& each : cpus) {
    distinct.insert(each.core);
  }
  return distinct.size();
}

std::vector<unsigned> Machine::cpu_ids() const {
  std::vector<unsigned> ids(cpus.size());
  std::ranges::transform(cpus, ids.begin(), &Cpu::id);
  return ids;
}

const Cpu& Machine::cpu(unsigned id, const std::string& wanted_by) const {
  const auto found = std::ranges::find(cpus, id, &Cpu::id);
  if (found == cpus.end()) {
    throw CpuError("CPU " + std::to_string(id) +
                   (wanted_by.empty() ? "" : ", which '" + wanted_by + "' asks for,") +
                   " is not available. The allowed CPUs are " + format_cpu_list(cpu_ids()) +
                   "; choose among them, or allow more with taskset or the container's cpuset.");
  }
  return *found;
}

Machine Machine::restricted_to(const std::vector<unsigned>& ids) const {
  if (ids.empty()) {
    return *this;
  }
  Machine restricted{.cpus = {}, .current_cpu = current_cpu, .interfaces = interfaces};
  for (const unsigned id : std::set(ids.begin(), ids.end())) {
    restricted.cpus.push_back(cpu(id));
  }
  return restricted;
}

std::string format_cpu_list(const std::vector<unsigned>& ids) {
  std::string text;
  for (std::size_t first = 0; first < ids.size();) {
    std::size_t last = first;
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) {
      ++last;
    }
    text.append(first == 0 ? "" : ",").append(std::to_string(ids[first]));
    if (last > first) {
      text.append("-").append(std::to_string(ids[last]));
    }
    first = last + 1;
  }
  return text;
}

}  // namespace tapeline
