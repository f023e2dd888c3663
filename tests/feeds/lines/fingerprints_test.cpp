#include "feeds/wire/lines/fingerprints.hpp"

#include <array>
#include <cstdint>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

TEST(Fingerprint, DependsOnEveryByteAndOnTheSize) {
  std::set<std::uint64_t> prints;
  for (std::size_t size = 1; size <= 80; ++size) {
    for (std::size_t changed = 0; changed <= size; ++changed) {
      std::string message(size + 1, 'a');
      message[changed] = 'b';
      ASSERT_TRUE(prints.insert(fingerprint(message.substr(0, size))).second)
          << size << ' ' << changed;
    }
  }
}

TEST(Fingerprints, KnowEveryRecentMessageAcrossGapsAndEpochs) {
  std::mt19937 random(1);
  Fingerprints delivered(mold_udp64);
  std::vector<std::pair<Position, std::string>> all;
  Position next{2, 1};
  for (int message = 0; message < 20'000; ++message) {
    next.sequence += random() % 20 == 0 ? 1 + (random() % 9000) : 0;
    next = random() % 3000 == 0 ? Position{next.epoch + 1, 1} : next;
    all.emplace_back(next, std::to_string(random()) + std::string(20, 'x'));
    const std::array<std::string_view, 1> added{all.back().second};
    delivered.add({}, next, added);
    ASSERT_TRUE(delivered.has_all(next, added));
    ++next.sequence;
    ASSERT_FALSE(delivered.has_all(next, added));
    ASSERT_EQ(delivered.find(next), std::nullopt);

    const std::size_t age = random() % all.size();
    const auto& [position, bytes] = all[all.size() - 1 - age];
    if (const auto print = delivered.find(position); print || age < 4096) {
      ASSERT_EQ(print, fingerprint(bytes)) << message << ' ' << age;
    }
  }
}

}  // namespace
}  // namespace tapeline::feeds
