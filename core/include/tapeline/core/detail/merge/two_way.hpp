#pragma once

#include <cstddef>
#include <cstdint>

#include <tapeline/core/detail/merge/branchless.hpp>
#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::detail {

/// Merges two rows of records in one pass, with no branch on their order; `first` wins ties. With
/// two inputs this beats packing the keys.
///
/// It calls `emit(record, from_second)` up to `steps` times and moves that row's pointer on, so
/// each row needs `steps` more elements after its head. It stops after a record whose successor
/// fails `can_follow(successor, key)`, and returns whether it took all its steps without one.
template <class Element, class KeyOf, class CanFollow, class Emit>
[[gnu::always_inline]] inline bool merge_two_rows(const Element*& first, const Element*& second,
                                                  std::size_t steps, KeyOf key_of,
                                                  CanFollow can_follow, Emit emit) {
  for (; steps != 0; --steps) {
    const std::int64_t first_key = key_of(*first);
    const std::int64_t second_key = key_of(*second);
    const Element* const winner = pick_if_less(second_key, first_key, second, first);
    prefetch_ahead(winner, 16);
    emit(*winner, second_key < first_key);
    first = pick_if_less(second_key, first_key, first, first + 1);
    second = pick_if_less(second_key, first_key, second + 1, second);
    if (!can_follow(winner[1], key_of(*winner))) [[unlikely]] {
      return false;
    }
  }
  return true;
}

}  // namespace tapeline::detail
