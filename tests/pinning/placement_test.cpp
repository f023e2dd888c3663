#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/pinning/detail/placement.hpp>
#include <tapeline/pinning/errors.hpp>

#include "pinning/shapes.hpp"

namespace tapeline::test {
namespace {

using detail::Placement;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

/// 32 CPUs: 2n and 2n + 1 share a core, 8 in a row an L3, and 16 in a row a NUMA node.
Machine server() { return other_machine("pack:2 [numa] l3:2 core:4 pu:2"); }

/// Sources, their merge and a sink, in an element each.
Placement place_star(std::size_t elements, const Machine& machine, const NodeOptions& merge = {},
                     const NodeOptions& sink = {}) {
  ShapeBuilder builder;
  builder.add("out", detail::NodeKind::sink, {builder.add_merge_of(elements - 2, {}, merge)}, sink);
  return detail::place(builder.shape, detail::fuse_one_per_node(builder.shape), machine);
}

std::set<unsigned> used(const Placement& placement, unsigned Cpu::* level) {
  std::set<unsigned> values;
  for (const auto& cpu : placement.cpus) {
    if (cpu) {
      values.insert((*cpu).*level);
    }
  }
  return values;
}

TEST(Machine, DescribesASyntheticTopology) {
  const Machine machine = server();
  EXPECT_THAT(machine.cpus, SizeIs(32));
  EXPECT_EQ(machine.cores(), 16U);
  const Cpu& cpu = machine.cpu(27);
  EXPECT_THAT((std::vector{cpu.core, cpu.l3, cpu.numa_node, cpu.package}),
              ElementsAre(13, 3, 1, 1));
}

TEST(Machine, NeedsNoCachesOrCoresInItsTopology) { EXPECT_EQ(other_machine("pu:4").cores(), 4U); }

TEST(Machine, RefusesNonsenseForATopology) {
  EXPECT_THAT([] { return other_machine("sockets:many"); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("'sockets:many' is not a topology")));
}

TEST(Placement, ElementsThatTalkShareAnL3ButNoCore) {
  const Placement placement = place_star(4, server());
  EXPECT_THAT(used(placement, &Cpu::core), SizeIs(4));
  EXPECT_THAT(used(placement, &Cpu::l3), SizeIs(1));
  EXPECT_THAT(placement.notes, IsEmpty());
}

TEST(Placement, WhatOverflowsAnL3StaysOnItsNumaNode) {
  const Placement placement = place_star(8, server());
  EXPECT_THAT(used(placement, &Cpu::core), SizeIs(8));
  EXPECT_THAT(used(placement, &Cpu::numa_node), SizeIs(1));
}

TEST(Placement, UsesOnlyAllowedCpusAndFindsTheL3WhereAllFit) {
  const Placement placement = place_star(3, server().restricted_to({0, 1, 2, 8, 24, 26, 28}));
  EXPECT_THAT(used(placement, &Cpu::id), ElementsAre(24, 26, 28));
}

TEST(Placement, FindsTheNumaNodeWhereAllFit) {
  const Placement placement = place_star(4, server().restricted_to({0, 2, 8, 16, 18, 24, 26}));
  EXPECT_THAT(used(placement, &Cpu::id), ElementsAre(16, 18, 24, 26));
}

TEST(Placement, PrefersIsolatedCpus) {
  Machine machine = server();
  for (const unsigned id : {4U, 19U, 21U, 23U}) {
    machine.cpus[id].isolated = true;
  }
  EXPECT_THAT(used(place_star(3, machine), &Cpu::id), ElementsAre(19, 21, 23));
}

TEST(Placement, StartsFromTheCallersCpuWhenNothingElseDecides) {
  Machine machine = server();
  machine.current_cpu = 11;
  EXPECT_THAT(used(place_star(3, machine), &Cpu::id), ElementsAre(8, 11, 12));
}

TEST(Placement, GathersAroundTheNumaNodeOfTheNic) {
  Machine machine = server();
  machine.interfaces = {{"eth0", 0}, {"eth1", 1}};
  EXPECT_THAT(used(place_star(4, machine, {}, {.interface = "eth1"}), &Cpu::numa_node),
              ElementsAre(1));
  EXPECT_THAT(used(place_star(4, machine, {}, {.interface = "eth0"}), &Cpu::numa_node),
              ElementsAre(0));
}

TEST(Placement, GathersTheOthersAroundAnExplicitCpu) {
  const Placement placement = place_star(4, server(), {.cpu = 29});
  EXPECT_THAT(used(placement, &Cpu::id), ElementsAre(24, 26, 29, 30));
}

TEST(Placement, RefusesAnExplicitCpuThatIsNotAllowed) {
  const Machine machine = server().restricted_to({8, 2, 3, 4});
  EXPECT_THAT([&] { return place_star(3, machine, {.cpu = 0}); },
              ThrowsMessage<CpuError>(AllOf(HasSubstr("CPU 0, which 'merge' asks for"),
                                            HasSubstr("allowed CPUs are 2-4,8;"))));
}

TEST(Placement, TakesSiblingsOnlyWhenCoresRunOutAndSaysSo) {
  const Placement placement = place_star(17, server());
  EXPECT_THAT(used(placement, &Cpu::id), SizeIs(17));
  EXPECT_THAT(used(placement, &Cpu::core), SizeIs(16));
  EXPECT_FALSE(placement.oversubscribed);
  EXPECT_THAT(placement.notes, ElementsAre(HasSubstr("17 threads share 16 physical cores")));
}

TEST(Placement, SaysWhenThereAreMoreElementsThanCpus) {
  const Placement placement = place_star(5, server().restricted_to({2, 4}));
  EXPECT_TRUE(placement.oversubscribed);
  EXPECT_THAT(placement.shared_cpus, ElementsAre(2, 4));
  EXPECT_THAT(placement.notes, ElementsAre(HasSubstr("5 threads share CPUs 2,4")));
}

TEST(Placement, AColdElementIsUnpinnedAndKeptOffThePinnedCpus) {
  const Placement placement = place_star(3, server().restricted_to({0, 2, 4}), {}, {.cold = true});
  EXPECT_FALSE(placement.cpus.back().has_value());
  EXPECT_THAT(used(placement, &Cpu::id), ElementsAre(0, 2));
  EXPECT_THAT(placement.shared_cpus, ElementsAre(4));
}

TEST(Placement, AColdElementIsNotCountedAgainstTheCpus) {
  EXPECT_FALSE(place_star(3, server().restricted_to({0, 2}), {}, {.cold = true}).oversubscribed);
}

}  // namespace
}  // namespace tapeline::test
