#include <array>

#include <gtest/gtest.h>

#include <tapeline/core/detail/merge/branchless.hpp>
#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::detail {
namespace {

TEST(IntelSyntax, TheInlineAssemblyMeansTheSame) {
  const std::array<int, 2> choices{};
  prefetch_ahead_to_write(choices.data(), 1);
  EXPECT_EQ(pick_if_less(-1, 2, &choices.front(), &choices.back()), &choices.front());
  EXPECT_EQ(pick_if_less(2, 2, &choices.front(), &choices.back()), &choices.back());

  using Pair = std::pair<std::int64_t, std::uint64_t>;
  const std::array<Pair, 4> pairs{{{-1, 9}, {3, 0}, {3, 1}, {3, ~0ULL}}};
  for (const Pair& a : pairs) {
    for (const Pair& b : pairs) {
      Pair kept = a;
      keep_lesser(kept.first, kept.second, b.first, b.second);
      EXPECT_EQ(kept, std::min(a, b));
    }
  }
}

}  // namespace
}  // namespace tapeline::detail
