#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>

#include <tapeline/core/detail/merge/group_intake.hpp>
#include <tapeline/core/detail/merge/group_queues.hpp>
#include <tapeline/core/detail/merge/group_table.hpp>
#include <tapeline/core/detail/merge/hold_clock.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/waiting_controls.hpp>
#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::detail {

/// A member or function that is known at compile time, as a callable with no state.
template <auto GroupOf>
struct FixedGroup {
  template <class T>
  decltype(auto) operator()(const T& record) const {
    return std::invoke(GroupOf, record);
  }
};

/// The grouped merge of rings that someone else owns.
///
/// It works in rounds: note what each ring holds, take all of it in, and only then act on holds,
/// so that input which is already here is never overtaken. Items are taken one at a time from the
/// port that is furthest behind, and all that an item frees leaves before the next is taken. The
/// output is therefore the same on every run if the ports wait for each other, as files do.
///
/// A round looks at every port once. An item costs the logarithm of the number of ports.
template <class Keys, class GroupOf>
class GroupedEngine {
 public:
  using T = typename Keys::Record;
  using Codec = typename Keys::Codec;

  /// `options` must have been validated, and name as many ports as there are rings.
  GroupedEngine(const MergeOptions& options, std::span<Ring<T>* const> rings, GroupOf group_of = {})
      : group_of_(std::move(group_of)),
        ports_(options, rings),
        holds_(options, ports_),
        table_(options.groups, options.memory),
        queues_(options, rings.size()),
        controls_(rings.size(), options.memory),
        intake_(rings.size(), options.memory),
        open_ports_(rings.size()) {
    if (options.late_target) {
      throw std::invalid_argument(
          "merge options: a grouped merge has no learned hold; leave "
          "late_target out");
    }
  }

  /// Hands at most `outlet.left` records to the outlet's callbacks.
  template <class Out>
  void poll(nanoseconds now, Out& outlet) {
    holds_.observe(ports_, now);
    if (!round_is_open_ || finish_round(outlet)) {
      now_ = now;
      intake_.start_round(ports_, now);
      round_is_open_ = true;
      round_is_open_ = !finish_round(outlet);
    }
  }

  [[nodiscard]] bool done() const noexcept {
    const MergeStats& stats = ports_.stats();
    return open_ports_ == 0 && stats.in == stats.out + stats.rejected;
  }
  /// The port whose backlog must be read next, or else the one in the way of the record that has
  /// waited longest.
  [[nodiscard]] std::optional<std::size_t> waiting_on() const noexcept {
    if (const std::uint32_t behind = furthest_behind();
        behind != nobody && !intake_.has_input(behind)) {
      return behind;
    }
    const BufferIndex longest = queues_.longest_waiting();
    const std::uint32_t port =
        longest == no_entry ? nobody : queues_.blocker(queues_.buffer()[longest].group);
    return port == nobody ? std::nullopt : std::optional<std::size_t>(port);
  }
  [[nodiscard]] nanoseconds next_deadline() noexcept {
    nanoseconds first = nanoseconds::max();
    for (std::uint32_t port = 0; holds_.enabled() && port < ports_.size(); ++port) {
      first =
          std::min({first, queues_.buffer().deadline(port), holds_.ring_deadline(ports_, port)});
    }
    return holds_.believed(first, now_);
  }
  [[nodiscard]] const PortSet<Keys>& ports() const noexcept { return ports_; }

 private:
  // Returns false if the outlet ran out first.
  template <class Out>
  bool finish_round(Out& outlet) {
    while (release_controls(outlet)) {
      std::uint32_t group = freed_group();
      if (group == nobody) {
        if (const std::uint32_t port = furthest_behind();
            port != nobody && intake_.has_input(port)) {
          take_one(port);
          continue;
        }
        group = overdue_group();
        if (group == nobody) {
          return true;
        }
      }
      if (outlet.left == 0) {
        return false;
      }
      if (const auto& first = queues_.first_of(group);
          !controls_.hurry_before(first.port, first.number)) {
        const std::uint32_t port = first.port;
        queues_.release(ports_, group, outlet);
        controls_.note_released(port);
        changed_group_ = group;
      }
    }
    return false;
  }

  // Returns false if the outlet ran out first.
  template <class Out>
  bool release_controls(Out& outlet) {
    while (const auto* const control = controls_.due()) {
      if (outlet.left == 0) {
        return false;
      }
      outlet.emit(control->item, Origin{.port = control->port});
      --outlet.left;
      ++ports_.stats().out;
      controls_.remove(*control);
    }
    return true;
  }

  // A group whose first record must leave before anything else is taken in, or nobody.
  std::uint32_t freed_group() {
    while (changed_group_ != nobody || changed_port_ != nobody) {
      if (changed_group_ != nobody && queues_.can_release(changed_group_)) {
        return changed_group_;
      }
      changed_group_ = changed_port_ == nobody ? nobody : queues_.first_freed(changed_port_);
      if (changed_group_ == nobody) {
        changed_port_ = nobody;
      }
    }
    const BufferIndex forced = queues_.buffer().forced();
    return forced == no_entry ? nobody : queues_.buffer()[forced].group;
  }

  [[nodiscard]] std::uint32_t overdue_group() noexcept {
    const BufferIndex longest = holds_.enabled() ? queues_.longest_waiting() : no_entry;
    if (longest == no_entry) {
      return nobody;
    }
    const auto& overdue = queues_.buffer()[longest];
    const nanoseconds deadline = holds_.believed(overdue.deadline, now_);
    if (deadline > now_) {
      return nobody;
    }
    const auto is_in_the_way = [&](std::uint32_t port) {
      return queues_.is_in_the_way(port, overdue.group);
    };
    return intake_.any_with_more(deadline, is_in_the_way) ? nobody : overdue.group;
  }

  [[nodiscard]] std::uint32_t furthest_behind() const noexcept {
    return intake_.furthest_behind(queues_.buffer().full());
  }

  // Takes an item, or does what must be done before it can be taken.
  void take_one(std::uint32_t port) {
    auto& state = ports_[port];
    const Item<T>& item = state.ring.head().slot();
    prefetch_ahead(&item, 3);  // The processor cannot follow hundreds of rings by itself.
    if (item.stamp.kind() == ItemKind::record && RecordTraits<T>::is_control(item.value)) {
      controls_.add(item, port, state.stats.in + 1);
      ports_.take_record(state);
      intake_.note_taken(ports_, port, Codec::lowest);
    } else if (item.stamp.kind() == ItemKind::record) {
      take_record(port, item);
    } else {
      ports_.take_signal(state, item, now_);
      intake_.note_taken(ports_, port, state.watermark);
      queues_.note_signal(ports_, port);
      open_ports_ -= state.closed ? 1 : 0;
      changed_port_ = port;
    }
    static_cast<void>(state.ring.peek());  // Hands a drained ring's slots back.
  }

  void take_record(std::uint32_t port, const Item<T>& item) {
    const std::uint32_t group = table_.find_or_add(group_bytes(std::invoke(group_of_, item.value)));
    if (group == GroupTable::full) [[unlikely]] {
      PortSet<Keys>::fail(MergeError::Cause::too_many_groups, item, port,
                          ports_[port].stats.in + 1);
    }
    const Verdict verdict = queues_.admit(ports_, port, group);
    changed_group_ = group;
    if (!queues_.buffer().full()) [[likely]] {
      intake_.note_taken(ports_, port,
                         verdict == Verdict::on_time ? Keys::key(item) : Codec::lowest);
      queues_.take(ports_, port, group, verdict, holds_.head_deadline(ports_, port, now_));
      controls_.note_held(port);
    } else if (!queues_.can_release(group)) {
      // The record's key alone did not free anything in its group.
      queues_.force_longest_waiting();
    }
  }

  [[no_unique_address]] GroupOf group_of_;
  PortSet<Keys> ports_;
  HoldClock<Keys> holds_;
  GroupTable table_;
  GroupQueues<Keys> queues_;
  WaitingControls<T> controls_;
  GroupIntake<Keys> intake_;
  std::size_t open_ports_;
  nanoseconds now_{};
  std::uint32_t changed_group_ = nobody;
  std::uint32_t changed_port_ = nobody;
  bool round_is_open_ = false;
};

}  // namespace tapeline::detail
