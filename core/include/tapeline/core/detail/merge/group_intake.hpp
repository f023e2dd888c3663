#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <tapeline/core/detail/merge/hold_clock.hpp>
#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/tournament.hpp>

namespace tapeline::detail {

/// What each port has for a round of the grouped merge, and which port is to be read next.
template <class Keys>
class GroupIntake {
 public:
  using Codec = typename Keys::Codec;
  using View = typename Codec::View;

  GroupIntake(std::size_t ports, std::pmr::memory_resource* memory)
      : states_(ports, memory), always_(ports, memory), when_full_(ports, memory), busy_(memory) {
    busy_.reserve(ports);
  }

  /// Notes what each ring holds. Only a port that has changed costs more than one look.
  void start_round(const PortSet<Keys>& ports, nanoseconds now) noexcept {
    now_ = now;
    busy_.clear();
    for (std::uint32_t port = 0; port < ports.size(); ++port) {
      if (ports[port].closed) {
        continue;
      }
      const auto& ring = ports[port].ring;
      State& state = states_[port];
      state.backlog = ring.backlog();
      state.unread = count_ready(ring, state.unread);
      if (state.is_busy()) {
        busy_.push_back(port);
      }
      if (const Turn turn = turn_of(state, false); turn != state.turn) {
        enter(port, turn);
      }
    }
  }

  /// Counts an item as taken from a port, which has now reached `key`.
  void note_taken(const PortSet<Keys>& ports, std::uint32_t port, View key) {
    State& state = states_[port];
    --state.unread;
    if (state.highest < key) {
      state.highest = key;
    }
    enter(port, turn_of(state, ports[port].closed));
  }

  [[nodiscard]] bool has_input(std::uint32_t port) const noexcept {
    return states_[port].unread != 0;
  }

  /// The port furthest behind, among those with input in this round or worth waiting for: a file
  /// always is, and any port with a backlog is once the buffer has no room for the others.
  [[nodiscard]] std::uint32_t furthest_behind(bool buffer_is_full) const noexcept {
    const Leaf<View> behind =
        buffer_is_full ? std::min(always_.winner(), when_full_.winner()) : always_.winner();
    return behind.is_absent() ? nobody : static_cast<std::uint32_t>(behind.rank);
  }

  /// Whether `is_chosen` holds for a port with input in this round, or with a backlog from no later
  /// than `deadline`.
  [[nodiscard]] bool any_with_more(nanoseconds deadline, const auto& is_chosen) noexcept {
    std::erase_if(busy_, [&](std::uint32_t port) { return !states_[port].is_busy(); });
    return std::ranges::any_of(busy_, [&](std::uint32_t port) {
      return (has_input(port) || states_[port].backlog <= deadline) && is_chosen(port);
    });
  }

 private:
  /// When a port is a candidate for the furthest behind.
  enum class Turn : std::uint8_t { never, when_full, always };

  struct State {
    [[nodiscard]] bool is_busy() const noexcept { return unread != 0 || backlog != no_backlog; }

    std::size_t unread = 0;  // Of the items that belong to this round.
    nanoseconds backlog = no_backlog;
    typename Codec::Stored highest{Codec::lowest};
    Turn turn = Turn::never;
  };

  [[nodiscard]] Turn turn_of(const State& state, bool is_closed) const noexcept {
    if (is_closed) {
      return Turn::never;
    }
    if (state.unread != 0 || state.backlog == nanoseconds::min()) {
      return Turn::always;
    }
    return state.backlog <= now_ ? Turn::when_full : Turn::never;
  }

  void enter(std::uint32_t port, Turn turn) noexcept {
    State& state = states_[port];
    if (state.turn != turn && state.turn != Turn::never) {
      candidates(state.turn).set(port, Leaf<View>::absent());
    }
    if (turn != Turn::never) {
      candidates(turn).set(port, {state.highest, port});
    }
    state.turn = turn;
  }

  [[nodiscard]] Tournament<View>& candidates(Turn turn) noexcept {
    return turn == Turn::always ? always_ : when_full_;
  }

  std::pmr::vector<State> states_;
  Tournament<View> always_;
  Tournament<View> when_full_;
  std::pmr::vector<std::uint32_t> busy_;  // It has every port that is_busy(), and may have more.
  nanoseconds now_{};
};

}  // namespace tapeline::detail
