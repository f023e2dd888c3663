#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/core/detail/merge/selection.hpp>

#include "support/simd_targets.hpp"

namespace tapeline::detail {
namespace {

struct Picked {
  std::int64_t key;
  std::uint32_t port;
  std::size_t position;
  friend auto operator<=>(const Picked&, const Picked&) = default;
};

// Fills a batch with runs of random length on `busy` of the ports, and returns it sorted.
std::vector<Picked> fill(Selection& selection, std::uint32_t ports, std::uint32_t busy,
                         std::mt19937_64& random) {
  const std::int64_t widest = selection.layout().widest_span();
  const std::int64_t span = random() % 2 == 0 ? widest : std::int64_t(random() % 40);
  const auto base = std::min(std::int64_t(random()), INT64_MAX - widest);
  std::vector<std::uint32_t> chosen(ports);
  std::iota(chosen.begin(), chosen.end(), 0U);
  std::ranges::shuffle(chosen, random);
  chosen.resize(busy);
  std::ranges::sort(chosen);

  std::vector<Picked> all;
  selection.start(base);
  for (const std::uint32_t port : chosen) {
    std::vector<std::int64_t> keys(1 + (random() % (Selection::best_size / busy)));
    for (std::int64_t& key : keys) {
      key = base + (random() % 16 == 0 ? span : std::int64_t(random() % std::uint64_t(span + 1)));
    }
    std::ranges::sort(keys);
    Selection::Packer packer = selection.open(port);
    for (const std::int64_t key : keys) {
      all.push_back({key, port, packer.position()});
      packer.add(key);
    }
    selection.close(packer);
  }
  std::ranges::sort(all);
  return all;
}

TEST(Selection, SortedHeads) {
  test::for_each_simd_target([&] {
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      std::mt19937_64 random(seed);
      const auto busy = std::uint32_t(1 + (random() % max_sorted_heads));
      const auto ports = std::uint32_t(busy + (random() % (max_sorted_heads + 1 - busy)));
      Selection selection(ports, std::pmr::get_default_resource());
      const std::vector<Picked> expected = fill(selection, ports, busy, random);
      const auto merged = selection.merge();
      ASSERT_EQ(merged.size(), expected.size());
      for (std::size_t index = 0; index < merged.size(); ++index) {
        ASSERT_EQ(selection.layout().position(merged[index]), expected[index].position);
        ASSERT_EQ(selection.layout().port(merged[index]), expected[index].port);
      }
    }
  });
}

TEST(Selection, TrimKeepsExactlyWhatSortsUpToTheCut) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    Selection selection(6, std::pmr::get_default_resource());
    const std::vector<Picked> all = fill(selection, 6, 5, random);
    const Picked cut = all[random() % all.size()];
    selection.trim(selection.last_word(cut.key, cut.port));
    const auto kept = std::ranges::count_if(all, [&](const Picked& picked) {
      return std::tie(picked.key, picked.port) <= std::tie(cut.key, cut.port);
    });
    EXPECT_EQ(std::ssize(selection.merge()), kept) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tapeline::detail
