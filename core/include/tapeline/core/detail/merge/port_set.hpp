#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/merge_error.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/merge_stats.hpp>
#include <tapeline/core/record_traits.hpp>

namespace tapeline::detail {

/// Throws std::invalid_argument, naming the option and the remedy.
void validate(const MergeOptions& options, bool measurable_key, bool has_receive_time);

template <class Keys>
void validate(const MergeOptions& options) {
  validate(options, Keys::Codec::measurable, Keys::has_receive_time);
}

enum class Verdict : std::uint8_t { on_time, late, bad_time };

/// The consumer's side of one port.
template <class Keys>
struct alignas(cache_line) PortState {
  RingReader<typename Keys::Record> ring;
  typename Keys::Codec::Stored watermark{Keys::Codec::lowest};
  std::int64_t window = 0;
  PortStats stats{};
  bool closed = false;
};

/// One poll's callbacks, and how many more records it may hand to them.
template <class Emit, class Reject>
struct Outlet {
  Emit emit;
  Reject reject;
  std::size_t left;
};

/// What both mergers do at their edges: read the ports, judge each record against a watermark,
/// apply the late policy and keep the counts.
template <class Keys>
class PortSet {
 public:
  using T = typename Keys::Record;
  using Codec = typename Keys::Codec;
  using View = typename Codec::View;
  using Port = PortState<Keys>;

  PortSet(const MergeOptions& options, std::span<Ring<T>* const> rings)
      : ports_(options.memory),
        max_ahead_(options.max_ahead.value_or(nanoseconds::max())),
        own_max_ahead_(max_ahead_),
        late_(options.late) {
    ports_.reserve(rings.size());
    for (std::size_t port = 0; port < rings.size(); ++port) {
      const auto window =
          options.port_reorder.empty() ? options.reorder : options.port_reorder[port];
      ports_.push_back({.ring = RingReader<T>(*rings[port]), .window = window});
      has_windows_ |= window != 0;
    }
  }

  [[nodiscard]] std::uint32_t size() const noexcept {
    return static_cast<std::uint32_t>(ports_.size());
  }
  [[nodiscard]] Port& operator[](std::size_t port) noexcept { return ports_[port]; }
  [[nodiscard]] const Port& operator[](std::size_t port) const noexcept { return ports_[port]; }
  [[nodiscard]] bool has_windows() const noexcept { return has_windows_; }
  [[nodiscard]] MergeStats& stats() noexcept { return stats_; }
  [[nodiscard]] const MergeStats& stats() const noexcept { return stats_; }

  /// The key that a mark promises, or the lowest key if the mark is to be ignored.
  [[nodiscard]] View promise(const Item<T>& mark_item,
                             [[maybe_unused]] nanoseconds now) const noexcept {
    if constexpr (Codec::is_text) {
      return Codec::lowest;
    } else {
      const Mark mark = Keys::promise(mark_item);
      if constexpr (checks_time) {
        const nanoseconds received = mark.received == nanoseconds::min() ? now : mark.received;
        if (limits_time() && Keys::promise_time(mark_item) > saturating_add(received, max_ahead_)) {
          return Codec::lowest;
        }
      }
      return mark.key;
    }
  }

  /// Consumes the mark or the end at the head of a port's ring.
  void take_signal(Port& port, const Item<T>& signal, nanoseconds now) noexcept {
    if (signal.stamp.kind() == ItemKind::end) {
      port.closed = true;
    } else if constexpr (!Codec::is_text) {
      if constexpr (checks_time) {
        max_ahead_ =
            std::max(max_ahead_, saturating_add(own_max_ahead_, Keys::promise(signal).clock_lead));
      }
      port.watermark = std::max(port.watermark, promise(signal, now));
    }
    port.ring.pop();
  }

  /// Consumes signals up to the port's next record, which it returns, or null. It gives up after
  /// a ring's worth, so that a flood of marks cannot keep a poll from returning.
  [[nodiscard]] const Item<T>* next_record(Port& port, nanoseconds now) noexcept {
    const Item<T>* item = port.ring.peek();
    for (std::size_t taken = 0; item != nullptr && !Keys::is_merged(item->stamp.kind()); ++taken)
        [[unlikely]] {
      if (taken > port.ring.capacity()) {
        return nullptr;
      }
      take_signal(port, *item, now);
      item = port.ring.peek();
    }
    return item;
  }

  [[nodiscard]] bool has_bad_time([[maybe_unused]] const Item<T>& record) const {
    if constexpr (checks_time) {
      return limits_time() &&
             Keys::key_time(record) > saturating_add(Keys::received(record), max_ahead_);
    } else {
      return false;
    }
  }

  /// Judges a record, and raises `watermark` if it is on time. Doing it twice changes nothing.
  [[nodiscard]] Verdict admit(const Item<T>& record, typename Codec::Stored& watermark,
                              [[maybe_unused]] std::int64_t window) const {
    if (has_bad_time(record)) [[unlikely]] {
      return Verdict::bad_time;
    }
    const View key = Keys::key(record);
    if (key < watermark) [[unlikely]] {
      return Verdict::late;
    }
    if constexpr (Codec::measurable) {
      watermark = window == 0 ? key : std::max(watermark, saturating_add(key, -window));
    } else {
      watermark = key;
    }
    return Verdict::on_time;
  }

  /// Consumes the record at the head of a port's ring.
  void take_record(Port& port) noexcept {
    port.ring.pop();
    ++port.stats.in;
    ++stats_.in;
  }

  /// Consumes `count` records that were on time and emitted where they lay, through `last`, with
  /// the marks among them.
  void take_emitted(std::uint32_t port, const Item<T>& last, std::size_t count) {
    Port& state = ports_[port];
    state.watermark = Keys::key(last);
    state.ring.pop(state.ring.distance_to(&last) + 1);
    state.stats.in += count;
    stats_.in += count;
    stats_.out += count;
  }

  /// Hands a record to one of the callbacks. If that throws, nothing here has changed.
  /// `number` counts the port's records from 1.
  template <class Out>
  void deliver(const Item<T>& record, std::uint32_t port, std::uint64_t number, Verdict verdict,
               Frontier<Codec>& frontier, Out& outlet) {
    const Leaf<View> place{Keys::key(record), Rank::record(port)};
    if (verdict == Verdict::on_time && !frontier.is_past(place)) [[likely]] {
      outlet.emit(record, Origin{.port = port});
      ++stats_.out;
      frontier.raise(place);
    } else if (deliver_flagged(record, port, number, verdict == Verdict::bad_time, outlet) &&
               verdict != Verdict::bad_time) {
      frontier.raise(place);
    }
    --outlet.left;
  }

  [[noreturn, gnu::cold]] static void fail(MergeError::Cause cause, const Item<T>& record,
                                           std::uint32_t port, std::uint64_t number) {
    throw RecordError<T>(MergeError(cause, port, number, Keys::describe(record)), record.value);
  }

 private:
  static constexpr bool checks_time = Keys::has_receive_time && Codec::measurable;

  [[nodiscard]] bool limits_time() const noexcept { return max_ahead_ != nanoseconds::max(); }

  // Returns whether the record was passed on, and so moves the frontier.
  template <class Out>
  [[gnu::noinline]] bool deliver_flagged(const Item<T>& record, std::uint32_t port,
                                         std::uint64_t number, bool bad_time, Out& outlet) {
    if (RecordTraits<T>::is_control(record.value)) {
      outlet.emit(record, Origin{.port = port});
      ++stats_.out;
      return false;
    }
    const Origin origin{.port = port, .late = !bad_time, .bad_time = bad_time};
    if (late_ == Late::fail) {
      fail(bad_time ? MergeError::Cause::bad_time : MergeError::Cause::late, record, port, number);
    }
    if (late_ == Late::pass) {
      outlet.emit(record, origin);
      ++stats_.out;
    } else {
      outlet.reject(record, origin);
      ++stats_.rejected;
    }
    if (bad_time) {
      ++stats_.bad_time;
    } else {
      ++stats_.late;
      ++ports_[port].stats.late;
    }
    return late_ == Late::pass;
  }

  std::pmr::vector<Port> ports_;
  MergeStats stats_;
  nanoseconds max_ahead_;  // With the greatest lead that a mark has told of.
  nanoseconds own_max_ahead_;
  Late late_;
  bool has_windows_ = false;
};

}  // namespace tapeline::detail
