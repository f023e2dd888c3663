#pragma once

// Small nodes to build test graphs from.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <tapeline/core/operator.hpp>

namespace tapeline::test {

using std::chrono::nanoseconds;

struct Event {
  std::int64_t key = 0;
  /// Tells apart records with one key. A mark is written down as an Event with `is_mark`.
  std::int64_t tag = 0;
  bool is_mark = false;

  friend bool operator==(const Event&, const Event&) = default;
  friend std::ostream& operator<<(std::ostream& stream, const Event& event) {
    return stream << (event.is_mark ? "mark " : "") << event.key << '/' << event.tag;
  }
};
using Events = std::vector<Event>;

/// `count` records with the keys first, first + stride, ...
inline Events ascending(std::int64_t count, std::int64_t first = 0, std::int64_t stride = 1) {
  Events events;
  for (std::int64_t index = 0; index < count; ++index) {
    events.push_back({.key = first + index * stride});
  }
  return events;
}

inline bool never() { return false; }

class PollingSource final : public Source<Event> {
 public:
  using Poll = std::function<Step(nanoseconds, Output<Event>&)>;
  explicit PollingSource(Poll poll) : poll_(std::move(poll)) {}
  Step poll(nanoseconds now, Output<Event>& output) override { return poll_(now, output); }

 private:
  Poll poll_;
};

inline auto polling(PollingSource::Poll poll) {
  return std::make_unique<PollingSource>(std::move(poll));
}

/// Emits records and marks as far as there is room, then ends or stays quiet.
inline PollingSource::Poll play(Events events, bool then_end = true) {
  return [events = std::move(events), then_end, next = std::size_t{0}](
             nanoseconds /*now*/, Output<Event>& output) mutable {
    for (std::size_t room = output.room(); room > 0 && next < events.size(); --room) {
      const Event& event = events[next++];
      if (event.is_mark) {
        output.mark({.key = event.key});
      } else {
        output.emit(event);
      }
    }
    return Step{.done = then_end && next == events.size()};
  };
}

inline auto playing(Events events, bool then_end = true) {
  return polling(play(std::move(events), then_end));
}

/// Emits records of any type, each once `is_ready` says so of its index, and then ends.
template <class T>
class ListSource final : public Source<T> {
 public:
  ListSource(std::span<const T> records, std::function<bool(std::size_t)> is_ready)
      : records_(records), is_ready_(std::move(is_ready)) {}

  Step poll(nanoseconds /*now*/, Output<T>& output) override {
    for (std::size_t room = output.room();
         room > 0 && next_ < records_.size() && (!is_ready_ || is_ready_(next_)); --room) {
      output.emit(records_[next_++]);
    }
    return {.done = next_ == records_.size()};
  }

 private:
  std::span<const T> records_;
  std::function<bool(std::size_t)> is_ready_;
  std::size_t next_ = 0;
};

/// The records must outlive it.
template <class T>
auto listing(const std::vector<T>& records, std::function<bool(std::size_t)> is_ready = {}) {
  return std::make_unique<ListSource<T>>(records, std::move(is_ready));
}

/// Emits each record as many times as `copies` says, tagged 0, 1, ...; none filters it out, and a
/// negative number rejects it. It takes nothing while `stalled` says so.
class Repeater final : public Operator<Event, Event> {
 public:
  using Copies = std::function<std::int64_t(const Event&)>;
  Repeater(Copies copies, std::function<bool()> stalled)
      : copies_(std::move(copies)), stalled_(std::move(stalled)) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<Event>> batch,
                   Output<Event>& output) override {
    std::size_t taken = 0;
    while (taken < batch.size() && !stalled_() && handle(batch[taken], output)) {
      ++taken;
    }
    return taken;
  }

 private:
  bool handle(const Item<Event>& item, Output<Event>& output) {
    const std::int64_t copies = copies_(item.value);
    if (copies == 0) {
      output.filter(item.value);
    } else if (copies < 0) {
      if (output.room() == 0) {
        return false;
      }
      output.reject(item.value, "unwanted");
    }
    for (; emitted_ < copies; ++emitted_) {
      if (output.room() == 0) {
        return false;
      }
      output.emit({.key = item.value.key, .tag = item.value.tag + emitted_}, item.stamp);
    }
    emitted_ = 0;
    return true;
  }

  Copies copies_;
  std::function<bool()> stalled_;
  std::int64_t emitted_ = 0;
};

inline auto repeating(Repeater::Copies copies, std::function<bool()> stalled = never) {
  return std::make_unique<Repeater>(std::move(copies), std::move(stalled));
}

inline auto passing(std::function<bool()> stalled = never) {
  return repeating([](const Event& /*event*/) { return 1; }, std::move(stalled));
}

/// Hands each record to a function.
template <class T>
class CallingSink final : public Sink<T> {
 public:
  explicit CallingSink(std::function<void(const T&)> take) : take_(std::move(take)) {}

  std::size_t push(std::span<const Item<T>> batch) override {
    for (const Item<T>& item : batch) {
      take_(item.value);
    }
    return batch.size();
  }

 private:
  std::function<void(const T&)> take_;
};

template <class T = Event>
auto calling(std::function<void(const std::type_identity_t<T>&)> take) {
  return std::make_unique<CallingSink<T>>(std::move(take));
}

template <class T = Event>
auto discarding() {
  return calling<T>([](const T& /*record*/) {});
}

/// Records only.
inline auto collecting(Events& into) {
  return calling([&into](const Event& event) { into.push_back(event); });
}

/// Writes down records and marks, one at a time, and takes neither while `stalled` says so.
class Transcript final : public Sink<Event> {
 public:
  Transcript(Events& into, std::function<bool()> stalled)
      : into_(&into), stalled_(std::move(stalled)) {}

  std::size_t push(std::span<const Item<Event>> batch) override {
    return write(batch.front().value) ? 1 : 0;
  }
  bool progress(Mark mark) override { return write({.key = mark.key, .is_mark = true}); }

 private:
  bool write(const Event& event) {
    if (stalled_()) {
      return false;
    }
    into_->push_back(event);
    return true;
  }

  Events* into_;
  std::function<bool()> stalled_;
};

inline auto transcribing(Events& into, std::function<bool()> stalled = never) {
  return std::make_unique<Transcript>(into, std::move(stalled));
}

}  // namespace tapeline::test
