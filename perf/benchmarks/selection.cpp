// Choosing the next record, on one core, with all the input queued.

#include <algorithm>
#include <span>
#include <string>

#include <tapeline/core/detail/merge/selection.hpp>
#include <tapeline/core/merger.hpp>
#include <tapeline/perf/ticks.hpp>

#include "perf/benchmarks/race.hpp"
#include "perf/benchmarks/workload.hpp"
#include "perf/peers/array_merges.hpp"

namespace tapeline::perf {
namespace {

using Trades = std::span<const Trade>;

// These three are the merger's selection with arrays for rings, and no stamps, watermarks or
// checks.
Checksum select_from_two_arrays(Trades first_array, Trades second_array) {
  const Trade* first = first_array.data();
  const Trade* second = second_array.data();
  const Trade* const first_end = first + first_array.size();
  const Trade* const second_end = second + second_array.size();
  Checksum checksum;
  while (first != first_end && second != second_end) {
    detail::merge_two_rows(
        first, second, static_cast<std::size_t>(std::min(first_end - first, second_end - second)),
        [](const Trade& trade) { return trade.ts_event; },
        [](const Trade& /*next*/, std::int64_t /*key*/) { return true; },
        [&](const Trade& trade, bool /*from_second*/) { checksum(trade); });
  }
  return std::for_each(second, second_end, std::for_each(first, first_end, checksum));
}

// Moves the trades up to `cut` from the front of `rest` into the batch.
void pack(detail::Selection& selection, std::vector<const void*>& placed, std::uint32_t port,
          Trades& rest, std::size_t depth, std::int64_t cut) {
  auto packer = selection.open(port);
  const std::size_t first = packer.position();
  for (const Trade& trade : rest.first(std::min(depth, rest.size()))) {
    if (trade.ts_event > cut) {
      break;
    }
    placed[packer.position()] = &trade;
    packer.add(trade.ts_event);
  }
  selection.close(packer);
  rest = rest.subspan(packer.position() - first);
}

Checksum select_from_arrays(detail::Selection& selection, std::vector<const void*>& placed,
                            std::vector<Trades> rest) {
  const std::size_t deepest = 2 * detail::Selection::best_size / rest.size();
  const detail::WordLayout layout = selection.layout();
  Checksum checksum;
  for (std::size_t depth = deepest / 2;;) {
    std::int64_t base = detail::highest_int;
    std::int64_t cut = detail::highest_int;
    for (const Trades trades : rest) {
      base = trades.empty() ? base : std::min(base, trades.front().ts_event);
      cut = trades.size() < depth ? cut : std::min(cut, trades[depth - 1].ts_event);
    }
    if (base == detail::highest_int) {
      return checksum;
    }
    cut = std::min(cut, base + layout.widest_span());
    selection.start(base);
    for (std::uint32_t port = 0; port < rest.size(); ++port) {
      pack(selection, placed, port, rest[port], depth, cut);
    }
    const auto order = selection.merge({placed.data(), depth * sizeof(Trade)});
    for (const std::uint64_t word : order) {
      checksum(*static_cast<const Trade*>(placed[layout.position(word)]));
    }
    // As the merger does, aim the next batch at the best size.
    depth =
        std::clamp<std::size_t>(depth * detail::Selection::best_size / order.size(), 4, deepest);
  }
}

// The keys of one round fit one span.
Checksum stream_from_arrays(detail::WordTree& words, std::vector<Trades> rest) {
  const detail::WordTree::Player tree = words.start(
      std::ranges::min(rest, {}, [](Trades trades) { return trades[0].ts_event; })[0].ts_event);
  const auto word_at = [&](std::uint32_t port, std::size_t ahead) {
    return ahead < rest[port].size() ? tree.word(rest[port][ahead].ts_event, port)
                                     : detail::WordTree::exhausted;
  };
  std::vector<std::uint64_t> next_words(rest.size());
  for (std::uint32_t port = 0; port < rest.size(); ++port) {
    tree.enter(port, word_at(port, 0));
    next_words[port] = word_at(port, 1);
  }
  Checksum checksum;
  for (std::uint64_t winner = tree.first_winner(); winner != detail::WordTree::exhausted;) {
    const std::uint32_t port = tree.port(winner);
    winner = tree.next_winner(port, next_words[port]);
    checksum(rest[port].front());
    detail::prefetch_ahead(rest[port].data(), detail::stream_distance);
    next_words[port] = word_at(port, 2);
    rest[port] = rest[port].subspan(1);
  }
  return checksum;
}

// Each contender's input is written just before it runs, so all find it equally warm.
class SelectionRace {
 public:
  SelectionRace(std::size_t ports, std::size_t mean_run)
      : workload_(ports, scale() * std::max<std::size_t>(1U << 16U, 256 * ports), mean_run),
        arrays_(ports),
        scratch_(2, std::vector<Trade>(workload_.count())) {
    add_peer("std::merge", [this] { return merge_in_pairs(arrays_, scratch_, Checksum{}); });
    add_peer("priority_queue", [this] { return merge_by_priority_queue(arrays_, Checksum{}); });
    add_peer("multiway_merge", [this] { return merge_multiway(arrays_, Checksum{}); });
  }

  [[nodiscard]] const Workload& workload() const { return workload_; }
  [[nodiscard]] const Arrays& arrays() const { return arrays_; }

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
      arrays_[port].resize(keys.size());
      std::ranges::transform(keys, arrays_[port].begin(), trade_at);
    }
  }

  [[nodiscard]] double time(const std::function<Checksum()>& merge) const {
    Checksum checksum;
    const double elapsed = nanoseconds_of([&] { checksum = merge(); });
    verify(checksum == workload_.expected());
    return elapsed / static_cast<double>(workload_.count());
  }

  Workload workload_;
  Arrays arrays_;
  Arrays scratch_;
  Race race_{Race::Cores::one};
};

std::string row_name(const char* work, std::size_t ports, std::size_t mean_run) {
  return work + (", " + std::to_string(ports)) + " ports" +
         (mean_run == 1 ? "" : ", runs of " + std::to_string(mean_run));
}

void selection_alone(benchmark::State& state, std::size_t ports, std::size_t mean_run,
                     double target) {
  SelectionRace race(ports, mean_run);
  detail::Selection selection(std::min(ports, detail::max_sorted_heads),
                              std::pmr::get_default_resource());
  std::vector<const void*> placed(selection.positions());
  detail::WordTree tree(ports, std::pmr::get_default_resource());
  race.run(
      state, row_name("selection alone", ports, mean_run), target, [] {},
      [&] {
        const auto& arrays = race.arrays();
        if (ports > detail::max_sorted_heads) {
          return stream_from_arrays(tree, {arrays.begin(), arrays.end()});
        }
        return ports == 2 ? select_from_two_arrays(arrays[0], arrays[1])
                          : select_from_arrays(selection, placed, {arrays.begin(), arrays.end()});
      });
}

void through_poll(benchmark::State& state, std::size_t ports, std::size_t mean_run, double target) {
  SelectionRace race(ports, mean_run);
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

BENCHMARK_CAPTURE(selection_alone, 2, 2, 1, 1.4)->Iterations(50)->UseManualTime();
BENCHMARK_CAPTURE(selection_alone, 8, 8, 1, 4)->Iterations(50)->UseManualTime();
BENCHMARK_CAPTURE(selection_alone, 64, 64, 1, 4)->Iterations(25)->UseManualTime();
BENCHMARK_CAPTURE(selection_alone, 1024, 1024, 1, 4.5)->Iterations(10)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 2, 2, 1, 1)->Iterations(50)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 8, 8, 1, 2.5)->Iterations(50)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 64, 64, 1, 2.7)->Iterations(25)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, 1024, 1024, 1, 3)->Iterations(10)->UseManualTime();
BENCHMARK_CAPTURE(through_poll, runs, 8, 20, 1.8)->Iterations(50)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
