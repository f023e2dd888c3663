#include "feeds/io/input/index_table.hpp"

#include <cstdint>
#include <map>
#include <random>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

TEST(IndexTable, AgreesWithAMapAsFarNumbersBecomeNear) {
  std::mt19937 random(1);
  IndexTable<int> table(std::pmr::get_default_resource());
  std::map<std::uint32_t, int> plain;
  for (int step = 0; step < 50'000; ++step) {
    const auto index = static_cast<std::uint32_t>(random() >> (random() % 32));
    ASSERT_EQ(++table[index], ++plain[index]) << index;
  }
  for (const auto& [index, count] : plain) {
    ASSERT_EQ(table[index], count) << index;
  }
}

}  // namespace
}  // namespace tapeline::feeds
