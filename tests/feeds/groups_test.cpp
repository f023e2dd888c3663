#include "feeds/text/rows/groups.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

TEST(GroupTable, ThreadsAgreeOnEachNumberWhileItGrows) {
  constexpr std::uint32_t groups = 20'000;
  GroupTable table({});
  std::array<std::vector<std::uint32_t>, 3> seen;
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (std::vector<std::uint32_t>& numbers : seen) {
      threads.emplace_back([&] {
        for (std::uint32_t group = 0; group < groups; ++group) {
          numbers.push_back(table.number_of(std::string(group % 30, 'x') + std::to_string(group)));
        }
      });
    }
  }
  // Every thread meets the groups in the same order, so they are numbered in it.
  std::vector<std::uint32_t> expected(groups);
  std::iota(expected.begin(), expected.end(), 0U);
  EXPECT_EQ(std::ranges::count(seen, expected), 3);
  EXPECT_EQ(table.number_of("0"), 0U);
  EXPECT_EQ(table.number_of(""), groups);
}

}  // namespace
}  // namespace tapeline::feeds
