#include "pinning/src/topology.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <new>
#include <sstream>
#include <stdexcept>

#include <hwloc.h>
#include <sched.h>

namespace tapeline::detail {
namespace {

constexpr unsigned most_cpus = 8192;

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap make_bitmap(const std::vector<unsigned>& members = {}) {
  Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!bitmap) {
    throw std::bad_alloc();
  }
  for (const unsigned member : members) {
    hwloc_bitmap_set(bitmap.get(), member);
  }
  return bitmap;
}

void require(int result, const char* what) {
  if (result != 0) {
    throw std::system_error(errno, std::generic_category(), what);
  }
}

Bitmap isolated_cpus() {
  std::string list;
  std::ifstream("/sys/devices/system/cpu/isolated") >> list;
  return make_bitmap(parse_cpu_list(list));
}

Cpu describe_cpu(hwloc_topology_t topology, hwloc_obj_t unit) {
  // A level that the machine does not report is taken to be as wide as the one given.
  const auto index_above = [&](hwloc_obj_type_t level, unsigned otherwise) {
    const hwloc_obj* above = hwloc_get_ancestor_obj_by_type(topology, level, unit);
    return above != nullptr ? above->logical_index : otherwise;
  };
  const unsigned package = index_above(HWLOC_OBJ_PACKAGE, 0);
  return {.id = unit->os_index,
          .core = index_above(HWLOC_OBJ_CORE, unit->logical_index),
          .l3 = index_above(HWLOC_OBJ_L3CACHE, package),
          .numa_node = static_cast<unsigned>(std::max(hwloc_bitmap_first(unit->nodeset), 0)),
          .package = package};
}

// From sysfs, since hwloc would scan every PCI device first.
std::map<std::string, unsigned> interfaces_of_this_host() {
  std::map<std::string, unsigned> nodes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/class/net", ignored)) {
    if (int node = -1; std::ifstream(entry.path() / "device/numa_node") >> node && node >= 0) {
      nodes[entry.path().filename()] = static_cast<unsigned>(node);
    }
  }
  return nodes;
}

std::map<std::string, unsigned> interfaces_in(hwloc_topology_t topology) {
  std::map<std::string, unsigned> nodes;
  hwloc_obj_t device = nullptr;
  while ((device = hwloc_get_next_osdev(topology, device)) != nullptr) {
    const hwloc_obj* const near = hwloc_get_non_io_ancestor_obj(topology, device);
    if (device->name != nullptr && hwloc_bitmap_weight(near->nodeset) == 1) {
      nodes[device->name] = static_cast<unsigned>(hwloc_bitmap_first(near->nodeset));
    }
  }
  return nodes;
}

// hwloc takes minutes and gigabytes over a mistyped count.
bool is_of_a_real_size(const std::string& description) {
  std::istringstream levels(description);
  double cpus = 1;
  for (std::string level; levels >> level;) {
    double count = 0;
    std::istringstream(level.substr(level.find(':') + 1)) >> count;
    cpus *= std::max(count, 1.0);
  }
  return cpus <= most_cpus;
}

}  // namespace

std::vector<unsigned> parse_cpu_list(const std::string& list) {
  const Bitmap set = make_bitmap();
  std::vector<unsigned> cpus;
  if (hwloc_bitmap_list_sscanf(set.get(), list.c_str()) == 0 &&
      hwloc_bitmap_weight(set.get()) > 0) {
    for (int cpu = -1; (cpu = hwloc_bitmap_next(set.get(), cpu)) >= 0;) {
      cpus.push_back(static_cast<unsigned>(cpu));
    }
  }
  return cpus;
}

void Topology::Destroy::operator()(hwloc_topology* topology) const noexcept {
  hwloc_topology_destroy(topology);
}

Topology::Topology() {
  hwloc_topology_t topology = start();
  // Otherwise hwloc visits every CPU to query it, and disturbs those that are isolated.
  require(hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING),
          "cannot configure hwloc");
  require(hwloc_topology_load(topology), "cannot read the machine's topology");
}

Topology::Topology(const std::string& description) {
  hwloc_topology_t topology = start();
  std::error_code ignored;
  if (std::filesystem::exists(description, ignored) || description.ends_with(".xml")) {
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_set_xml(topology, description.c_str()) != 0 ||
        hwloc_topology_load(topology) != 0) {
      throw std::invalid_argument("'" + description + "' cannot be read as hwloc's XML. Write it " +
                                  "on that machine with `lstopo --of xml`.");
    }
  } else if (!is_of_a_real_size(description) ||
             hwloc_topology_set_synthetic(topology, description.c_str()) != 0 ||
             hwloc_topology_load(topology) != 0) {
    throw std::invalid_argument("'" + description + "' is not a topology of up to " +
                                std::to_string(most_cpus) + " CPUs. Write it like " +
                                "'pack:2 l3:2 core:4 pu:2', or name an XML file.");
  }
}

hwloc_topology* Topology::start() {
  hwloc_topology_t topology = nullptr;
  require(hwloc_topology_init(&topology), "cannot start hwloc");
  topology_.reset(topology);
  return topology;
}

Machine Topology::describe() const {
  hwloc_topology_t topology = topology_.get();
  const Bitmap allowed = make_bitmap();
  // For a topology that is not this host's, hwloc gives all its CPUs.
  require(hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_THREAD),
          "cannot read the allowed CPUs");
  const bool is_this_host = hwloc_topology_is_thissystem(topology) != 0;
  const Bitmap isolated = is_this_host ? isolated_cpus() : make_bitmap();

  Machine machine;
  hwloc_obj_t unit = nullptr;
  while ((unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit)) != nullptr) {
    if (hwloc_bitmap_isset(allowed.get(), unit->os_index) != 0) {
      Cpu& cpu = machine.cpus.emplace_back(describe_cpu(topology, unit));
      cpu.isolated = hwloc_bitmap_isset(isolated.get(), cpu.id) != 0;
    }
  }
  if (machine.cpus.empty()) {
    throw std::runtime_error("hwloc knows none of the CPUs that this thread is allowed");
  }
  std::ranges::sort(machine.cpus, {}, &Cpu::id);
  if (const int current = sched_getcpu(); is_this_host && current >= 0) {
    machine.current_cpu = static_cast<unsigned>(current);
  }
  machine.interfaces = is_this_host ? interfaces_of_this_host() : interfaces_in(topology);
  return machine;
}

std::error_code Topology::bind_this_thread(const std::vector<unsigned>& cpus) const {
  const Bitmap set = make_bitmap(cpus);
  if (hwloc_set_cpubind(topology_.get(), set.get(), HWLOC_CPUBIND_THREAD) != 0) {
    return {errno, std::generic_category()};
  }
  return {};
}

std::optional<unsigned> Topology::only_cpu_of_this_thread() const {
  const Bitmap set = make_bitmap();
  if (hwloc_get_cpubind(topology_.get(), set.get(), HWLOC_CPUBIND_THREAD) != 0 ||
      hwloc_bitmap_weight(set.get()) != 1) {
    return std::nullopt;
  }
  return static_cast<unsigned>(hwloc_bitmap_first(set.get()));
}

void Topology::prefer_numa_node(const void* pages, std::size_t bytes, unsigned numa_node) const {
  // Without the strict flag, another node is used when this one is full.
  hwloc_set_area_membind(topology_.get(), pages, bytes, make_bitmap({numa_node}).get(),
                         HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_BYNODESET);
}

}  // namespace tapeline::detail

namespace tapeline {

Machine this_machine() { return detail::Topology().describe(); }

Machine other_machine(const std::string& description) {
  return detail::Topology(description).describe();
}

}  // namespace tapeline
