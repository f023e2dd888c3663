#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <optional>
#include <type_traits>
#include <vector>

#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/merge_stats.hpp>
#include <tapeline/core/port.hpp>

namespace tapeline::detail {

template <class Callback, class T>
concept RecordCallback =
    std::is_invocable_v<Callback&, const T&, Origin> || std::is_invocable_v<Callback&, const T&>;

/// The members that Merger and GroupedMerger share: an engine with rings of its own.
template <class Keys, class Engine>
class MergerBase {
 public:
  using Record = typename Keys::Record;
  using Key = typename Keys::Key;
  using Port = tapeline::Port<Record, Key>;

  /// Takes all the memory that the merger will use. Throws std::invalid_argument for bad options.
  explicit MergerBase(const MergeOptions& options) : engine_(options, make_rings(options)) {}
  /// Ports stay valid across a move.
  MergerBase(MergerBase&&) = default;  // NOLINT(performance-noexcept-move-constructor): std::deque
  MergerBase(const MergerBase&) = delete;
  MergerBase& operator=(const MergerBase&) = delete;
  MergerBase& operator=(MergerBase&&) = delete;
  ~MergerBase() = default;

  /// Any thread may call this. Throws std::out_of_range if there is no such port.
  [[nodiscard]] Port port(std::size_t index) { return Port(inputs_.at(index).writer); }
  [[nodiscard]] std::size_t ports() const noexcept { return inputs_.size(); }

  /// Calls `sink(record, origin)` or `sink(record)` for each record that may leave at `now`, and
  /// returns how many it did. It never blocks or allocates.
  ///
  /// `now` is on any steady clock. The reference is valid only during the call. Records rejected
  /// under Late::reject go to `reject` in the same way, and count towards `limit` too. If a
  /// callback throws, its record is offered again by the next poll.
  template <RecordCallback<Record> Sink, RecordCallback<Record> Reject>
  std::size_t poll(std::chrono::nanoseconds now, Sink&& sink, std::size_t limit, Reject&& reject) {
    const auto before = stats().out;
    auto emit_item = for_items(sink);
    auto reject_item = for_items(reject);
    Outlet<decltype(emit_item), decltype(reject_item)> outlet{emit_item, reject_item, limit};
    // The highest time stands for "never" inside.
    engine_.poll(std::min(now, nanoseconds::max() - nanoseconds(1)), outlet);
    return stats().out - before;
  }
  /// The same with no error port: rejected records are only counted.
  template <RecordCallback<Record> Sink>
  std::size_t poll(std::chrono::nanoseconds now, Sink&& sink, std::size_t limit = unlimited) {
    return poll(now, sink, limit, [](const Record& /*record*/) {});
  }

  /// Whether every port has closed and every record has left.
  [[nodiscard]] bool done() const noexcept { return engine_.done(); }
  /// The port that held the output back in the last poll, if one did.
  [[nodiscard]] std::optional<std::size_t> waiting_on() const noexcept {
    return engine_.waiting_on();
  }
  /// When the next hold expires, or max(): how long a consumer may sleep if no input comes.
  [[nodiscard]] std::chrono::nanoseconds next_deadline() noexcept {
    return engine_.next_deadline();
  }
  /// Under a learned hold: how long after an event's time a port is waited for, the offset between
  /// the clocks included. Empty until it has been learnt. Throws std::out_of_range as stats() does.
  [[nodiscard]] std::optional<std::chrono::nanoseconds> learned_hold(std::size_t port) const {
    static_cast<void>(inputs_.at(port));
    return engine_.learned_hold(static_cast<std::uint32_t>(port));
  }

  [[nodiscard]] const MergeStats& stats() const noexcept { return engine_.ports().stats(); }
  /// Throws std::out_of_range if there is no such port.
  [[nodiscard]] PortStats stats(std::size_t port) const {
    static_cast<void>(inputs_.at(port));
    return engine_.ports()[port].stats;
  }

 private:
  struct Input {
    Input(std::size_t capacity, std::pmr::memory_resource* memory)
        : ring(capacity, memory), writer(ring) {}

    Ring<Record> ring;
    alignas(2 * cache_line) RingWriter<Record> writer;
  };

  std::vector<Ring<Record>*> make_rings(const MergeOptions& options) {
    validate<Keys>(options);
    std::vector<Ring<Record>*> rings;
    rings.reserve(options.ports);
    for (std::size_t index = 0; index < options.ports; ++index) {
      rings.push_back(&inputs_.emplace_back(options.capacity, options.memory).ring);
    }
    return rings;
  }

  template <class Callback>
  static auto for_items(Callback& callback) {
    return [&callback](const Item<Record>& item, [[maybe_unused]] Origin origin) {
      if constexpr (std::is_invocable_v<Callback&, const Record&, Origin>) {
        callback(item.value, origin);
      } else {
        callback(item.value);
      }
    };
  }

  std::deque<Input> inputs_;
  alignas(2 * cache_line) Engine engine_;
};

}  // namespace tapeline::detail
