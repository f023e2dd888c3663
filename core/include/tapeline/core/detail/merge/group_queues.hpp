#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <vector>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/merge/record_buffer.hpp>
#include <tapeline/core/detail/merge/tournament.hpp>

namespace tapeline::detail {

inline constexpr std::uint32_t nobody = ~std::uint32_t{0};

/// Each group's records and watermarks, and which port each group is waiting on.
template <class Keys>
class GroupQueues {
 public:
  using Codec = typename Keys::Codec;
  using View = typename Codec::View;

  GroupQueues(const MergeOptions& options, std::size_t ports)
      : buffer_(options.buffer, ports, options.memory),
        groups_(options.groups, Group{.frontier = Frontier<Codec>(options.ties)}, options.memory),
        watermarks_(options.groups * ports, typename Codec::Stored{Codec::lowest}, options.memory),
        waiting_on_(options.memory),
        ties_(options.ties) {
    waiting_on_.reserve(ports);
    for (std::size_t port = 0; port < ports; ++port) {
      waiting_on_.emplace_back(options.groups, options.memory);
    }
  }

  [[nodiscard]] RecordBuffer<Keys>& buffer() noexcept { return buffer_; }
  [[nodiscard]] const RecordBuffer<Keys>& buffer() const noexcept { return buffer_; }
  /// The group must have a record.
  [[nodiscard]] const auto& first_of(std::uint32_t group) const noexcept {
    return buffer_[buffer_.front(groups_[group].queue)];
  }

  /// As of the last can_release().
  [[nodiscard]] std::uint32_t blocker(std::uint32_t group) const noexcept {
    return groups_[group].blocker;
  }

  /// Judges the record at the head of a port's ring against its group's watermark on that port.
  [[nodiscard]] Verdict admit(const PortSet<Keys>& ports, std::uint32_t port, std::uint32_t group) {
    auto& watermark = watermarks_[(group * waiting_on_.size()) + port];
    if (watermark < ports[port].watermark) {
      watermark = ports[port].watermark;
    }
    return ports.admit(ports[port].ring.head().slot(), watermark, ports[port].window);
  }

  /// Moves that record into its group.
  void take(PortSet<Keys>& ports, std::uint32_t port, std::uint32_t group, Verdict verdict,
            nanoseconds deadline) {
    buffer_.take(ports, port, verdict, watermarks_[(group * waiting_on_.size()) + port], deadline,
                 groups_[group].queue, group);
  }

  /// Whether the group's first record may leave. If a port is in its way, it waits on that port.
  [[nodiscard]] bool can_release(const PortSet<Keys>& ports, std::uint32_t group) noexcept {
    Group& state = groups_[group];
    const BufferIndex front = buffer_.front(state.queue);
    if (front == no_entry) {
      return false;
    }
    const Leaf<View> first{buffer_[front].key, Rank::record(buffer_[front].port)};
    const std::uint32_t in_the_way =
        state.frontier.has_reached(first) ? nobody : find_blocker(ports, group, first);
    if (in_the_way == nobody) {
      return true;
    }
    if (in_the_way != state.blocker || front != state.blocked_entry) {
      stop_waiting(group);
      state.blocker = in_the_way;
      state.blocked_entry = front;
      waiting_on_[in_the_way].set(group, {first.key, (first.rank << 32U) | group});
    }
    return false;
  }

  /// Whether a port could still send something before the first record of a group that has one.
  [[nodiscard]] bool is_in_the_way(const PortSet<Keys>& ports, std::uint32_t port,
                                   std::uint32_t group) const noexcept {
    const auto& first = first_of(group);
    return blocks_in_group(ports, port, group, {first.key, Rank::record(first.port)});
  }

  /// Hands the group's first record to the outlet, whether or not a port is in its way.
  template <class Out>
  void release(PortSet<Keys>& ports, std::uint32_t group, Out& outlet) {
    buffer_.release(ports, groups_[group].queue, groups_[group].frontier, outlet);
    stop_waiting(group);
  }

  /// The first group that a port's own watermark or its end has stopped holding back, or nobody.
  [[nodiscard]] std::uint32_t first_freed(const PortSet<Keys>& ports,
                                          std::uint32_t port) const noexcept {
    const Leaf<View> first = waiting_on_[port].winner();
    if (first.is_absent() ||
        blocks(ports[port], port, ports[port].watermark, {first.key, first.rank >> 32U})) {
      return nobody;
    }
    return static_cast<std::uint32_t>(first.rank);
  }

 private:
  struct Group {
    SortedQueue queue{};
    std::uint32_t blocker = nobody;
    BufferIndex blocked_entry = no_entry;
    Frontier<Codec> frontier;
  };

  [[nodiscard]] bool blocks(const PortState<Keys>& state, std::uint32_t port, View watermark,
                            Leaf<View> record) const noexcept {
    const std::uint64_t rank = ties_ == Ties::port ? Rank::waiting(port) : Rank::yielding(port);
    return !state.closed && Leaf<View>{watermark, rank} < record;
  }

  [[nodiscard]] bool blocks_in_group(const PortSet<Keys>& ports, std::uint32_t port,
                                     std::uint32_t group, Leaf<View> record) const noexcept {
    const View own = watermarks_[(group * waiting_on_.size()) + port];
    return blocks(ports[port], port, std::max<View>(own, ports[port].watermark), record);
  }

  [[nodiscard]] std::uint32_t find_blocker(const PortSet<Keys>& ports, std::uint32_t group,
                                           Leaf<View> record) const noexcept {
    for (std::uint32_t port = 0; port < ports.size(); ++port) {
      if (blocks_in_group(ports, port, group, record)) {
        return port;
      }
    }
    return nobody;
  }

  void stop_waiting(std::uint32_t group) noexcept {
    Group& state = groups_[group];
    if (state.blocker != nobody) {
      waiting_on_[state.blocker].set(group, Leaf<View>::absent());
      state.blocker = nobody;
    }
  }

  RecordBuffer<Keys> buffer_;
  std::pmr::vector<Group> groups_;
  std::pmr::vector<typename Codec::Stored> watermarks_;
  std::pmr::vector<Tournament<View>> waiting_on_;
  Ties ties_;
};

}  // namespace tapeline::detail
