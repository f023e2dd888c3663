#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <tapeline/core/operator.hpp>

namespace tapeline {

/// Passes the records of its inputs on as they arrive, and promises what all open inputs have.
template <class T>
class Union final : public Operator<T, T> {
 public:
  explicit Union(std::size_t inputs) : promises_(inputs, promised_) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<T>> batch,
                   Output<T>& output) override {
    return output.emit_while_room(batch);
  }

  bool progress(std::size_t input, Mark mark, Output<T>& output) override {
    promises_.at(input) = std::max(promises_.at(input), mark.key);
    return promise_the_least(output);
  }

  bool finish(std::size_t input, Output<T>& output) override {
    promises_.at(input) = ended;
    return promise_the_least(output);
  }

 private:
  static constexpr std::int64_t ended = std::numeric_limits<std::int64_t>::max();

  bool promise_the_least(Output<T>& output) {
    const std::int64_t least = std::ranges::min(promises_);
    if (least > promised_ && least != ended) {
      if (output.room() == 0) {
        return false;
      }
      promised_ = least;
      output.mark({.key = least});
    }
    return true;
  }

  std::int64_t promised_ = std::numeric_limits<std::int64_t>::min();
  std::vector<std::int64_t> promises_;
};

}  // namespace tapeline
