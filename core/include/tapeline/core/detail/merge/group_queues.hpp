#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <tapeline/core/detail/merge/blocked_groups.hpp>
#include <tapeline/core/detail/merge/group_watermarks.hpp>
#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/record_buffer.hpp>
#include <tapeline/core/detail/merge/tournament.hpp>

namespace tapeline::detail {

/// Each group's records and watermarks, and which port each group is waiting on.
///
/// A record that can_release() must leave before another is admitted, because the watermarks only
/// answer for records that are past their group's frontier.
template <class Keys>
class GroupQueues {
 public:
  using Codec = typename Keys::Codec;
  using View = typename Codec::View;

  GroupQueues(const MergeOptions& options, std::size_t ports)
      : buffer_(options.buffer, ports, options.memory),
        groups_(options.groups, Group{.frontier = Frontier<Codec>(options.ties)}, options.memory),
        // Each port may have a record that was admitted while the buffer was full.
        watermarks_(options, ports, std::min(options.groups * ports, options.buffer + ports)),
        admitted_(ports, no_watermark, options.memory),
        blocked_(options.groups, ports, options.memory),
        oldest_(ports, options.memory) {}

  [[nodiscard]] const RecordBuffer<Keys>& buffer() const noexcept { return buffer_; }
  /// The group must have a record.
  [[nodiscard]] const auto& first_of(std::uint32_t group) const noexcept {
    return buffer_[buffer_.front(groups_[group].queue)];
  }

  /// As of the last can_release().
  [[nodiscard]] std::uint32_t blocker(std::uint32_t group) const noexcept {
    return blocked_.blocker(group);
  }

  /// The same as the buffer's, without a look at every port.
  [[nodiscard]] BufferIndex longest_waiting() const noexcept {
    const Leaf<std::int64_t> age = oldest_.winner();
    return age.is_absent() ? no_entry
                           : buffer_.oldest(static_cast<std::uint32_t>(age.rank % Rank::max_ports));
  }
  void force_longest_waiting() noexcept { buffer_.force(longest_waiting()); }

  /// Judges the record at the head of a port's ring against its group's watermark on that port.
  [[nodiscard]] Verdict admit(const PortSet<Keys>& ports, std::uint32_t port, std::uint32_t group) {
    if (admitted_[port] == no_watermark) {
      admitted_[port] = watermarks_.add_record(groups_[group].watermarks, port);
    }
    auto& watermark = watermarks_[admitted_[port]];
    if (watermark < ports[port].watermark) {
      watermark = ports[port].watermark;
    }
    return ports.admit(ports[port].ring.head().slot(), watermark, ports[port].window);
  }

  /// Moves that record into its group.
  void take(PortSet<Keys>& ports, std::uint32_t port, std::uint32_t group, Verdict verdict,
            nanoseconds deadline) {
    const BufferIndex oldest = buffer_.oldest(port);
    buffer_.take(ports, port, verdict, watermarks_[admitted_[port]], deadline, groups_[group].queue,
                 group, admitted_[port]);
    admitted_[port] = no_watermark;
    update_oldest(port, oldest);
  }

  /// After a port's mark or end has been taken.
  void note_signal(const PortSet<Keys>& ports, std::uint32_t port) noexcept {
    if (ports[port].closed) {
      watermarks_.close(port);
    } else {
      watermarks_.raise_shared(port, ports[port].watermark);
    }
  }

  /// Whether the group's first record may leave. If a port is in its way, it waits on that port.
  [[nodiscard]] bool can_release(std::uint32_t group) {
    Group& state = groups_[group];
    const BufferIndex front = buffer_.front(state.queue);
    if (front == no_entry) {
      return false;
    }
    const Leaf<View> first = first_leaf(group);
    if (state.frontier.has_reached(first)) {
      return true;
    }
    if (blocker(group) != nobody && front == state.blocked_entry &&
        watermarks_.blocks(state.watermarks, blocker(group), first)) {
      return false;
    }
    const Leaf<View> in_the_way = watermarks_.find_blocker(state.watermarks, first);
    if (!(in_the_way < first)) {
      return true;
    }
    blocked_.remove(group);
    blocked_.add(group, Rank::port(in_the_way.rank), first);
    state.blocked_entry = front;
    return false;
  }

  /// Whether a port could still send something before the first record of a group that waits.
  [[nodiscard]] bool is_in_the_way(std::uint32_t port, std::uint32_t group) const noexcept {
    return watermarks_.blocks(groups_[group].watermarks, port, first_leaf(group));
  }

  /// Hands the group's first record to the outlet, whether or not a port is in its way.
  template <class Out>
  void release(PortSet<Keys>& ports, std::uint32_t group, Out& outlet) {
    Group& state = groups_[group];
    const std::uint32_t port = first_of(group).port;
    const WatermarkIndex watermark = first_of(group).group_watermark;
    const BufferIndex oldest = buffer_.oldest(port);
    buffer_.release(ports, state.queue, state.frontier, outlet);
    blocked_.remove(group);
    watermarks_.remove_record(state.watermarks, watermark);
    update_oldest(port, oldest);
  }

  /// The first group that a port's own watermark or its end has stopped holding back, or nobody.
  [[nodiscard]] std::uint32_t first_freed(std::uint32_t port) const noexcept {
    const std::uint32_t group = blocked_.first_on(port);
    return group == nobody || watermarks_.shared(port) < first_leaf(group) ? nobody : group;
  }

 private:
  struct Group {
    SortedQueue queue{};
    WatermarkIndex watermarks = no_watermark;
    BufferIndex blocked_entry = no_entry;
    Frontier<Codec> frontier;
  };

  [[nodiscard]] Leaf<View> first_leaf(std::uint32_t group) const noexcept {
    const auto& first = first_of(group);
    return {first.key, Rank::record(first.port)};
  }

  void update_oldest(std::uint32_t port, BufferIndex before) noexcept {
    const BufferIndex oldest = buffer_.oldest(port);
    if (oldest == no_entry) {
      oldest_.set(port, Leaf<std::int64_t>::absent());
    } else if (oldest != before) {
      const auto& entry = buffer_[oldest];
      oldest_.set(port, {entry.deadline.count(), (entry.sequence * Rank::max_ports) + port});
    }
  }

  RecordBuffer<Keys> buffer_;
  std::pmr::vector<Group> groups_;
  GroupWatermarks<Codec> watermarks_;
  std::pmr::vector<WatermarkIndex> admitted_;  // By port: for the record at the head of its ring.
  BlockedGroups<View> blocked_;
  Tournament<std::int64_t> oldest_;  // By port: the deadline and sequence of its oldest entry.
};

}  // namespace tapeline::detail
