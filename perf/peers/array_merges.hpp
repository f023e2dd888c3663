#pragma once

// The standard library's three ways to merge sorted arrays. Each hands every trade to a sink.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include <parallel/algorithm>

#include <tapeline/core/trade.hpp>

namespace tapeline::perf {

using Arrays = std::vector<std::vector<Trade>>;

inline constexpr auto by_key = [](const Trade& a, const Trade& b) {
  return a.ts_event < b.ts_event;
};

/// Spares the algorithms the cost of storing their output. It holds the sink by value, so that the
/// sink's state can stay in registers.
template <class Sink>
struct SinkIterator {
  using iterator_category = std::output_iterator_tag;
  using value_type = Trade;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = void;

  SinkIterator& operator=(const Trade& value) {
    sink(value);
    return *this;
  }
  SinkIterator& operator*() { return *this; }
  SinkIterator& operator++() { return *this; }
  // NOLINTNEXTLINE(cert-dcl21-cpp): a copy would lose the sink's state
  SinkIterator& operator++(int) { return *this; }

  Sink sink;
};

/// std::merge, in rounds of pairs. `scratch` is two arrays, each as large as all the input.
template <class Sink>
Sink merge_in_pairs(const Arrays& arrays, Arrays& scratch, Sink sink) {
  std::vector<std::span<const Trade>> runs(arrays.begin(), arrays.end());
  for (std::size_t round = 0; runs.size() > 2; ++round) {
    Trade* out = scratch[round % 2].data();
    for (std::size_t pair = 0; pair < runs.size() / 2; ++pair) {
      const auto a = runs[2 * pair];
      const auto b = runs[(2 * pair) + 1];
      // NOLINTNEXTLINE(modernize-use-ranges): std::merge is the peer being measured
      runs[pair] = {out, std::merge(a.begin(), a.end(), b.begin(), b.end(), out, by_key)};
      out += runs[pair].size();
    }
    runs.resize(runs.size() / 2);
  }
  return std::merge(runs[0].begin(), runs[0].end(), runs[1].begin(), runs[1].end(),
                    SinkIterator<Sink>{sink}, by_key)
      .sink;
}

template <class Sink>
Sink merge_by_priority_queue(const Arrays& arrays, Sink sink) {
  using Head = std::pair<std::int64_t, std::size_t>;
  const auto later = [](const Head& a, const Head& b) { return a.first > b.first; };
  std::priority_queue<Head, std::vector<Head>, decltype(later)> heads(later);
  std::vector<std::span<const Trade>> rest(arrays.begin(), arrays.end());
  const auto offer = [&](std::size_t port) {
    if (!rest[port].empty()) {
      heads.emplace(rest[port].front().ts_event, port);
    }
  };
  for (std::size_t port = 0; port < rest.size(); ++port) {
    offer(port);
  }
  while (!heads.empty()) {
    const std::size_t port = heads.top().second;
    heads.pop();
    sink(rest[port].front());
    rest[port] = rest[port].subspan(1);
    offer(port);
  }
  return sink;
}

/// libstdc++'s loser tree, in its faster, unstable form.
template <class Sink>
Sink merge_multiway(Arrays& arrays, Sink sink) {
  std::vector<std::pair<Trade*, Trade*>> runs;
  std::ptrdiff_t count = 0;
  for (auto& array : arrays) {
    runs.emplace_back(array.data(), array.data() + array.size());
    count += std::ssize(array);
  }
  return __gnu_parallel::multiway_merge(runs.begin(), runs.end(), SinkIterator<Sink>{sink}, count,
                                        by_key, __gnu_parallel::sequential_tag())
      .sink;
}

}  // namespace tapeline::perf
