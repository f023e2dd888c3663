// Eight ports filled by one core and merged by another, as fast as they will go.

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <tapeline/perf/two_cores.hpp>

#include "perf/benchmarks/race.hpp"
#include "perf/benchmarks/workload.hpp"
#include "perf/peers/queues.hpp"
#include "perf/rig/merger_path.hpp"

namespace tapeline::perf {
namespace {

constexpr std::uint32_t ports = 8;
constexpr std::size_t packet_size = 64;

// Makes each port's trades a packet at a time, as a decoder would, and offers them in turn.
template <class Path>
void produce(Path& path, const Workload& workload) {
  struct Feed {
    std::span<const std::int64_t> keys;
    std::array<Trade, packet_size> packet{};
    std::span<const Trade> unsent;
    bool closed = false;
  };
  std::vector<Feed> feeds(ports);
  for (std::uint32_t port = 0; port < ports; ++port) {
    feeds[port].keys = workload.keys()[port];
  }
  for (std::uint32_t port = 0, open = ports; open != 0; port = (port + 1) % ports) {
    Feed& feed = feeds[port];
    if (feed.unsent.empty()) {
      const std::size_t count = std::min(packet_size, feed.keys.size());
      std::ranges::transform(feed.keys.first(count), feed.packet.begin(), trade_at);
      feed.keys = feed.keys.subspan(count);
      feed.unsent = std::span(feed.packet).first(count);
    }
    if (!feed.unsent.empty()) {
      feed.unsent = feed.unsent.subspan(path.try_push(port, feed.unsent));
    } else if (!std::exchange(feed.closed, true)) {
      path.close(port);
      --open;
    }
  }
}

template <class Path>
double saturate(const Workload& workload) {
  Path path(ports);
  Checksum result;
  const double elapsed = run_on_two_cores([&] { produce(path, workload); },
                                          [&] {
                                            Checksum checksum;
                                            while (!path.done()) {
                                              path.poll(checksum);
                                            }
                                            result = checksum;
                                          });
  verify(result == workload.expected());
  return elapsed / static_cast<double>(workload.count());
}

void pipeline(benchmark::State& state) {
  Workload workload(ports, scale() << 20U, 1);
  Race race(Race::Cores::two);
  race.add("tapeline", [&] { return saturate<MergerPath<>>(workload); });
  race.add("Boost by 64", [&] { return saturate<HeapPath<BoostQueue, 64>>(workload); });
  race.add("Boost by 512", [&] { return saturate<HeapPath<BoostQueue, 512>>(workload); });
  race.run(state, "8 ports saturated", {{{"Boost by 64", "Boost by 512"}, 2.2}},
           [&] { workload.renew(); });
}

BENCHMARK(pipeline)->Iterations(25)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
