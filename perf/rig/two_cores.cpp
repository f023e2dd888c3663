#include "rig/two_cores.hpp"

#include <atomic>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

#include <pthread.h>
#include <sched.h>

#include <tapeline/pinning/graph.hpp>

#include "rig/ticks.hpp"

namespace tapeline::perf {
namespace {

struct NoRecords : Source<int> {
  Step poll(std::chrono::nanoseconds /*now*/, Output<int>& /*output*/) override {
    return {.done = true};
  }
};

struct AnyRecords : Sink<int> {
  std::size_t push(std::span<const Item<int>> batch) override { return batch.size(); }
};

// Where the engine puts two busy threads that talk to each other.
std::pair<unsigned, unsigned> choose_cpus() {
  Graph graph;
  graph.sink("consumer", std::make_unique<AnyRecords>(),
             graph.source("producer", std::make_unique<NoRecords>(), {.heavy = true}),
             {.heavy = true});
  const RunReport report = graph.run();
  if (report.threads.size() != 2 || !report.threads[0].cpu || !report.threads[1].cpu) {
    throw TooFewCores();
  }
  return {*report.threads[0].cpu, *report.threads[1].cpu};
}

bool pin_to(unsigned cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  return pthread_setaffinity_np(pthread_self(), sizeof(only), &only) == 0;
}

}  // namespace

double run_on_two_cores(const std::function<void()>& producer,
                        const std::function<void()>& consumer) {
  static const auto cpus = choose_cpus();
  std::atomic<int> ready{0};
  std::atomic<bool> pinned{true};
  const auto line_up = [&](unsigned cpu) {
    if (!pin_to(cpu)) {
      pinned = false;
    }
    ++ready;
    while (ready != 2) {
      std::this_thread::yield();
    }
  };
  double elapsed = 0;
  {
    const std::jthread first([&] {
      line_up(cpus.first);
      producer();
    });
    const std::jthread second([&] {
      line_up(cpus.second);
      elapsed = nanoseconds_of(consumer);
    });
  }
  if (!pinned) {
    throw std::runtime_error(
        "a thread could not be pinned; the allowed CPUs changed during the run");
  }
  return elapsed;
}

double probe_cache_line() {
  constexpr int crossings = 4000;
  alignas(2 * cache_line) std::atomic<int> turn{0};
  const auto take_turns = [&turn](int first) {
    for (int mine = first; mine < crossings; mine += 2) {
      while (turn.load(std::memory_order_relaxed) != mine) {
      }
      turn.store(mine + 1, std::memory_order_relaxed);
    }
  };
  return run_on_two_cores([&] { take_turns(0); }, [&] { take_turns(1); }) / crossings;
}

}  // namespace tapeline::perf
