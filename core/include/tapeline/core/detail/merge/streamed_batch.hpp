#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/word_tree.hpp>
#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::detail {

/// A port's turn comes seldom, so loading this many records ahead hides all of the wait.
inline constexpr std::size_t stream_distance = 5;

/// Does the work of a BacklogBatch in one pass, for many ports, whose batch would leave the cache
/// between its passes. Each port's next word is made a turn ahead, so the tree never waits.
template <class Keys>
class StreamedBatch {
 public:
  using T = typename Keys::Record;

  StreamedBatch(std::size_t ports, std::pmr::memory_resource* memory)
      : tree_(ports, memory), lanes_(ports, memory), next_words_(ports, memory) {}

  [[nodiscard]] std::size_t recent_run_length() const noexcept { return recent_run_length_; }

  /// As BacklogBatch::release().
  template <class Out>
  std::size_t release(PortSet<Keys>& ports, Frontier<typename Keys::Codec>& frontier,
                      std::int64_t& base, nanoseconds now, Out& outlet) {
    const Pass pass{&ports, tree_.start(base), base, saturating_add(base, tree_.widest_span()),
                    now};
    const WordTree::Player tree = pass.tree;
    const std::int64_t last_key = pass.last_key;
    std::uint64_t winner = start(pass);
    // Stopping now and then hands slots back to the producers.
    const std::size_t most = std::min(outlet.left, 128 * lanes_.size());
    Lane* const lanes = lanes_.data();
    std::uint64_t* const next_words = next_words_.data();
    const auto emit = outlet.emit;
    std::size_t emitted = 0;
    std::size_t runs = 1;
    std::uint32_t last_port = tree.port(winner);
    const auto settle_all = [&](std::size_t count, std::uint32_t port) {
      if (count != 0) {
        base = Keys::key(*lanes_[port].emitted);
        frontier.raise({base, Rank::record(port)});
        settle(ports);
        outlet.left -= count;
      }
    };
    try {
      for (; emitted != most && WordTree::Player::is_record(winner); ++emitted) {
        const std::uint32_t port = tree.port(winner);
        const std::uint64_t word = next_words[port];
        winner = tree.next_winner(port, word);
        Lane& lane = lanes[port];
        emit(*lane.head, Origin{.port = port});
        runs += port != last_port ? 1U : 0U;
        last_port = port;
        ++lane.count;
        lane.emitted = lane.head;
        lane.head = lane.next;
        if (!WordTree::Player::is_record(word)) [[unlikely]] {
          continue;
        }
        const Item<T>* const slot = lane.next + 1;
        prefetch_ahead(lane.emitted, stream_distance);
        if (slot != lane.wrap && RingReader<T>::record_follows(*slot)) [[likely]] {
          if (const std::int64_t key = Keys::key(*slot);
              key >= Keys::key(*lane.next) && key <= last_key && !ports.has_bad_time(*slot))
              [[likely]] {
            lane.next = slot;
            next_words[port] = tree.word(key, port);
            continue;
          }
        }
        look_past_next(pass, port);
      }
    } catch (...) {
      settle_all(emitted, last_port);
      throw;
    }
    settle_all(emitted, last_port);
    recent_run_length_ = emitted / runs;
    return emitted;
  }

 private:
  using Cursor = typename RingReader<T>::Cursor;

  struct Lane {
    const Item<T>* emitted = nullptr;  // The last.
    const Item<T>* head = nullptr;     // Its word is in the tree.
    const Item<T>* next = nullptr;     // Its word is in next_words_.
    const Item<T>* wrap = nullptr;
    std::size_t count = 0;
  };

  struct Pass {
    const PortSet<Keys>* ports;
    WordTree::Player tree;
    std::int64_t base;
    std::int64_t last_key;
    nanoseconds now;
  };

  // Returns the first winner.
  [[gnu::noinline]] std::uint64_t start(const Pass& pass) {
    for (std::uint32_t port = 0; port < lanes_.size(); ++port) {
      const auto& state = (*pass.ports)[port];
      const Cursor& head = state.ring.head();
      Lane& lane = lanes_[port];
      lane = {.wrap = &head.slot() + head.slots_before_wrap()};
      const std::uint64_t word =
          state.closed ? WordTree::exhausted : seek(pass, port, head, state.watermark);
      pass.tree.enter(port, word);
      if (WordTree::Player::is_record(word)) {
        lane.head = lane.next;
        look_past_next(pass, port);
      }
    }
    return pass.tree.first_winner();
  }

  [[gnu::noinline]] void look_past_next(const Pass& pass, std::uint32_t port) {
    const auto& ring = (*pass.ports)[port].ring;
    const Item<T>* const known = lanes_[port].next;
    Cursor cursor = ring.head();
    cursor.step(ring.distance_to(known) + 1);
    next_words_[port] = seek(pass, port, cursor, Keys::key(*known));
    prefetch_ahead(&cursor.slot(), 1);
  }

  // The word of the first record from `cursor` on, which becomes the lane's next. Anything unusual
  // gives a bound instead, and is left to the tournament.
  std::uint64_t seek(const Pass& pass, std::uint32_t port, Cursor cursor, std::int64_t watermark) {
    for (; cursor.ready(); cursor.step()) {
      const Item<T>& item = cursor.slot();
      if (item.stamp.kind() == ItemKind::end) {
        return WordTree::exhausted;
      }
      if (!Keys::is_merged(item.stamp.kind())) {
        watermark = std::max(watermark, pass.ports->promise(item, pass.now));
        continue;
      }
      if (!cursor.at_record() || Keys::key(item) < watermark || pass.ports->has_bad_time(item)) {
        break;
      }
      lanes_[port].next = &item;
      return Keys::key(item) > pass.last_key ? WordTree::exhausted
                                             : pass.tree.word(Keys::key(item), port);
    }
    if (watermark < pass.base) {
      return pass.tree.bound(pass.base, 0);
    }
    return watermark > pass.last_key ? WordTree::exhausted : pass.tree.bound(watermark, port);
  }

  void settle(PortSet<Keys>& ports) {
    for (std::uint32_t port = 0; port < lanes_.size(); ++port) {
      if (const Lane& lane = lanes_[port]; lane.count != 0) {
        ports.take_emitted(port, *lane.emitted, lane.count);
      }
    }
  }

  WordTree tree_;
  std::pmr::vector<Lane> lanes_;
  std::pmr::vector<std::uint64_t> next_words_;
  std::size_t recent_run_length_ = 0;
};

}  // namespace tapeline::detail
