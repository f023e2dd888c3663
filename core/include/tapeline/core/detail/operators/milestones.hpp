#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <tapeline/core/operator.hpp>

namespace tapeline::detail {

/// Marks the progress of a stream that is exactly in order. Marks get past filters, so a merge
/// behind one need not wait for a record that is kept.
template <class T>
class Milestones final : public Operator<T, T> {
 public:
  explicit Milestones(std::int64_t T::* key) noexcept : key_(key) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& output) override {
    if (until_mark_ == 0 && output.room() > 0) {
      output.mark({.key = batch.front().value.*key_});
      until_mark_ = spacing;
    }
    const std::size_t taken =
        output.emit_while_room(batch.first(std::min(batch.size(), until_mark_)));
    until_mark_ -= taken;
    return taken;
  }

 private:
  static constexpr std::size_t spacing = 128;

  std::int64_t T::* key_;
  std::size_t until_mark_ = spacing;
};

}  // namespace tapeline::detail
