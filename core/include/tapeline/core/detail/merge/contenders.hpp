#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/hold_clock.hpp>
#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/record_buffer.hpp>
#include <tapeline/core/detail/merge/tournament.hpp>
#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::detail {

enum class Pull : std::uint8_t {
  moved,    ///< The port's leaf may have changed.
  yielded,  ///< Its ring is empty, and it now lets equal keys pass.
  nothing,  ///< Its ring is empty.
  starved,  ///< It has a record for its window, and the buffer is full.
};

/// Keeps each port's leaf in the tournament true: its next record if that is settled, or else its
/// watermark.
///
/// A stale watermark is still a lower bound, so a port need only be read when it wins. That also
/// pushes back on the ports that run ahead: their records stay in their rings.
template <class Keys>
class Contenders {
 public:
  using T = typename Keys::Record;
  using Codec = typename Keys::Codec;
  using View = typename Codec::View;

  Contenders(const MergeOptions& options, std::span<Ring<T>* const> rings)
      : ports_(options, rings),
        tournament_(rings.size(), options.memory),
        frontier_(options.ties),
        lanes_(rings.size(), options.memory),
        holds_(options, ports_),
        buffer_(ports_.has_windows() ? options.buffer : 0, rings.size(), options.memory),
        set_aside_(options.memory),
        yielding_(options.memory),
        ties_(options.ties) {
    set_aside_.reserve(rings.size());
    yielding_.reserve(rings.size());
    tournament_.rebuild(rings.size(), [](std::size_t port) {
      return Leaf<View>{Codec::lowest, Rank::waiting(static_cast<std::uint32_t>(port))};
    });
  }

  [[nodiscard]] Leaf<View> winner() const noexcept { return tournament_.winner(); }
  [[nodiscard]] Leaf<View> least_without(std::uint32_t port) const noexcept {
    return tournament_.least_without(port);
  }
  [[nodiscard]] std::pair<Leaf<View>, Leaf<View>> second_and_third() noexcept {
    const Leaf<View> first = winner();
    tournament_.set(Rank::port(first.rank), Leaf<View>::absent());
    const Leaf<View> second = winner();
    const std::pair found(second,
                          second.is_absent() ? second : least_without(Rank::port(second.rank)));
    tournament_.set(Rank::port(first.rank), first);
    return found;
  }
  /// Given that the winner is a watermark: whether only its port can let anything leave.
  [[nodiscard]] bool waits_on_one_port() const noexcept { return yielding_.size() <= 1; }
  [[nodiscard]] bool has_head_on_time(std::uint32_t port) const noexcept {
    return Rank::is_record(tournament_.leaf(port).rank) && lanes_[port].head == Verdict::on_time;
  }
  [[nodiscard]] PortSet<Keys>& ports() noexcept { return ports_; }
  [[nodiscard]] const PortSet<Keys>& ports() const noexcept { return ports_; }
  [[nodiscard]] Frontier<Codec>& frontier() noexcept { return frontier_; }
  [[nodiscard]] nanoseconds now() const noexcept { return now_; }
  /// Whether a record can ever leave ahead of an open port.
  [[nodiscard]] bool can_overtake() const noexcept {
    return holds_.enabled() || ports_.has_windows();
  }

  void set_time(nanoseconds now) noexcept { now_ = now; }
  void start_poll() {
    if (!yielding_.empty()) {
      recall_yielding();
    }
    if constexpr (!Keys::has_receive_time) {
      // Before any callback runs: after a slow one, `now` would make new records look old.
      holds_.observe(ports_, now_);
    }
  }

  /// Hands the record that a port's leaf stands for to the outlet.
  template <class Out>
  void release(std::uint32_t port, Out& outlet) {
    auto& state = ports_[port];
    if (state.window == 0) [[likely]] {
      ports_.deliver(state.ring.head().slot(), port, state.stats.in + 1, lanes_[port].head,
                     frontier_, outlet);
      ports_.take_record(state);
    } else {
      buffer_.release(ports_, lanes_[port].window, frontier_, outlet);
    }
    reread(port);
  }

  /// Reads on in the port whose watermark is `winner`.
  [[nodiscard]] Pull pull(Leaf<View> winner) {
    const std::uint32_t port = Rank::port(winner.rank);
    auto& state = ports_[port];
    const Item<T>* const item = state.ring.peek();
    if (item == nullptr) {
      return yield(winner) ? Pull::yielded : Pull::nothing;
    }
    if (state.window != 0 && Keys::is_merged(item->stamp.kind())) {
      const Verdict verdict = ports_.admit(*item, state.watermark, state.window);
      if (!buffer_.full()) [[likely]] {
        buffer_.take(ports_, port, verdict, state.watermark,
                     holds_.head_deadline(ports_, port, now_), lanes_[port].window);
      } else if (state.watermark == winner.key) {
        // Had the record's key raised the watermark, that alone might have made room.
        return Pull::starved;
      }
    }
    reread(port);
    return Pull::moved;
  }

  /// While the merge waits: a hold needs every port seen; otherwise one in turn keeps a poll cheap.
  void look_around() {
    for (std::uint32_t left = holds_.enabled() ? ports_.size() : 1; left != 0; --left) {
      look_at_next_port();
    }
    if constexpr (Keys::has_receive_time) {
      holds_.observe(ports_, now_);
    }
  }

  /// Takes the marks of a port that is ahead, which would otherwise fill its ring. That can only
  /// raise its leaf.
  void look_at_next_port() {
    const std::uint32_t port = next_to_look_at_;
    next_to_look_at_ = port + 1 == ports_.size() ? 0 : port + 1;
    const auto& head = ports_[port].ring.head();
    if (port == Rank::port(winner().rank) || !head.ready()) {
      return;
    }
    if (Keys::is_merged(head.slot().stamp.kind())) [[likely]] {
      // What queues behind a waiting record will leave with it, so fetch it while there is time.
      for (std::size_t ahead = 1; ahead <= 3; ++ahead) {
        prefetch_ahead(&head.slot(), ahead);
      }
    } else {
      reread(port);
    }
  }

  /// For after items were taken from a port's ring, or from all.
  void reread(std::uint32_t port) { tournament_.set(port, read_leaf(port)); }
  void reread_all() {
    tournament_.rebuild(ports_.size(), [this](std::size_t port) {
      return read_leaf(static_cast<std::uint32_t>(port));
    });
  }

  /// Lets the merge pass a port's watermark until restore_set_aside().
  void set_aside(std::uint32_t port) {
    lanes_[port].is_set_aside = true;
    set_aside_.push_back(port);
    tournament_.set(port, window_leaf(port));
  }
  [[nodiscard]] bool any_set_aside() const noexcept { return !set_aside_.empty(); }
  void restore_set_aside() noexcept {
    for (const std::uint32_t port : set_aside_) {
      lanes_[port].is_set_aside = false;
      tournament_.set(port, window_leaf(port));
    }
    set_aside_.clear();
  }

  /// The first port from `port` on with a hold that expires by `horizon`, or the number of ports.
  [[nodiscard]] std::uint32_t find_overdue(std::uint32_t port, nanoseconds horizon) noexcept {
    if (!holds_.enabled()) {
      return ports_.size();
    }
    while (port < ports_.size() && deadline(port) > horizon) {
      ++port;
    }
    return port;
  }
  [[nodiscard]] nanoseconds next_deadline() noexcept {
    nanoseconds first = nanoseconds::max();
    for (std::uint32_t port = 0; holds_.enabled() && port < ports_.size(); ++port) {
      first = std::min(first, deadline(port));
      if (ports_[port].ring.head().at_record()) {
        // It may have come too late in the last poll to be logged.
        first = std::min(first, holds_.head_deadline(ports_, port, now_));
      }
    }
    return first;
  }

  void force_longest_waiting() noexcept { buffer_.force_longest_waiting(); }
  [[nodiscard]] bool is_forcing() const noexcept { return buffer_.forced() != no_entry; }

 private:
  struct Lane {
    SortedQueue window;
    Verdict head = Verdict::on_time;  // Of the record at the head of a port with no window.
    bool is_set_aside = false;
    bool is_listed_yielding = false;
  };

  [[nodiscard]] nanoseconds deadline(std::uint32_t port) noexcept {
    return holds_.believed(std::min(holds_.ring_deadline(ports_, port), buffer_.deadline(port)),
                           now_);
  }

  // Under ties=arrival a port lets equal keys pass, but only once it has been seen to have none
  // itself, so that records which are there together still leave in port order.
  bool yield(Leaf<View> winner) noexcept {
    const std::uint32_t port = Rank::port(winner.rank);
    if (ties_ == Ties::port || winner.rank == Rank::yielding(port)) {
      return false;
    }
    tournament_.set(port, {winner.key, Rank::yielding(port)});
    if (!std::exchange(lanes_[port].is_listed_yielding, true)) {
      yielding_.push_back(port);
    }
    return true;
  }

  // A yielding port may never win, yet have a record with its watermark's key that can leave now.
  void recall_yielding() noexcept {
    std::erase_if(yielding_, [this](std::uint32_t port) {
      const Leaf<View> leaf = tournament_.leaf(port);
      if (leaf.rank == Rank::yielding(port)) {
        if (ports_[port].ring.peek() == nullptr) {
          return false;
        }
        tournament_.set(port, {leaf.key, Rank::waiting(port)});
      }
      lanes_[port].is_listed_yielding = false;
      return true;
    });
  }

  [[nodiscard]] Leaf<View> read_leaf(std::uint32_t port) {
    auto& state = ports_[port];
    const Item<T>* const record = ports_.next_record(state, now_);
    if (record != nullptr && state.window == 0) [[likely]] {
      // On time, the record has just become the watermark; if not, that is where it sorts.
      lanes_[port].head = ports_.admit(*record, state.watermark, 0);
      return {state.watermark, Rank::record(port)};
    }
    return window_leaf(port);
  }

  // The leaf of a port whose ring has nothing for the tournament.
  [[nodiscard]] Leaf<View> window_leaf(std::uint32_t port) const noexcept {
    const auto& state = ports_[port];
    const bool holds_back = !state.closed && !lanes_[port].is_set_aside;
    const BufferIndex front = buffer_.front(lanes_[port].window);
    if (front != no_entry && (!holds_back || buffer_[front].key <= state.watermark)) {
      return {buffer_[front].key, Rank::record(port)};
    }
    return holds_back ? Leaf<View>{state.watermark, Rank::waiting(port)} : Leaf<View>::absent();
  }

  PortSet<Keys> ports_;
  Tournament<View> tournament_;
  Frontier<Codec> frontier_;
  std::pmr::vector<Lane> lanes_;
  HoldClock<Keys> holds_;
  RecordBuffer<Keys> buffer_;
  std::pmr::vector<std::uint32_t> set_aside_;
  std::pmr::vector<std::uint32_t> yielding_;
  nanoseconds now_{};
  std::uint32_t next_to_look_at_ = 0;
  Ties ties_;
};

}  // namespace tapeline::detail
