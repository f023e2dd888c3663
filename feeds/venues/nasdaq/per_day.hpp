#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <utility>

namespace tapeline::feeds::nasdaq {

/// What a decoder knows for one trading day only, such as its orders and symbols.
///
/// A new day starts with nothing. The day before is kept until the new one has lasted for a while,
/// since one packet with a wrong capture time looks just like a new day.
template <class State>
class PerDay {
 public:
  /// Each State is made from `memory`.
  explicit PerDay(std::pmr::memory_resource* memory) : memory_(memory) {}

  /// The state for one more message. `day` is empty until the stream's date is known.
  [[nodiscard]] State& on(std::optional<std::int64_t> day) {
    if (day != current_.day) [[unlikely]] {
      turn_to(day);
    }
    if (++current_.messages == probation) [[unlikely]] {
      aside_ = {};
    }
    return *current_.state;
  }

  [[nodiscard]] const State& latest() const noexcept { return *current_.state; }

  /// Forgets and frees all of it, as when a session ends.
  void clear() {
    if (current_.messages > 0) {
      // The state is made again where it is, since a live feed must not allocate.
      *current_.state = State(memory_);
      current_ = {.state = std::move(current_.state)};
      aside_ = {};
    }
  }

 private:
  /// More messages than any packet holds.
  static constexpr std::uint64_t probation = 10'000;

  struct Day {
    std::optional<std::int64_t> day{};
    std::unique_ptr<State> state{};
    std::uint64_t messages = 0;
  };

  void turn_to(std::optional<std::int64_t> day) {
    if (!current_.day) {
      current_.day = day;
    } else if (aside_.state && aside_.day == day) {
      std::swap(current_, aside_);
    } else {
      if (current_.messages >= aside_.messages) {
        aside_ = std::move(current_);
      }
      current_ = {day, std::make_unique<State>(memory_)};
    }
  }

  std::pmr::memory_resource* memory_;
  Day current_{.state = std::make_unique<State>(memory_)};
  Day aside_;
};

}  // namespace tapeline::feeds::nasdaq
