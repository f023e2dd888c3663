#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/pinning/detail/fusion.hpp>

#include "pinning/shapes.hpp"

namespace tapeline::test {
namespace {

using Kind = detail::NodeKind;

/// Such as "a b merge@3 | out(cold)".
std::string fused(const ShapeBuilder& builder, std::size_t cores) {
  std::string text;
  for (const auto& element : detail::fuse(builder.shape, {}, cores).elements) {
    text += text.empty() ? "" : " |";
    for (const std::size_t node : element.nodes) {
      text.append(text.empty() ? "" : " ").append(builder.shape.nodes[node].name);
    }
    if (element.cpu) {
      text.append("@").append(std::to_string(*element.cpu));
    }
    text += element.cold ? "(cold)" : "";
  }
  return text;
}

ShapeBuilder merge_job(std::size_t sources, const NodeOptions& source, const NodeOptions& sink = {},
                       const NodeOptions& merge = {}) {
  ShapeBuilder builder;
  builder.add("out", Kind::sink, {builder.add_merge_of(sources, source, merge)}, sink);
  return builder;
}

ShapeBuilder region_job(std::size_t width) {
  ShapeBuilder builder;
  const auto split = builder.add("split", Kind::split, {builder.add("in", Kind::source)});
  std::vector<std::size_t> ends;
  for (std::size_t channel = 0; channel < width; ++channel) {
    const auto first = builder.add('p' + std::to_string(channel), Kind::transform, {split});
    ends.push_back(builder.add('q' + std::to_string(channel), Kind::transform, {first}));
  }
  builder.add("out", Kind::sink, {builder.add("rejoin", Kind::rejoin, ends)});
  return builder;
}

TEST(Fusion, OneCoreGivesOneElement) {
  EXPECT_EQ(fused(merge_job(3, {.heavy = true}, {.heavy = true}), 1), "a b c merge out");
  EXPECT_EQ(fused(region_job(2), 1), "in split p0 q0 p1 q1 rejoin out");
}

TEST(Fusion, LightSourcesLeaveTheirMergeOnlyIfEachCanHaveACore) {
  EXPECT_EQ(fused(merge_job(3, {}), 3), "a b c merge out");
  EXPECT_EQ(fused(merge_job(3, {}), 4), "a | b | c | merge out");
  EXPECT_EQ(fused(merge_job(3, {}), 64), "a | b | c | merge out");
}

TEST(Fusion, ALightChainStaysTogetherOnAnyMachine) {
  ShapeBuilder builder;
  const auto keep = builder.add("keep", Kind::transform, {builder.add("in", Kind::source)});
  builder.add("out", Kind::sink, {keep});
  EXPECT_EQ(fused(builder, 64), "in keep out");
}

TEST(Fusion, HeavySourcesSpreadOverAllCoresWhenTheRestIsLight) {
  EXPECT_EQ(fused(merge_job(4, {.heavy = true}), 2), "a c | b d merge out");
}

TEST(Fusion, HeavySourcesAndAHeavySinkShareTheCores) {
  const ShapeBuilder job = merge_job(4, {.heavy = true}, {.heavy = true});
  EXPECT_EQ(fused(job, 2), "a b c d | merge out");
  EXPECT_EQ(fused(job, 3), "a c | b d merge | out");
  EXPECT_EQ(fused(job, 16), "a | b | c | d | merge | out");
}

TEST(Fusion, ACoreIsLeftFreeForAHeavyColdSink) {
  const ShapeBuilder job = merge_job(4, {.heavy = true}, {.cold = true, .heavy = true});
  EXPECT_EQ(fused(job, 2), fused(job, 1));
  EXPECT_EQ(fused(job, 3), fused(merge_job(4, {.heavy = true}, {.cold = true}), 2));
  EXPECT_NE(fused(job, 3), fused(job, 2));
}

TEST(Fusion, ASourceKeepsTheOperatorsBeforeItsMerge) {
  ShapeBuilder builder;
  const auto a = builder.add("a", Kind::source, {}, {.heavy = true});
  const auto keep = builder.add("keep", Kind::transform, {a});
  const auto merge = builder.add("merge", Kind::merge, {keep, builder.add("b", Kind::source)});
  builder.add("out", Kind::sink, {builder.add("after", Kind::transform, {merge})});
  EXPECT_EQ(fused(builder, 2), "a keep | b merge after out");
}

TEST(Fusion, ChannelsTakeSpareCoresWhole) {
  EXPECT_EQ(fused(region_job(2), 8), "in split rejoin out | p0 q0 | p1 q1");
  EXPECT_EQ(fused(region_job(4), 2), "in split p1 q1 p3 q3 rejoin out | p0 q0 p2 q2");
}

TEST(Fusion, ColdNodesAreApartAndTakeNoCore) {
  EXPECT_EQ(fused(merge_job(2, {}, {.cold = true}), 1), "a b merge | out(cold)");
  EXPECT_EQ(fused(merge_job(2, {}, {.cold = true}), 3), "a | b | merge | out(cold)");
}

TEST(Fusion, AChainOfColdNodesSharesAThread) {
  ShapeBuilder builder;
  const auto in = builder.add("in", Kind::source);
  const auto format = builder.add("format", Kind::transform, {in}, {.cold = true});
  builder.add("out", Kind::sink, {format}, {.cold = true});
  EXPECT_EQ(fused(builder, 4), "in | format out(cold)");
}

TEST(Fusion, ExplicitCpusAlwaysWin) {
  EXPECT_EQ(fused(merge_job(2, {}, {}, {.cpu = 3}), 2), "a b merge out@3");
  EXPECT_EQ(fused(merge_job(2, {.cpu = 5}), 2), "a b@5 | merge out");
  EXPECT_EQ(fused(merge_job(2, {.cpu = 5}, {.cpu = 6}, {.cpu = 7}), 1), "a b@5 | merge@7 | out@6");
}

TEST(Fusion, TheRestJoinsAPinnedNodeWhenNoCoreIsLeft) {
  EXPECT_EQ(fused(merge_job(2, {.cpu = 0}, {.cpu = 1}), 2), "a b merge@0 | out@1");
}

TEST(Fusion, NeverMakesMoreElementsThanCores) {
  for (std::size_t size = 1; size <= 9; ++size) {
    for (const ShapeBuilder& job : {merge_job(size, {}, {.heavy = true}), region_job(size),
                                    merge_job(size, {.heavy = true}, {.heavy = true})}) {
      for (std::size_t cores = 1; cores <= 12; ++cores) {
        EXPECT_LE(detail::fuse(job.shape, {}, cores).elements.size(), cores) << fused(job, cores);
      }
    }
  }
}

}  // namespace
}  // namespace tapeline::test
