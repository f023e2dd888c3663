#pragma once

// How a merger reads keys and receive times from items. Every key becomes one of two things that
// the tournament can compare: an int64 with the same order, or a view of text.

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <ratio>
#include <string>
#include <string_view>
#include <type_traits>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/detail/text_of.hpp>
#include <tapeline/core/item.hpp>

namespace tapeline::detail {

using std::chrono::nanoseconds;

inline constexpr std::int64_t lowest_int = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t highest_int = std::numeric_limits<std::int64_t>::max();

[[nodiscard]] constexpr std::int64_t saturating_add(std::int64_t a, std::int64_t b) noexcept {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) {
    return b < 0 ? lowest_int : highest_int;
  }
  return sum;
}

[[nodiscard]] constexpr nanoseconds saturating_add(nanoseconds a, nanoseconds b) noexcept {
  return nanoseconds(saturating_add(a.count(), b.count()));
}

[[nodiscard]] constexpr nanoseconds saturating_difference(nanoseconds a, nanoseconds b) noexcept {
  return saturating_add(a, -std::max(b, -nanoseconds::max()));
}

template <class V>
concept Duration = requires(V value) {
  typename V::period;
  { value.count() } -> std::integral;
};
template <class V>
concept TimePoint = requires(V value) {
  { value.time_since_epoch() } -> Duration;
};

/// An integer counts nanoseconds. A time beyond their range saturates.
template <class V>
[[nodiscard]] constexpr nanoseconds time_of(const V& value) noexcept {
  if constexpr (TimePoint<V>) {
    return time_of(value.time_since_epoch());
  } else if constexpr (Duration<V>) {
    using Scale = std::ratio_divide<typename V::period, std::nano>;
    std::int64_t scaled = 0;
    using Count =
        std::conditional_t<std::is_signed_v<typename V::rep>, std::int64_t, std::uint64_t>;
    if (__builtin_mul_overflow(Count{value.count()} / Count{Scale::den}, Scale::num, &scaled)) {
      return value < V::zero() ? nanoseconds::min() : nanoseconds::max();
    }
    return nanoseconds(scaled);
  } else if constexpr (std::unsigned_integral<V>) {
    return nanoseconds(std::min<std::uint64_t>(value, highest_int));
  } else {
    return nanoseconds(value);
  }
}

template <class Key>
struct KeyCodec {
  static_assert(Duration<Key> || TimePoint<Key> || (std::is_arithmetic_v<Key> && sizeof(Key) <= 8),
                "a key is a number of up to 64 bits, a std::chrono type or a view of text");
  using View = std::int64_t;
  using Stored = std::int64_t;
  static constexpr bool is_text = false;
  /// Whether the difference of two keys is in the key's units, as windows need.
  static constexpr bool measurable = !std::floating_point<Key>;
  static constexpr View lowest = lowest_int;

  [[nodiscard]] static constexpr View encode(Key key) noexcept {
    if constexpr (TimePoint<Key>) {
      return KeyCodec<typename Key::duration>::encode(key.time_since_epoch());
    } else if constexpr (Duration<Key>) {
      return KeyCodec<typename Key::rep>::encode(key.count());
    } else if constexpr (std::floating_point<Key>) {
      // Adding zero makes -0 equal to +0, and every NaN sorts last.
      const auto bits = std::bit_cast<std::int64_t>(static_cast<double>(key) + 0.0);
      return std::isnan(key) ? highest_int : bits ^ ((bits >> 63) & highest_int);
    } else {
      return flip_for_mark(static_cast<View>(key));
    }
  }
  /// A Mark holds a key's own value. Only unsigned 64-bit keys are encoded as something else.
  [[nodiscard]] static constexpr View flip_for_mark(View value) noexcept {
    if constexpr (Duration<Key> || TimePoint<Key>) {
      return KeyCodec<typename Key::rep>::flip_for_mark(value);
    } else {
      return std::unsigned_integral<Key> && sizeof(Key) == 8 ? value ^ lowest_int : value;
    }
  }
  [[nodiscard]] static std::string describe(Key key) {
    if constexpr (std::is_arithmetic_v<Key>) {
      return std::to_string(key);
    } else {
      return std::to_string(encode(key));
    }
  }
};

template <Text Key>
struct KeyCodec<Key> {
  using View = std::string_view;
  /// A watermark outlives its record, so it is a copy. It allocates only when it must grow.
  using Stored = std::string;
  static constexpr bool is_text = true;
  static constexpr bool measurable = false;
  static constexpr View lowest{};

  [[nodiscard]] static View encode(const Key& key) noexcept { return text_of(key); }
  [[nodiscard]] static std::string describe(const Key& key) {
    return '"' + std::string(encode(key)) + '"';
  }
};

/// Orders records by a member or a callable, and takes marks as promises about that key.
template <class T, auto KeyOf, auto ReceivedOf = nullptr>
struct RecordKeys {
  using Record = T;
  using KeyResult = std::invoke_result_t<decltype(KeyOf), const T&>;
  using Key = std::remove_cvref_t<KeyResult>;
  using Codec = KeyCodec<Key>;
  static_assert(!Codec::is_text || std::is_reference_v<KeyResult> || std::is_pointer_v<Key> ||
                    std::is_same_v<Key, std::string_view>,
                "a text key that is returned by value would dangle: return a std::string_view into "
                "the record, or a reference");

  static constexpr bool has_receive_time = !std::is_null_pointer_v<decltype(ReceivedOf)>;

  [[nodiscard]] static constexpr bool is_merged(ItemKind kind) noexcept {
    return kind == ItemKind::record;
  }
  [[nodiscard]] static typename Codec::View key(const Item<T>& item) {
    return Codec::encode(std::invoke(KeyOf, item.value));
  }
  [[nodiscard]] static nanoseconds received(const Item<T>& item) {
    return time_of(std::invoke(ReceivedOf, item.value));
  }
  [[nodiscard]] static nanoseconds key_time(const Item<T>& item) {
    return time_of(std::invoke(KeyOf, item.value));
  }
  [[nodiscard]] static Mark promise(const Item<T>& item) noexcept {
    Mark mark = read_mark(item);
    mark.key = Codec::flip_for_mark(mark.key);
    return mark;
  }
  /// The time that a promise stands for, to compare with when it was received.
  [[nodiscard]] static nanoseconds promise_time(const Item<T>& item) noexcept {
    return time_at(promise(item).key);
  }

  /// The time that an encoded key stands for.
  [[nodiscard]] static nanoseconds time_at(std::int64_t encoded) noexcept {
    const std::int64_t key = Codec::flip_for_mark(encoded);
    if constexpr (Duration<Key> || TimePoint<Key>) {
      using Rep = typename Key::rep;
      return time_of(std::chrono::duration<Rep, typename Key::period>(static_cast<Rep>(key)));
    } else {
      return time_of(static_cast<Key>(key));
    }
  }
  [[nodiscard]] static std::string describe(const Item<T>& item) {
    return Codec::describe(std::invoke(KeyOf, item.value));
  }
};

/// Orders the records and marks of a region's channels by the number that the dispatcher gave them.
template <class T>
struct OrdinalKeys {
  using Record = T;
  using Key = std::int64_t;
  using Codec = KeyCodec<Key>;

  static constexpr bool has_receive_time = false;

  [[nodiscard]] static constexpr bool is_merged(ItemKind kind) noexcept {
    return kind == ItemKind::record || kind == ItemKind::mark;
  }
  [[nodiscard]] static Key key(const Item<T>& item) noexcept {
    return static_cast<Key>(item.stamp.ordinal());
  }
  [[nodiscard]] static Mark promise(const Item<T>& item) noexcept { return {.key = key(item)}; }
  [[nodiscard]] static std::string describe(const Item<T>& item) {
    return Codec::describe(key(item));
  }
};

}  // namespace tapeline::detail
