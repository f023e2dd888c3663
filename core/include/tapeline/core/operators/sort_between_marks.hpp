#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <tapeline/core/operator.hpp>

namespace tapeline {

/// Holds records until a mark or the end has passed them, and then emits them in order. After a
/// rejoin, it gives aggregates the order that they have at width 1.
///
/// `PlaceOf` gives a pair or a tuple that starts with the key that marks speak of.
template <class T, class PlaceOf>
class SortBetweenMarks final : public Operator<T, T> {
 public:
  explicit SortBetweenMarks(PlaceOf place_of = {}) : place_of_(std::move(place_of)) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& /*output*/) override {
    for (const Item<T>& item : batch) {
      held_.push_back({item.value, taken_++});
    }
    is_sorted_ = false;
    return batch.size();
  }

  bool progress(std::size_t input, Mark mark, Output<T>& output) override {
    const auto is_passed = [&](const T& record) {
      return std::get<0>(place_of_(record)) < mark.key;
    };
    return release(is_passed, output) && Operator<T, T>::progress(input, mark, output);
  }

  bool finish(std::size_t /*input*/, Output<T>& output) override {
    return release([](const T& /*record*/) { return true; }, output);
  }

 private:
  struct Held {
    T record;
    std::uint64_t number;
  };

  bool release(const auto& is_passed, Output<T>& output) {
    if (!std::exchange(is_sorted_, true)) {
      // libstdc++ 12's stable_sort would misalign a T that asks for more than 16 bytes.
      std::ranges::sort(held_, {}, [this](const Held& held) {
        return std::pair(place_of_(held.record), held.number);
      });
    }
    for (; released_ < held_.size() && is_passed(held_[released_].record); ++released_) {
      if (output.room() == 0) {
        return false;
      }
      output.emit(held_[released_].record);
    }
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(released_));
    released_ = 0;
    return true;
  }

  PlaceOf place_of_;
  std::vector<Held> held_;
  std::uint64_t taken_ = 0;
  std::size_t released_ = 0;
  bool is_sorted_ = true;
};

}  // namespace tapeline
