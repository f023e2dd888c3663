#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include <gmock/gmock.h>

#include <tapeline/pinning/host_check.hpp>

namespace tapeline::detail {
namespace {

using testing::HasSubstr;
using KernelTree = std::map<std::string, std::string>;

const std::string cpu_root = "sys/devices/system/cpu/";
const std::string clock_root = "sys/devices/system/clocksource/clocksource0/";

/// Eight CPUs in pairs, of which 4 to 7 are set aside.
KernelTree tuned_host() {
  return {{cpu_root + "online", "0-7"},
          {cpu_root + "isolated", "4-7"},
          {cpu_root + "nohz_full", "4-7"},
          {cpu_root + "cpu4/topology/thread_siblings_list", "4-5"},
          {cpu_root + "cpu6/topology/thread_siblings_list", "6,7"},
          {cpu_root + "cpu4/cpufreq/scaling_governor", "performance"},
          {cpu_root + "cpu6/cpufreq/scaling_governor", "performance"},
          {clock_root + "current_clocksource", "tsc"},
          {clock_root + "available_clocksource", "kvm-clock tsc hpet "},
          {"proc/self/cgroup", "0::/desk/feeds"},
          {"sys/fs/cgroup/desk/feeds/cpu.max", "max 100000"},
          {"sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never"},
          {"proc/sys/net/core/rmem_max", "16777216"},
          {"proc/irq/40/eth1-rx/name", ""},
          {"proc/irq/40/smp_affinity_list", "0-7"},
          {"proc/irq/40/effective_affinity_list", "1"},
          {"proc/irq/41/smp_affinity_list", "0-7"}};
}

/// The checks that are not ok.
std::string findings_on(const KernelTree& changes, KernelTree files = tuned_host(),
                        const char* allowed = "core:4 pu:2",
                        const std::vector<unsigned>& cpus = {6, 4}) {
  std::string root = testing::TempDir() + "host-XXXXXX";
  EXPECT_NE(::mkdtemp(root.data()), nullptr);
  for (const auto& [name, text] : changes) {
    files[name] = text;
  }
  for (const auto& [name, text] : files) {
    const auto path = std::filesystem::path(root) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  std::string findings;
  for (const HostCheck& check : check_host(other_machine(allowed), cpus, root)) {
    EXPECT_EQ(check.advice.empty(), check.verdict != HostCheck::Verdict::change) << check.name;
    if (check.verdict == HostCheck::Verdict::change) {
      findings += check.name + ": " + check.found + ". " + check.advice;
    } else if (check.verdict == HostCheck::Verdict::unknown) {
      findings += '?';
    }
  }
  std::filesystem::remove_all(root);
  return findings;
}

TEST(HostCheck, ATunedHostHasNoFinding) { EXPECT_EQ(findings_on({}), ""); }

TEST(HostCheck, WhatTheKernelDoesNotSayIsUnknown) {
  EXPECT_THAT(findings_on({}, {}), testing::EndsWith("rcu_nocbs=4,6.??????"));
}

TEST(HostCheck, EachFindingSaysWhatToChange) {
  const std::vector<std::pair<KernelTree, std::string>> cases{
      {{{cpu_root + "isolated", "5-7"}}, "CPU 4. Use the isolated ones: start it under taskset"},
      {{{cpu_root + "isolated", ""}}, "Boot with isolcpus=4,6 nohz_full=4,6"},
      {{{cpu_root + "nohz_full", "(null)"}}, "the timer still ticks on CPUs 4,6"},
      {{{cpu_root + "isolated", "4-6"}}, "SMT siblings: other work may share a core, on CPU 7"},
      {{{cpu_root + "cpu6/cpufreq/scaling_governor", "powersave"}},
       "powersave on CPU 6. Run: cpupower -c 6 frequency-set -g performance"},
      {{{clock_root + "current_clocksource", "hpet"}}, "Run: echo tsc > /sys"},
      {{{clock_root + "current_clocksource", "hpet"}, {clock_root + "available_clocksource", ""}},
       "distrusts"},
      {{{"sys/fs/cgroup/desk/cpu.max", "150000 100000"}}, "CPU quota: 150% of one CPU"},
      {{{"proc/self/cgroup", "3:cpuset:/a\n2:cpu,cpuacct:/b"},
        {"sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "1000"},
        {"sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000"},
        {"sys/fs/cgroup/cpu/b/cpu.cfs_quota_us", "50000"},
        {"sys/fs/cgroup/cpu/b/cpu.cfs_period_us", "100000"}},
       "CPU quota: 50% of one CPU"},
      {{{"sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]"}}, "echo madvise"},
      {{{"proc/sys/net/core/rmem_max", "212992"}}, "208 KiB. A burst may be dropped"},
      {{{"proc/irq/40/effective_affinity_list", "6"}},
       "1 can interrupt CPUs 4,6, such as 40 eth1-rx. Stop irqbalance, and boot with "
       "irqaffinity=0-3,5,7"}};
  for (const auto& [changes, words] : cases) {
    EXPECT_THAT(findings_on(changes), HasSubstr(words));
  }
  EXPECT_THAT(findings_on({}, tuned_host(), "core:1 pu:2"), HasSubstr("CPUs 0-1, on 1 core."));
}

TEST(HostCheck, TheAdviceFitsTheRunsOwnCpus) {
  const auto findings_for = [](const std::vector<unsigned>& cpus) {
    return findings_on({{cpu_root + "isolated", ""}}, tuned_host(), "core:4 pu:2", cpus);
  };
  EXPECT_THAT(findings_for({0}), HasSubstr("Choose another"));
  EXPECT_THAT(findings_for({0, 4}), HasSubstr("isolcpus=4 nohz_full=4 "));
  EXPECT_THAT(findings_for({4, 5}), HasSubstr("CPUs 4-5 are threads of one core"));
  EXPECT_EQ(findings_on({{"sys/fs/cgroup/desk/cpu.max", "300000 100000"}}), "");
}

TEST(HostCheck, ARunIsLikelyToTakeTheIsolatedCpus) {
  Machine machine = other_machine("core:3 pu:1");
  EXPECT_THAT(likely_cpus(machine), testing::ElementsAre(0, 1, 2));
  machine.cpus[2].isolated = true;
  EXPECT_THAT(likely_cpus(machine), testing::ElementsAre(2));
}

}  // namespace
}  // namespace tapeline::detail
