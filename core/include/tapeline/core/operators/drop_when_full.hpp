#pragma once

#include <cstddef>
#include <span>

#include <tapeline/core/operator.hpp>

namespace tapeline {

/// Keeps a slow consumer from holding its producer up: what its edge has no room for is dropped,
/// and counted.
template <class T>
class DropWhenFull final : public Operator<T, T> {
 public:
  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& output) override {
    const std::span<const Item<T>> rest = batch.subspan(output.emit_while_room(batch));
    for (const Item<T>& item : rest) {
      RecordTraits<T>::discard(item.value);
    }
    output.count_dropped(rest.size());
    return batch.size();
  }

  /// Marks would take the room of records.
  bool progress(std::size_t /*input*/, Mark /*mark*/, Output<T>& /*output*/) override {
    return true;
  }
};

}  // namespace tapeline
