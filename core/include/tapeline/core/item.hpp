#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <tapeline/core/detail/stamp.hpp>

namespace tapeline {

inline constexpr std::size_t cache_line = 64;

/// A promise that no record with a key below `key` will follow.
template <class Key>
struct BasicMark {
  Key key{};
  /// When the input behind the promise arrived, for `max_ahead`. The default means "when read".
  std::chrono::nanoseconds received = std::chrono::nanoseconds::min();
  /// How far its feed's clock is known to run ahead of the receiver's. From this mark on, a merge
  /// adds the greatest such lead to `max_ahead`.
  std::chrono::nanoseconds clock_lead{};
};
using Mark = BasicMark<std::int64_t>;

/// One slot of a ring. A record of up to 56 bytes shares one cache line with its stamp, so
/// handing it to another core costs one cache miss. A Stamp is only to be copied and passed on.
template <class T>
// One alignas, because of two g++ 12 keeps only the last.
struct alignas(std::max(cache_line, alignof(T))) Item {
  static_assert(std::is_trivially_copyable_v<T>, "records are copied between threads as bytes");

  constexpr Item() noexcept : mark_bytes{} {}
  constexpr explicit Item(const T& record, Stamp record_stamp = {}) noexcept
      : value(record), stamp(record_stamp) {}

  union {
    T value;
    std::array<std::byte, cache_line - sizeof(Stamp)> mark_bytes;
  };
  Stamp stamp;
};

}  // namespace tapeline
