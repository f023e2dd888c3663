#include <atomic>
#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <tapeline/feeds/workers.hpp>

namespace tapeline::feeds {
namespace {

using ::testing::Each;
using ::testing::StrEq;
using ::testing::ThrowsMessage;

std::vector<unsigned> allowed_cpus() {
  cpu_set_t mask{};
  EXPECT_EQ(::sched_getaffinity(0, sizeof mask, &mask), 0);
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

void allow(const std::vector<unsigned>& cpus) {
  cpu_set_t mask{};
  for (const unsigned cpu : cpus) {
    CPU_SET(cpu, &mask);
  }
  EXPECT_EQ(::sched_setaffinity(0, sizeof mask, &mask), 0);
}

TEST(Workers, AreAsManyAsTheirCpus) {
  EXPECT_EQ(Workers().size(), allowed_cpus().size());
  EXPECT_EQ(Workers({3, 5000, 3}).size(), 2U);
}

TEST(Workers, RunEachTaskOnceEvenWhenNestedAndSharedByCallers) {
  Workers workers;
  std::vector<int> runs(3 * 20 * 30);
  {
    std::vector<std::jthread> callers;
    callers.reserve(3);
    for (std::size_t caller = 0; caller < 3; ++caller) {
      callers.emplace_back([&, caller] {
        workers.for_each(20, [&](std::size_t outer) {
          workers.for_each(30,
                           [&](std::size_t inner) { ++runs[caller * 600 + outer * 30 + inner]; });
        });
      });
    }
  }
  workers.for_each(0, [&](std::size_t index) { ++runs[index]; });
  EXPECT_THAT(runs, Each(1));
}

TEST(Workers, FinishEveryTaskAndRethrowTheLowestFailure) {
  for (const std::vector<unsigned>& cpus : {allowed_cpus(), {allowed_cpus().front()}}) {
    Workers workers(cpus);
    std::vector<int> runs(200);
    const auto task = [&](std::size_t index) {
      ++runs[index];
      if (index % 50 == 49) {
        throw std::runtime_error(std::to_string(index));
      }
    };
    EXPECT_THAT([&] { workers.for_each(runs.size(), task); },
                ThrowsMessage<std::runtime_error>(StrEq("49")));
    EXPECT_THAT(runs, Each(1));
  }
}

TEST(Workers, WithOneCpuLeaveTheWorkToTheCaller) {
  Workers workers({allowed_cpus().front()});
  std::vector<std::thread::id> threads(50);
  workers.for_each(50, [&](std::size_t index) { threads[index] = std::this_thread::get_id(); });
  EXPECT_THAT(threads, Each(std::this_thread::get_id()));
}

TEST(Workers, HelpAPinnedCallerFromTheirOwnCpus) {
  const std::vector<unsigned> all = allowed_cpus();
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the workers are serial under ThreadSanitizer";
#endif
  if (all.size() < 2) {
    GTEST_SKIP() << "needs two CPUs";
  }
  const std::vector<unsigned> cpus{all[0], all[1]};
  Workers workers(cpus);
  allow({cpus[0]});
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> helped{false};
  workers.for_each(2, [&](std::size_t /*index*/) {
    if (std::this_thread::get_id() != caller) {
      EXPECT_EQ(allowed_cpus(), cpus);
      helped = true;
    }
    // The caller stays in its task, so only a worker can take the other.
    while (!helped) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  EXPECT_EQ(allowed_cpus(), std::vector{cpus[0]});
  allow(all);
}

}  // namespace
}  // namespace tapeline::feeds
