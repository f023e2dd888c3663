#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <tapeline/pinning/host_check.hpp>

#include "pinning/src/kernel_files.hpp"

namespace tapeline {
namespace {

namespace fs = std::filesystem;
using detail::KernelFiles;
using Cpus = std::vector<unsigned>;
using enum HostCheck::Verdict;

constexpr const char* cpu_folder = "sys/devices/system/cpu";
constexpr double mebibyte = 1 << 20;

Cpus without(const Cpus& these, const Cpus& those) {
  Cpus rest;
  std::ranges::set_difference(these, those, std::back_inserter(rest));
  return rest;
}

std::string named(const Cpus& cpus) {
  return (cpus.size() == 1 ? "CPU " : "CPUs ") + format_cpu_list(cpus);
}

std::string rounded(double value) { return std::to_string(std::llround(value)); }

class Checks {
 public:
  Checks(const Machine& allowed, Cpus cpus, const fs::path& root)
      : allowed_(&allowed), cpus_(std::move(cpus)), files_(root) {
    std::ranges::sort(cpus_);
  }

  [[nodiscard]] HostCheck allowed_cpus() const {
    HostCheck check{"allowed CPUs", ok,
                    named(allowed_->cpu_ids()) + ", on " + std::to_string(allowed_->cores()) +
                        (allowed_->cores() == 1 ? " core" : " cores")};
    if (allowed_->cores() < 2) {
      check.verdict = change;
      check.advice =
          "A spinning thread would share its core with the recorder. Allow another with taskset "
          "or the container's cpuset, or pass --idle sleep.";
    }
    return check;
  }

  [[nodiscard]] HostCheck isolation() const {
    const Cpus shared = without(cpus_, isolated_);
    const Cpus ticking = without(cpus_, files_.cpus(fs::path(cpu_folder) / "nohz_full"));
    const char* const name = "isolated CPUs";
    if (!shared.empty() && !isolated_.empty()) {
      return {name, change, "other work may run on " + named(shared),
              "Use the isolated ones: start it under taskset -c " +
                  format_cpu_list(all_of(allowed_->cpu_ids(), isolated_)) + ", with --cpus " +
                  format_cpu_list(isolated_) + "."};
    }
    if (cpus_ == Cpus{0} && online_.size() > 1) {
      return {name, change, "CPU 0 does the kernel's own work, and keeps its timer tick",
              "Choose another, and isolate that."};
    }
    const std::string list = format_cpu_list(without(to_set_aside(), {0}));
    if (!shared.empty()) {
      return {name, change, "none, so other work may run on " + named(shared),
              "Boot with isolcpus=" + list + " nohz_full=" + list + " rcu_nocbs=" + list + "."};
    }
    if (!ticking.empty()) {
      return {name, change, "the timer still ticks on " + named(ticking),
              "Boot with nohz_full=" + list + " rcu_nocbs=" + list + "."};
    }
    return {name, ok, named(cpus_) + ", with no timer tick"};
  }

  // Placement gives each thread a core, so the danger is a sibling that others may use.
  [[nodiscard]] HostCheck siblings() const {
    Cpus others;
    bool is_told = false;
    for (const unsigned cpu : cpus_) {
      const Cpus core = siblings_of(cpu);
      is_told = is_told || !core.empty();
      others = all_of(others, without(core, {cpu}));
    }
    const char* const name = "SMT siblings";
    if (!is_told) {
      return {name, unknown, "the kernel does not say"};
    }
    const Cpus first_core = siblings_of(cpus_.front());
    if (cpus_.size() > 1 && without(cpus_, first_core).empty()) {
      return {name, change, named(cpus_) + " are threads of one core",
              "Choose one CPU from each core, as `tapeline plan` does."};
    }
    if (const Cpus busy = without(others, isolated_); !busy.empty()) {
      return {name, change, "other work may share a core, on " + named(busy),
              "Isolate both threads of each core, or run: echo off > "
              "/sys/devices/system/cpu/smt/control"};
    }
    return {name, ok, others.empty() ? "none" : "isolated too"};
  }

  [[nodiscard]] HostCheck governor() const {
    std::map<std::string, Cpus> by_governor;
    for (const unsigned cpu : cpus_) {
      by_governor[files_.text(folder_of(cpu) / "cpufreq/scaling_governor")].push_back(cpu);
    }
    by_governor.erase("");
    if (by_governor.empty()) {
      return {"governor", unknown,
              "the kernel does not set the frequency, as in a virtual machine"};
    }
    by_governor.erase("performance");
    HostCheck check{"governor", by_governor.empty() ? ok : change,
                    by_governor.empty() ? "performance" : ""};
    Cpus slow;
    for (const auto& [governor, cpus] : by_governor) {
      check.found += (slow.empty() ? "" : "; ") + governor + " on " + named(cpus);
      slow = all_of(slow, cpus);
      check.advice = "Run: cpupower -c " + format_cpu_list(slow) + " frequency-set -g performance";
    }
    return check;
  }

  [[nodiscard]] HostCheck clock_source() const {
    const std::string folder = "sys/devices/system/clocksource/clocksource0/";
    const std::string current = files_.text(folder + "current_clocksource");
    const char* const name = "clock source";
    if (current.empty()) {
      return {name, unknown, "the kernel does not say"};
    }
    if (current == "tsc" || current == "arch_sys_counter") {
      return {name, ok, current};
    }
    const bool has_tsc =
        (" " + files_.text(folder + "available_clocksource") + " ").find(" tsc ") !=
        std::string::npos;
    return {name, change, current + ", which is slower to read than the CPU's counter",
            has_tsc ? "Run: echo tsc > /" + folder + "current_clocksource"
                    : "The kernel distrusts the counter; dmesg says why. In a virtual machine, "
                      "give the guest an invariant TSC."};
  }

  [[nodiscard]] HostCheck quota() const {
    std::optional<double> least;
    // Each line is "number:controllers:path". A parent's limit binds too.
    for (const std::string& line : files_.lines("proc/self/cgroup")) {
      const std::size_t slash = line.find(":/");
      const bool is_unified = line.starts_with("0::");
      if (slash == std::string::npos || (!is_unified && !names_cpu(line.substr(0, slash)))) {
        continue;
      }
      for (fs::path group = line.substr(slash + 1);; group = group.parent_path()) {
        if (const std::optional<double> limit = limit_of(group.relative_path(), is_unified)) {
          least = std::min(*limit, least.value_or(*limit));
        }
        if (group == group.parent_path()) {
          break;
        }
      }
    }
    if (!least) {
      return {"CPU quota", ok, "none"};
    }
    const bool can_throttle = *least < static_cast<double>(cpus_.size());
    return {"CPU quota", can_throttle ? change : ok, rounded(100 * *least) + "% of one CPU",
            can_throttle ? "Spinning threads will be stopped for milliseconds at a time. Remove "
                           "the limit (cpu.max, or docker's --cpus), and use a cpuset instead."
                         : ""};
  }

  [[nodiscard]] HostCheck huge_pages() const {
    const std::string path = "sys/kernel/mm/transparent_hugepage/enabled";
    const std::string modes = files_.text(path);
    const std::size_t open = modes.find('[');
    if (open == std::string::npos) {
      return {"huge pages", unknown, "the kernel does not say"};
    }
    const std::string mode = modes.substr(open + 1, modes.find(']') - open - 1);
    if (mode == "never") {
      return {"huge pages", change, "off, so rings miss the TLB", "Run: echo madvise > /" + path};
    }
    return {"huge pages", ok, "transparent, " + mode};
  }

  [[nodiscard]] HostCheck socket_buffers() const {
    constexpr double wanted = 16 * mebibyte;
    const std::optional<double> most = files_.number("proc/sys/net/core/rmem_max");
    if (!most) {
      return {"socket buffers", unknown, "this network namespace does not show the limit"};
    }
    const bool is_enough = *most >= wanted;
    return {"socket buffers", is_enough ? ok : change, "up to " + rounded(*most / 1024) + " KiB",
            is_enough
                ? ""
                : "A burst may be dropped. Run: sysctl -w net.core.rmem_max=" + rounded(wanted)};
  }

  [[nodiscard]] HostCheck interrupts() const {
    const Cpus guarded = to_set_aside();
    std::set<std::string> devices;
    bool is_told = false;
    for (const std::string& number : files_.folders("proc/irq")) {
      const fs::path folder = fs::path("proc/irq") / number;
      Cpus cpus = files_.cpus(folder / "effective_affinity_list");
      cpus = cpus.empty() ? files_.cpus(folder / "smp_affinity_list") : cpus;
      is_told = is_told || !cpus.empty();
      // One with no device has no handler, and never fires.
      for (const std::string& device : files_.folders(folder)) {
        if (without(cpus, guarded) != cpus) {
          devices.insert((number + " ").append(device));
        }
      }
    }
    const char* const name = "IRQ affinity";
    if (!is_told) {
      return {name, unknown, "the kernel does not say"};
    }
    if (devices.empty()) {
      return {name, ok, "no device interrupts " + named(guarded)};
    }
    std::string some;
    for (auto device = devices.begin(); device != devices.end() && some.size() < 40; ++device) {
      some += (some.empty() ? "" : ", ") + *device;
    }
    const Cpus rest = without(online_, guarded);
    const std::string list = rest.empty() ? "LIST" : format_cpu_list(rest);
    return {
        name, change,
        std::to_string(devices.size()) + " can interrupt " + named(guarded) + ", such as " + some,
        "Stop irqbalance, and boot with irqaffinity=" + list + ", or run for each: echo " + list +
            " > /proc/irq/NUMBER/smp_affinity_list"};
  }

 private:
  [[nodiscard]] static fs::path folder_of(unsigned cpu) {
    return fs::path(cpu_folder) / ("cpu" + std::to_string(cpu));
  }
  [[nodiscard]] Cpus siblings_of(unsigned cpu) const {
    return files_.cpus(folder_of(cpu) / "topology/thread_siblings_list");
  }
  [[nodiscard]] static Cpus all_of(const Cpus& these, const Cpus& those) {
    Cpus both;
    std::ranges::set_union(these, those, std::back_inserter(both));
    return both;
  }
  [[nodiscard]] static bool names_cpu(std::string controllers) {
    std::ranges::replace(controllers, ':', ',');
    return (controllers + ',').find(",cpu,") != std::string::npos;
  }

  /// The kernel needs somewhere to run, so of all a host's CPUs it suggests the upper half.
  [[nodiscard]] Cpus to_set_aside() const {
    const bool are_all = online_ == cpus_;
    return {cpus_.begin() + (are_all ? std::ssize(cpus_) / 2 : 0), cpus_.end()};
  }

  /// In CPUs.
  [[nodiscard]] std::optional<double> limit_of(const fs::path& group, bool is_unified) const {
    const fs::path folder = fs::path(is_unified ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu") / group;
    double quota = 0;
    double period = 0;
    std::istringstream(is_unified ? files_.text(folder / "cpu.max")
                                  : files_.text(folder / "cpu.cfs_quota_us") + ' ' +
                                        files_.text(folder / "cpu.cfs_period_us")) >>
        quota >> period;
    return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
  }

  const Machine* allowed_;
  Cpus cpus_;
  KernelFiles files_;
  Cpus isolated_ = files_.cpus(fs::path(cpu_folder) / "isolated");
  Cpus online_ = files_.cpus(fs::path(cpu_folder) / "online");
};

}  // namespace

std::vector<unsigned> likely_cpus(const Machine& allowed) {
  Cpus isolated;
  for (const Cpu& cpu : allowed.cpus) {
    if (cpu.isolated) {
      isolated.push_back(cpu.id);
    }
  }
  return isolated.empty() ? allowed.cpu_ids() : isolated;
}

std::vector<HostCheck> check_host(const Machine& allowed, const std::vector<unsigned>& cpus,
                                  const fs::path& root) {
  const Checks checks(allowed, cpus, root);
  return {checks.allowed_cpus(), checks.isolation(),      checks.siblings(),
          checks.governor(),     checks.clock_source(),   checks.quota(),
          checks.huge_pages(),   checks.socket_buffers(), checks.interrupts()};
}

std::vector<std::pair<std::string, std::string>> describe_host(const fs::path& root) {
  const KernelFiles files(root);
  const std::string flags = files.field("proc/cpuinfo", "flags") + ' ';
  const bool is_virtual = flags.find(" hypervisor ") != std::string::npos;
  const std::string model = files.field("proc/cpuinfo", "model name");
  double kibibytes = 0;
  std::istringstream(files.field("proc/meminfo", "MemTotal")) >> kibibytes;
  return {{"processor",
           (model.empty() ? "unnamed" : model) + (is_virtual ? ", in a virtual machine" : "")},
          {"cpus", std::to_string(files.cpus(fs::path(cpu_folder) / "online").size())},
          {"memory", rounded(kibibytes / mebibyte) + " GiB"},
          {"kernel", "Linux " + files.text("proc/sys/kernel/osrelease")}};
}

}  // namespace tapeline
