#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <thread>

#include <sched.h>

#include <tapeline/perf/ticks.hpp>
#include <tapeline/perf/two_cores.hpp>
#include <tapeline/pinning/graph.hpp>
#include <tapeline/pinning/machine.hpp>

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

TwoCores choose_cores() {
  Graph graph;
  graph.sink("consumer", std::make_unique<AnyRecords>(),
             graph.source("producer", std::make_unique<NoRecords>(), {.heavy = true}),
             {.heavy = true});
  const std::vector<ThreadReport> threads = graph.run().threads;
  const std::optional<unsigned> first = threads.front().cpu;
  const std::optional<unsigned> second = threads.back().cpu;
  if (threads.size() != 2 || !first || !second) {
    throw TooFewCores();
  }
  return {*first, {*second}};
}

}  // namespace

const TwoCores& TwoCores::usual() {
  static const TwoCores chosen = choose_cores();
  return chosen;
}

void pin_to(const std::vector<unsigned>& cpus) {
  std::vector<cpu_set_t> sets((std::ranges::max(cpus) / CPU_SETSIZE) + 1);
  for (const unsigned cpu : cpus) {
    CPU_SET(cpu % CPU_SETSIZE, &sets[cpu / CPU_SETSIZE]);
  }
  if (::sched_setaffinity(0, sets.size() * sizeof(cpu_set_t), sets.data()) != 0) {
    throw std::runtime_error("a thread could not be pinned to CPU " + format_cpu_list(cpus) +
                             ". The allowed CPUs changed during the run; start it again.");
  }
}

double run_on_two_cores(const std::function<void()>& producer,
                        const std::function<void()>& consumer, const TwoCores& cores,
                        std::atomic<bool>* failed) {
  std::atomic<bool> own_flag{false};
  failed = failed != nullptr ? failed : &own_flag;
  std::atomic<int> ready{0};
  std::array<std::exception_ptr, 2> errors;
  const auto start = [&](std::size_t side, unsigned cpu, std::function<void()> work) {
    return std::jthread([&, side, cpu, work = std::move(work)] {
      try {
        pin_to({cpu});
        for (++ready; ready != 2; std::this_thread::yield()) {
          if (*failed) {
            return;
          }
        }
        work();
      } catch (...) {
        errors.at(side) = std::current_exception();
        *failed = true;
      }
    });
  };
  double elapsed = 0;
  {
    const std::jthread first = start(0, cores.producer, producer);
    const std::jthread second =
        start(1, cores.consumer.front(), [&] { elapsed = nanoseconds_of(consumer); });
  }
  for (const std::exception_ptr& error : errors) {
    if (error) {
      std::rethrow_exception(error);
    }
  }
  return elapsed;
}

double probe_cache_line(const TwoCores& cores) {
  constexpr int crossings = 4000;
  alignas(2 * cache_line) std::atomic<int> turn{0};
  const auto take_turns = [&turn](int first) {
    for (int mine = first; mine < crossings; mine += 2) {
      while (turn.load(std::memory_order_relaxed) != mine) {
      }
      turn.store(mine + 1, std::memory_order_relaxed);
    }
  };
  return run_on_two_cores([&] { take_turns(0); }, [&] { take_turns(1); }, cores) / crossings;
}

}  // namespace tapeline::perf
