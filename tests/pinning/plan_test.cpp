#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using enum FusionScheme;
using enum FusionType;

/// in -> (a -> b) in each of two channels -> out
struct Planning : testing::Test {
  [[nodiscard]] GraphPlan plan(FusionOptions fusion,
                               const std::string& topology = "core:16 pu:1") const {
    Graph graph;
    const auto make = [](std::size_t /*channel*/) { return passing(); };
    const auto channels = round_robin(graph, "split", graph.source("in", playing({}), in), 2);
    graph.sink("out", discarding(),
               graph.rejoin("rejoin",
                            graph.add_each("b", make, graph.add_each("a", make, channels, a), b)),
               out);
    return graph.plan({.fusion = fusion}, topology);
  }
  /// Such as "in out | a[0] b[0]".
  [[nodiscard]] std::string fused(FusionOptions fusion,
                                  const std::string& topology = "core:16 pu:1") const {
    std::string text;
    for (const GraphPlan::Element& element : plan(fusion, topology).elements) {
      text += text.empty() ? "" : " |";
      for (const std::string& name : element.operators) {
        text.append(text.empty() ? "" : " ").append(name);
      }
    }
    return text;
  }

  NodeOptions in;
  NodeOptions a;
  NodeOptions b;
  NodeOptions out;
};

TEST_F(Planning, EachTypeOnOneCore) {
  EXPECT_EQ(fused({}, "pu:1"), "in a[0] a[1] b[0] b[1] out");
  EXPECT_EQ(fused({.type = channel_isolation}, "pu:1"), "in out | a[0] b[0] | a[1] b[1]");
  EXPECT_EQ(fused({.type = channel_exlocation}, "pu:1"), "in a[0] b[0] out | a[1] b[1]");
}

TEST_F(Planning, LegacyIgnoresTheTypeButNotTheConstraints) {
  EXPECT_EQ(fused({legacy, channel_isolation}), "in | a[0] | a[1] | b[0] | b[1] | out");
  a.colocate = {"byReplica()"};
  EXPECT_EQ(fused({legacy, channel_isolation}), "in | a[0] a[1] | b[0] | b[1] | out");
}

TEST_F(Planning, ManualMakesItsCountAndKeepsChannelsWhole) {
  for (std::size_t elements = 1; elements <= 6; ++elements) {
    EXPECT_EQ(plan({manual, no_channel_influence, elements}).elements.size(), elements);
  }
  EXPECT_EQ(fused({manual, no_channel_influence, 2}), "in a[0] b[0] | a[1] b[1] out");
}

TEST_F(Planning, ManualSaysWhyItMissed) {
  EXPECT_THAT(plan({manual, channel_isolation, 1}).notes,
              ElementsAre(HasSubstr("made 3 elements, and not 1")));
  EXPECT_THAT(plan({manual, channel_isolation, 9}).notes,
              ElementsAre(HasSubstr("made 6 elements, and not 9")));
}

TEST_F(Planning, ASetThatIsNotOfOneChannelIsAloneUnderTheChannelTypes) {
  in.colocate = a.colocate = {"front"};
  EXPECT_EQ(fused({manual, channel_exlocation, 1}), "in a[0] a[1] | b[0] out | b[1]");
  EXPECT_EQ(fused({manual, channel_isolation, 1}), "in a[0] a[1] | b[0] | b[1] | out");
}

TEST_F(Planning, ByChannelAndByReplicaExpand) {
  a.colocate = b.colocate = {"byChannel()"};
  EXPECT_EQ(fused({legacy}), "in | a[0] b[0] | a[1] b[1] | out");
  a.exlocate = {"byReplica()"};
  EXPECT_EQ(fused({manual}), "in a[0] b[0] out | a[1] b[1]");
}

TEST_F(Planning, AClashNamesOnlyTheFewThatMakeIt) {
  in.colocate = {"x"};
  a.colocate = {"x", "y"};
  b.colocate = {"x"};
  out.colocate = {"y"};
  in.exlocate = out.exlocate = {"ends"};
  try {
    static_cast<void>(plan({}));
    FAIL();
  } catch (const ConstraintError& error) {
    EXPECT_THAT(error.nodes(), ElementsAre("in", "a[0]", "out"));
    EXPECT_THAT(error.what(),
                HasSubstr(R"('in' and 'a[0]' are colocated by "x", 'a[0]' and 'out' are colocated )"
                          R"(by "y", but 'in' and 'out' are exlocated by "ends".)"));
  }
}

TEST_F(Planning, TheDrawingShowsCachesCoresAndWhatIsNotPinned) {
  out.cold = true;
  EXPECT_EQ(plan({}, "pack:1 l3:2 core:3 pu:2").drawing, R"(package 0
  NUMA node 0, L3 0
    core 0, CPU 0: in
    core 1, CPU 2: a[0], b[0]
    core 2, CPU 4: a[1], b[1]
    free: CPUs 1,3,5
  NUMA node 0, L3 1
    free: CPUs 6-11
not pinned, on CPUs 1,3,5-11
  may block: out
)");
}

TEST_F(Planning, TheGraphHasOnlyOperatorsAndKeepsTheirTextAsText) {
  in.description = R"(say "hi" \N &amp;)";
  EXPECT_THAT(plan({}).dot, AllOf(HasSubstr(R"(n0 [label="in\nsay \"hi\" \\N &amp;amp;"];)"),
                                  HasSubstr(R"(n0 -> n2 [label="round_robin"];)"),
                                  testing::Not(HasSubstr("rejoin"))));
}

}  // namespace
}  // namespace tapeline::test
