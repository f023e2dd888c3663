#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>

#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/detail/ring.hpp>

namespace tapeline {

/// A producer's handle on one input of a merger. Copies refer to the same input.
///
/// Threads: one thread at a time may use an input. No call blocks, allocates or reads a clock.
template <class T, class Key>
class Port {
 public:
  explicit Port(detail::RingWriter<T>& writer) noexcept : writer_(&writer) {}

  /// False if the ring is full or the port is closed.
  [[nodiscard]] bool try_push(const T& record) const noexcept { return writer_->try_push(record); }

  /// Takes records from the front for as long as there is room, and returns how many.
  [[nodiscard]] std::size_t try_push(std::span<const T> records) const noexcept {
    const std::size_t count = std::min(records.size(), writer_->room(records.size()));
    writer_->push(records.first(count));
    return count;
  }

  /// Promises that no key below `key` will follow, whatever the reorder window. False if the ring
  /// is full or the port is closed. `max_ahead` measures the key against `received`, or else
  /// against the time of the poll that reads it.
  [[nodiscard]] bool advance(
      Key key, std::chrono::nanoseconds received = std::chrono::nanoseconds::min()) const noexcept
    requires(!detail::KeyCodec<Key>::is_text)
  {
    using Codec = detail::KeyCodec<Key>;
    if (!writer_->has_room()) {
      return false;
    }
    writer_->push_mark(Mark{Codec::flip_for_mark(Codec::encode(key)), received});
    return true;
  }

  /// Says that input received at `oldest` has not been pushed yet. No hold that expires at or
  /// after that time overtakes this port. The default suits a file, which is always waited for.
  void declare_backlog(
      std::chrono::nanoseconds oldest = std::chrono::nanoseconds::min()) const noexcept {
    writer_->declare_backlog(oldest);
  }
  /// Call it after pushing the last of the backlog.
  void clear_backlog() const noexcept { writer_->declare_backlog(detail::no_backlog); }

  /// Ends the input. There is always room for this.
  void close() const noexcept { writer_->close(); }
  [[nodiscard]] bool closed() const noexcept { return writer_->closed(); }

 private:
  detail::RingWriter<T>* writer_;
};

}  // namespace tapeline
