#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <tapeline/core/detail/text_of.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/names.hpp>

namespace tapeline {

enum class DispatchStyle : std::uint8_t { broadcast, round_robin, numeric, hash, name };

/// Where each record of a batch is to go. It must stay valid until the next batch is asked about.
struct Routes {
  std::span<const std::int64_t> numbers{};    ///< For `numeric` and `hash`.
  std::span<const std::string_view> names{};  ///< For `name`.
  /// Empty if every record has a route. Otherwise each that is not empty rejects its record, and is
  /// text that outlives the run.
  std::span<const std::string_view> refusals{};
};

/// How one input of a parallel region picks among the channels. The choice depends on the records
/// alone: a full channel is waited for, never passed over.
template <class T>
struct Dispatch {
  using Batch = std::span<const Item<T>>;
  /// The most records that `routes` is asked about at once.
  static constexpr std::size_t max_batch = 256;

  /// Every channel gets a copy.
  [[nodiscard]] static Dispatch broadcast() { return {}; }
  /// Channel 0, 1, ... in turn, one record each.
  [[nodiscard]] static Dispatch round_robin() { return {DispatchStyle::round_robin}; }

  /// An integer modulo the width, never negative. Each of these takes a member or a callable.
  template <class NumberOf>
  [[nodiscard]] static Dispatch numeric(NumberOf number_of) {
    return {DispatchStyle::numeric, each<std::int64_t>(std::move(number_of))};
  }
  /// `numeric` on hash_of() a text, or an integer's decimal digits.
  template <class KeyOf>
  [[nodiscard]] static Dispatch hash(KeyOf key_of) {
    return {DispatchStyle::hash,
            each<std::int64_t>([key_of = std::move(key_of)](const T& record) mutable {
              return hash_of_key(std::invoke(key_of, record));
            })};
  }
  /// The channel of an extension point that has this name, which must be a view of the record or
  /// of text that lasts. A record that names no channel is rejected.
  template <class NameOf>
  [[nodiscard]] static Dispatch name(NameOf name_of) {
    return {DispatchStyle::name, each<std::string_view>(std::move(name_of))};
  }

  DispatchStyle style = DispatchStyle::broadcast;
  /// For the last three styles. Set it yourself to work on a whole batch at once.
  std::function<Routes(Batch)> routes{};

 private:
  template <class Key>
  static std::int64_t hash_of_key(const Key& key) noexcept {
    if constexpr (std::integral<Key>) {
      std::array<char, 24> digits{};
      return hash_of({digits.data(), std::to_chars(digits.begin(), digits.end(), key).ptr});
    } else {
      return hash_of(detail::text_of(key));
    }
  }

  template <class Value, class ValueOf>
  static auto each(ValueOf value_of) {
    return [value_of = std::move(value_of),
            values = std::vector<Value>(max_batch)](Batch batch) mutable {
      for (std::size_t index = 0; index < batch.size(); ++index) {
        if constexpr (std::is_same_v<Value, std::int64_t>) {
          values[index] = static_cast<Value>(std::invoke(value_of, batch[index].value));
        } else {
          values[index] = detail::text_of(std::invoke(value_of, batch[index].value));
        }
      }
      if constexpr (std::is_same_v<Value, std::int64_t>) {
        return Routes{.numbers = values};
      } else {
        return Routes{.names = values};
      }
    };
  }
};

}  // namespace tapeline
