#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_scan.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/selection.hpp>

namespace tapeline::detail {

/// Releases many records at once when each of a few ports has plenty queued.
///
/// It picks a cut, gathers each port's keys up to it, has them ordered by Selection and emits the
/// records from where they lie in the rings. Anything unusual on a port (a late record, a bad time,
/// an empty ring) only lowers the cut, and is left to the tournament. Ports must have no window.
template <class Keys>
class BacklogBatch {
 public:
  using T = typename Keys::Record;
  using Place = Leaf<std::int64_t>;

  BacklogBatch(std::size_t ports, std::pmr::memory_resource* memory)
      : selection_(ports, memory), items_(selection_.positions(), memory), busy_ports_(ports) {}

  /// The mean length of a port's unbroken runs at the start of the last batch.
  [[nodiscard]] std::size_t recent_run_length() const noexcept { return recent_run_length_; }

  /// Emits one batch and returns its size. No port may have a record on time below `base`, and
  /// the frontier must not be past any port. Afterwards `base` is the last key emitted.
  template <class Out>
  std::size_t release(PortSet<Keys>& ports, Frontier<typename Keys::Codec>& frontier,
                      std::int64_t& base, nanoseconds now, Out& outlet) {
    const std::size_t wanted = std::min(outlet.left, Selection::best_size);
    const std::size_t depth = std::max<std::size_t>(wanted / busy_ports_, 4);
    const Place planned = plan_cut(ports, base, depth);
    Place cut = planned;
    selection_.start(base);
    bool overflowed = false;
    for (std::uint32_t port = 0; port < ports.size(); ++port) {
      overflowed |= selection_.room() < depth;
      gather(ports, port, std::min(depth, selection_.room()), now, cut);
    }
    if (cut.key < base) {
      return 0;
    }
    if (cut < planned) {
      selection_.trim(selection_.last_word(cut.key, static_cast<std::uint32_t>(cut.rank)));
    }
    const std::span<const std::uint64_t> order =
        selection_.merge({items_.data(), depth * sizeof(Item<T>)});
    busy_ports_ = overflowed ? std::min<std::size_t>(2 * busy_ports_, ports.size())
                             : ((busy_ports_ + (order.size() / depth)) / 2) + 1;
    recent_run_length_ = selection_.sample_run_length(order);
    return emit(order, ports, frontier, base, outlet);
  }

 private:
  // Aims at about `depth` records from the busiest port. In a cut, the rank is the plain port.
  [[nodiscard]] Place plan_cut(const PortSet<Keys>& ports, std::int64_t base,
                               std::size_t depth) const {
    Place cut{saturating_add(base, selection_.layout().widest_span()), ports.size() - 1};
    for (std::uint32_t port = 0; port < ports.size(); ++port) {
      const auto& state = ports[port];
      if (state.closed) {
        continue;
      }
      auto cursor = state.ring.head();
      cursor.step(std::min(depth, state.ring.capacity()) - 1);
      if (cursor.at_record()) [[likely]] {
        cut = std::min(cut, Place{std::max(Keys::key(cursor.slot()), base), port});
      } else if (!state.ring.head().ready()) {
        cut = std::min(cut, Place{state.watermark, port});
      }
    }
    return cut;
  }

  // Adds a port's records up to the cut, and lowers the cut to wherever it stops short of it.
  void gather(const PortSet<Keys>& ports, std::uint32_t port, std::size_t depth, nanoseconds now,
              Place& cut) {
    const auto& state = ports[port];
    const bool takes_ties = port <= cut.rank;
    if (state.closed || (!takes_ties && cut.key == lowest_int)) {
      return;
    }
    const void** const items = items_.data();
    Selection::Packer packer = selection_.open(port);
    const ScanEnd end = scan_port(ports, port, takes_ties ? cut.key : cut.key - 1, depth, now,
                                  [&](const Item<T>& item, std::int64_t key) {
                                    items[packer.position()] = &item;
                                    packer.add(key);
                                  });
    selection_.close(packer);
    if (!end.complete) {
      cut = std::min(cut, Place{end.watermark, port});
    }
  }

  template <class Out>
  std::size_t emit(std::span<const std::uint64_t> order, PortSet<Keys>& ports,
                   Frontier<typename Keys::Codec>& frontier, std::int64_t& base, Out& outlet) {
    const std::size_t count = std::min(order.size(), outlet.left);
    const WordLayout layout = selection_.layout();
    const auto item_at = [items = items_.data()](std::uint32_t position) -> const Item<T>& {
      return *static_cast<const Item<T>*>(items[position]);
    };
    const auto settle = [&](std::size_t emitted) {
      if (emitted == 0) {
        return;
      }
      const std::uint64_t last = order[emitted - 1];
      base = Keys::key(item_at(layout.position(last)));
      frontier.raise({base, Rank::record(layout.port(last))});
      if (emitted != order.size()) {
        selection_.trim(last);
      }
      for (const WordRun run : selection_.runs()) {
        ports.take_emitted(selection_.port_of(run), item_at(run.end - 1), run.end - run.begin);
      }
      outlet.left -= emitted;
    };
    const auto emit_one = outlet.emit;
    std::size_t emitted = 0;
    try {
      for (; emitted < count; ++emitted) {
        const std::uint64_t word = order[emitted];
        emit_one(item_at(layout.position(word)), Origin{.port = layout.port(word)});
      }
    } catch (...) {
      settle(emitted);
      throw;
    }
    settle(count);
    return count;
  }

  Selection selection_;
  std::pmr::vector<const void*> items_;  // By position.
  std::size_t busy_ports_;  // How many ports' worth of `depth` the recent batches held.
  std::size_t recent_run_length_ = 0;
};

}  // namespace tapeline::detail
