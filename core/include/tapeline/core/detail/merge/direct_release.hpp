#pragma once

// The two ways of releasing many records in one pass over the rings, with no keys packed.
// Ports must have no window, and the frontier must not be past the first record.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <tapeline/core/detail/merge/contenders.hpp>
#include <tapeline/core/detail/merge/port_scan.hpp>
#include <tapeline/core/detail/merge/two_way.hpp>
#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::detail {

/// Accounts for `count` records, ending with `last`, that were emitted from a port's ring.
template <class Keys, class Out>
[[gnu::always_inline]] inline void settle_run(Contenders<Keys>& contenders, std::uint32_t port,
                                              const Item<typename Keys::Record>& last,
                                              std::size_t count, Out& outlet) {
  contenders.frontier().raise({Keys::key(last), Rank::record(port)});
  contenders.ports().take_emitted(port, last, count);
  contenders.reread(port);
  outlet.left -= count;
}

/// Emits a port's records for as long as they come before `rival`, and returns how many. The
/// port's leaf must be before `rival`.
template <class Keys, class Out>
[[gnu::always_inline]] inline std::size_t release_run(Contenders<Keys>& contenders,
                                                      std::uint32_t port, Leaf<std::int64_t> rival,
                                                      Out& outlet) {
  using Slot = Item<typename Keys::Record>;
  const std::int64_t last_key = Rank::record(port) < rival.rank ? rival.key : rival.key - 1;
  const Slot* last = nullptr;
  std::size_t count = 0;
  try {
    scan_port(contenders.ports(), port, last_key, outlet.left, contenders.now(),
              [&, emit = outlet.emit](const Slot& item, std::int64_t /*key*/) {
                emit(item, Origin{.port = port});
                prefetch_ahead(&item, 32);  // Far enough to take in the port's next run.
                last = &item;
                ++count;
              });
  } catch (...) {
    if (count != 0) {
      settle_run(contenders, port, *last, count, outlet);
    }
    throw;
  }
  if (count != 0) {
    settle_run(contenders, port, *last, count, outlet);
  }
  return count;
}

/// Merges the only two ports until either ring wraps or has something unusual. Both must have a
/// record on time at their heads.
template <class Keys, class Out>
[[gnu::noinline]] std::size_t release_pair(Contenders<Keys>& contenders, Out& outlet) {
  using T = typename Keys::Record;
  const PortSet<Keys>& ports = contenders.ports();
  const auto first_head = ports[0].ring.head();
  const auto second_head = ports[1].ring.head();
  const Item<T>* first = &first_head.slot();
  const Item<T>* second = &second_head.slot();
  const auto settle = [&](std::uint32_t port, const Item<T>* from, const Item<T>* to) {
    if (from != to) {
      settle_run(contenders, port, to[-1], static_cast<std::size_t>(to - from), outlet);
    }
  };
  const auto can_follow = [&ports](const Item<T>& next, std::int64_t key) {
    return RingReader<T>::record_follows(next) && Keys::key(next) >= key &&
           !ports.has_bad_time(next);
  };
  const std::size_t left_before = outlet.left;
  // Stopping now and then hands slots back to the producers.
  const std::size_t steps = std::min({left_before, first_head.slots_before_wrap() - 1,
                                      second_head.slots_before_wrap() - 1, std::size_t{1024}});
  try {
    merge_two_rows(
        first, second, steps, [](const Item<T>& item) { return Keys::key(item); }, can_follow,
        [emit = outlet.emit](const Item<T>& item, bool from_second) {
          emit(item, Origin{.port = from_second ? 1U : 0U});
        });
  } catch (...) {
    settle(0, &first_head.slot(), first);
    settle(1, &second_head.slot(), second);
    throw;
  }
  settle(0, &first_head.slot(), first);
  settle(1, &second_head.slot(), second);
  return left_before - outlet.left;
}

}  // namespace tapeline::detail
