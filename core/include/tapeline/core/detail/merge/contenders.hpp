#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/changed_ports.hpp>
#include <tapeline/core/detail/merge/hold_clock.hpp>
#include <tapeline/core/detail/merge/learned_hold.hpp>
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
        changes_(rings.size(), options.memory),
        deadlines_(holds_.enabled() ? rings.size() : 1, options.memory),
        yielding_(options.memory),
        ties_(options.ties) {
    if (options.late_target) {
      learned_.emplace(rings.size(), *options.late_target, options.max_hold.value(),
                       options.memory);
    }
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

  [[nodiscard]] bool has_hold() const noexcept { return holds_.enabled(); }
  [[nodiscard]] const std::optional<LearnedHold>& learned() const noexcept { return learned_; }
  [[nodiscard]] ChangedPorts& changes() noexcept { return changes_; }
  [[nodiscard]] Leaf<View> leaf(std::uint32_t port) const noexcept {
    return tournament_.leaf(port);
  }

  /// Comes first in each poll.
  void set_time(nanoseconds now) {
    if (std::exchange(now_, now) > now && holds_.enabled()) [[unlikely]] {
      deadlines_.rebuild(ports_.size(), [this](std::size_t port) { return deadline_leaf(port); });
    }
    // Without receive times, a slow callback would make new records look old. And a learned hold
    // must see each message before it leaves.
    if (Keys::has_receive_time ? learned_.has_value() : holds_.enabled()) {
      for_changed_ports([this](std::uint32_t port) { observe(port); });
    }
  }
  void start_poll() {
    if (!yielding_.empty()) {
      recall_yielding();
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

  /// When the hold of the record at the head of a port's ring expires.
  [[nodiscard]] nanoseconds head_deadline(std::uint32_t port) {
    return holds_.head_deadline(ports_, port, now_);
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
        track_deadline(port);
      } else if (state.watermark == winner.key) {
        // Had the record's key raised the watermark, that alone might have made room.
        return Pull::starved;
      }
    }
    reread(port);
    return Pull::moved;
  }

  /// While the merge waits. A hold needs every change seen; otherwise one port in turn keeps a poll
  /// cheap.
  void look_around() {
    if (!holds_.enabled()) {
      look_at_next_port();
      return;
    }
    for_changed_ports([this](std::uint32_t port) {
      if constexpr (Keys::has_receive_time) {
        observe(port);
      }
      if (port != Rank::port(winner().rank) && has_unread_head(port)) {
        reread(port);
      }
    });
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

  /// A port's leaf if its watermark were no obstacle: what its window holds, or nothing.
  [[nodiscard]] Leaf<View> leaf_past_watermark(std::uint32_t port) const noexcept {
    const BufferIndex front = buffer_.front(lanes_[port].window);
    return front == no_entry ? Leaf<View>::absent()
                             : Leaf<View>{buffer_[front].key, Rank::record(port)};
  }

  /// Whether a port has nothing to give and nothing to be waited for.
  [[nodiscard]] bool is_idle(std::uint32_t port) const noexcept {
    const auto& ring = ports_[port].ring;
    // The backlog is read first, since its writer clears it after pushing.
    return ring.backlog() > now_ && !ring.head().ready() && leaf_past_watermark(port).is_absent();
  }

  /// Whether the hold of any record expires by `horizon`.
  [[nodiscard]] bool is_any_overdue(nanoseconds horizon) noexcept {
    return deadlines_.winner().key <= horizon.count() && first_deadline() <= horizon;
  }

  /// Under a learned hold: when all the ports that are not past `place` would have delivered
  /// anything before it.
  [[nodiscard]] nanoseconds learned_deadline([[maybe_unused]] Leaf<View> place) const noexcept {
    if constexpr (can_learn) {
      for (const std::uint32_t port : learned_->slowest_first()) {
        if (!Rank::is_record(leaf(port).rank) && !(place < leaf(port)) &&
            (place.rank != Rank::record(port) || ports_[port].window != 0)) {
          const nanoseconds allowance = learned_->allowance(port);
          return allowance == LearnedHold::unlearnt
                     ? nanoseconds::max()
                     : saturating_add(Keys::time_at(place.key), allowance);
        }
      }
    }
    return nanoseconds::min();
  }

  /// Of the fixed hold, or of a learned one's cap.
  [[nodiscard]] nanoseconds next_deadline() noexcept {
    if (!holds_.enabled()) {
      return nanoseconds::max();
    }
    nanoseconds first = first_deadline();
    for (const std::uint32_t port : changes_.scanned()) {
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
    bool is_listed_yielding = false;
  };

  static constexpr bool can_learn = Keys::has_receive_time && Codec::measurable;

  void for_changed_ports(const auto& visit) {
    for (const auto ports : {changes_.scanned(), changes_.changed.members()}) {
      for (const std::uint32_t port : ports) {
        visit(port);
      }
    }
  }

  /// Whether reread() would change the port's leaf. A window takes records only when it must.
  [[nodiscard]] bool has_unread_head(std::uint32_t port) const noexcept {
    const auto& state = ports_[port];
    const auto& head = state.ring.head();
    return head.ready() && (!Keys::is_merged(head.slot().stamp.kind()) ||
                            (state.window == 0 && !Rank::is_record(leaf(port).rank)));
  }

  void observe(std::uint32_t port) {
    const auto visit = [&]([[maybe_unused]] const Item<T>& item) {
      if constexpr (can_learn) {
        if (learned_) {
          learn_from(port, item);
        }
      }
    };
    if (holds_.observe(ports_, port, now_, visit)) {
      track_deadline(port);
    }
  }

  [[gnu::noinline]] void learn_from(std::uint32_t port, const Item<T>& item) {
    const bool is_record = item.stamp.kind() == ItemKind::record;
    View key = Codec::lowest;
    nanoseconds received = now_;
    if (is_record && !RecordTraits<T>::is_control(item.value) && !ports_.has_bad_time(item)) {
      key = Keys::key(item);
      received = Keys::received(item);
    } else if (item.stamp.kind() == ItemKind::mark && ports_.promise(item, now_) != Codec::lowest) {
      // A mark trails its message by the window.
      const Mark mark = Keys::promise(item);
      key = saturating_add(mark.key, ports_[port].window);
      received = mark.received == nanoseconds::min() ? now_ : mark.received;
    } else {
      return;
    }
    const nanoseconds event = Keys::time_at(key);
    learned_->learn(port,
                    {saturating_difference(received, event), saturating_difference(now_, event),
                     is_record, frontier_.is_past({key, Rank::record(port)})});
  }

  [[nodiscard]] Leaf<std::int64_t> deadline_leaf(std::size_t entry) noexcept {
    const auto port = static_cast<std::uint32_t>(entry);
    const nanoseconds deadline =
        holds_.believed(std::min(holds_.ring_deadline(ports_, port), buffer_.deadline(port)), now_);
    return deadline == nanoseconds::max() ? Leaf<std::int64_t>::absent()
                                          : Leaf<std::int64_t>{deadline.count(), port};
  }

  void track_deadline(std::uint32_t port) noexcept {
    if (holds_.enabled()) {
      if (const auto deadline = deadline_leaf(port); deadline < deadlines_.leaf(port)) {
        deadlines_.set(port, deadline);
      }
    }
  }

  [[nodiscard]] nanoseconds first_deadline() noexcept {
    const auto first =
        deadlines_.true_winner([](Leaf<std::int64_t> one) { return one.rank; },
                               [this](std::size_t port) { return deadline_leaf(port); });
    return nanoseconds(first.key);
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
        changes_.changed.add(port);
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
    const Leaf<View> front = leaf_past_watermark(port);
    if (state.closed || (!front.is_absent() && front.key <= state.watermark)) {
      return front;
    }
    return {state.watermark, Rank::waiting(port)};
  }

  PortSet<Keys> ports_;
  Tournament<View> tournament_;
  Frontier<Codec> frontier_;
  std::pmr::vector<Lane> lanes_;
  HoldClock<Keys> holds_;
  RecordBuffer<Keys> buffer_;
  ChangedPorts changes_;
  // By port: a time no later than its first deadline. It is put right only when it has come.
  Tournament<std::int64_t> deadlines_;
  std::optional<LearnedHold> learned_;
  std::pmr::vector<std::uint32_t> yielding_;
  nanoseconds now_{};
  std::uint32_t next_to_look_at_ = 0;
  Ties ties_;
};

}  // namespace tapeline::detail
