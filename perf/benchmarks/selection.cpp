// Choosing the next record, on one core, with all the input queued.

#include <algorithm>
#include <span>
#include <string>

#include <tapeline/core/detail/merge/selection.hpp>
#include <tapeline/core/merger.hpp>

#include "benchmarks/race.hpp"
#include "benchmarks/workload.hpp"
#include "peers/array_merges.hpp"
#include "rig/ticks.hpp"

namespace tapeline::perf {
namespace {

using Keys = std::span<const std::int64_t>;

// The merger's selection with arrays in place of rings: cut, pack, order and unpack.
Checksum select_from_arrays(detail::Selection& selection, std::vector<Keys> rest) {
  const std::size_t depth = 2 * selection.best_size() / rest.size();
  const unsigned key_shift = selection.layout().key_shift();
  Checksum checksum;
  for (;;) {
    std::int64_t base = detail::highest_int;
    std::int64_t cut = detail::highest_int;
    for (const Keys keys : rest) {
      base = keys.empty() ? base : std::min(base, keys.front());
      cut = keys.size() < depth ? cut : std::min(cut, keys[depth - 1]);
    }
    if (base == detail::highest_int) {
      return checksum;
    }
    cut = std::min(cut, base + selection.layout().widest_span());
    selection.start(base);
    for (std::uint32_t port = 0; port < rest.size(); ++port) {
      auto packer = selection.open(port);
      const Keys keys = rest[port].first(std::min(depth, rest[port].size()));
      std::size_t taken = 0;
      for (; taken < keys.size() && keys[taken] <= cut; ++taken) {
        packer.add(keys[taken]);
      }
      selection.close(packer);
      rest[port] = rest[port].subspan(taken);
    }
    for (const std::uint64_t word : selection.merge()) {
      checksum(base + static_cast<std::int64_t>((word - detail::WordLayout::bias) >> key_shift));
    }
  }
}

// Each contender's input is written just before it runs, so all find it equally warm.
template <class T>
class SelectionRace {
 public:
  SelectionRace(std::size_t ports, std::size_t mean_run)
      : workload_(ports, std::min<std::size_t>(ports * 4096, 1U << 18U), mean_run),
        arrays_(ports),
        scratch_(2, std::vector<T>(workload_.count())) {
    add_peer("std::merge", [this] { return merge_in_pairs(arrays_, scratch_, Checksum{}); });
    add_peer("priority_queue", [this] { return merge_by_priority_queue(arrays_, Checksum{}); });
    add_peer("multiway_merge", [this] { return merge_multiway(arrays_, Checksum{}); });
  }

  [[nodiscard]] const Workload& workload() const { return workload_; }
  [[nodiscard]] const Arrays<T>& arrays() const { return arrays_; }

  void run(benchmark::State& state, const std::string& row, double target,
           const std::function<void()>& load, const std::function<Checksum()>& merge) {
    race_.add("tapeline", [&] {
      fill_arrays();
      load();
      return time(merge);
    });
    race_.run(state, row, {{{"std::merge", "priority_queue", "multiway_merge"}, target}},
              [this] { workload_.renew(); });
  }

 private:
  void add_peer(const std::string& name, const std::function<Checksum()>& merge) {
    race_.add(name, [this, merge] {
      fill_arrays();
      return time(merge);
    });
  }

  void fill_arrays() {
    for (std::size_t port = 0; port < arrays_.size(); ++port) {
      const auto& keys = workload_.keys()[port];
      if constexpr (std::is_same_v<T, Trade>) {
        arrays_[port].resize(keys.size());
        std::ranges::transform(keys, arrays_[port].begin(), trade_at);
      } else {
        arrays_[port] = keys;
      }
    }
  }

  [[nodiscard]] double time(const std::function<Checksum()>& merge) const {
    Checksum checksum;
    const double elapsed = nanoseconds_of([&] { checksum = merge(); });
    verify(checksum == workload_.expected());
    return elapsed / static_cast<double>(workload_.count());
  }

  Workload workload_;
  Arrays<T> arrays_;
  Arrays<T> scratch_;
  Race race_{Race::Cores::one};
};

std::string row_name(const char* work, std::size_t ports, std::size_t mean_run) {
  return work + (", " + std::to_string(ports)) + " ports" +
         (mean_run == 1 ? "" : ", runs of " + std::to_string(mean_run));
}

void selection_alone(benchmark::State& state, std::size_t ports, std::size_t mean_run,
                     double target) {
  SelectionRace<std::int64_t> race(ports, mean_run);
  detail::Selection selection(ports, std::pmr::get_default_resource());
  race.run(
      state, row_name("selection alone", ports, mean_run), target, [] {},
      [&] { return select_from_arrays(selection, {race.arrays().begin(), race.arrays().end()}); });
}

void through_poll(benchmark::State& state, std::size_t ports, std::size_t mean_run, double target) {
  SelectionRace<Trade> race(ports, mean_run);
  Merger<Trade, &Trade::ts_event> merger(
      {.ports = ports, .capacity = 3 * race.workload().count() / (2 * ports)});
  const auto load = [&] {
    for (std::size_t port = 0; port < ports; ++port) {
      const auto& trades = race.arrays()[port];
      verify(merger.port(port).try_push(trades) == trades.size() &&
             merger.port(port).advance(race.workload().last_key() + 1));
    }
  };
  race.run(state, row_name("Merger::poll", ports, mean_run), target, load, [&] {
    Checksum checksum;
    merger.poll({}, checksum);
    return checksum;
  });
}

BENCHMARK_CAPTURE(selection_alone, 2, 2, 1, 1.4)->Iterations(1000)->UseManualTime();
BENCHMARK_CAPTURE(selection_alone, 8, 8, 1, 4)->Iterations(300)->UseManualTime();
BENCHMARK_CAPTURE(selection_alone, 64, 64, 1, 4)->Iterations(40)->UseManualTime();
BENCHMARK_CAPTURE(selection_alone, 1024, 1024, 1, 4.5)->Iterations(40)->UseManualTime();
BENCHMARK_CAPTURE(selection_alone, runs, 8, 20, 1.8)->Iterations(300)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 2, 2, 1, 1)->Iterations(1000)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 8, 8, 1, 2.5)->Iterations(300)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 64, 64, 1, 2.7)->Iterations(40)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 1024, 1024, 1, 3)->Iterations(40)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, runs, 8, 20, 1.8)->Iterations(300)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
