#pragma once

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <tapeline/core/item.hpp>

namespace tapeline::detail {

/// The control records of a grouped merge, which belong to no group. Groups overtake each other, so
/// one leaves after its port's earlier records if it can, and always before any later one.
template <class T>
class WaitingControls {
 public:
  struct Control {
    Item<T> item;
    std::uint32_t port = 0;
    std::uint64_t number = 0;         ///< Among its port's records, from 1.
    std::uint64_t records_ahead = 0;  ///< That it still waits for.
  };

  WaitingControls(std::size_t ports, std::pmr::memory_resource* memory)
      : waiting_(memory), held_(ports, memory) {
    waiting_.reserve(most);
  }

  /// due() must be null.
  void add(const Item<T>& item, std::uint32_t port, std::uint64_t number) {
    waiting_.push_back({item, port, number, held_[port]});
    if (waiting_.size() == most) {
      waiting_.front().records_ahead = 0;
    }
  }

  /// One that must leave before anything else happens, or null.
  [[nodiscard]] const Control* due() const noexcept {
    const auto found = std::ranges::find(waiting_, 0U, &Control::records_ahead);
    return found == waiting_.end() ? nullptr : &*found;
  }
  void remove(const Control& control) noexcept {
    waiting_.erase(waiting_.begin() + (&control - waiting_.data()));
  }

  void note_held(std::uint32_t port) noexcept { ++held_[port]; }

  /// Makes due those that came before a record that is about to leave. Returns whether any did.
  [[nodiscard]] bool hurry_before(std::uint32_t port, std::uint64_t number) noexcept {
    bool any = false;
    for (Control& control : waiting_) {
      if (control.port == port && control.number < number) {
        control.records_ahead = 0;
        any = true;
      }
    }
    return any;
  }

  /// After that record has left.
  void note_released(std::uint32_t port) noexcept {
    --held_[port];
    for (Control& control : waiting_) {
      control.records_ahead -= control.port == port ? 1U : 0U;
    }
  }

 private:
  // With more, the oldest leaves early.
  static constexpr std::size_t most = 256;

  std::pmr::vector<Control> waiting_;
  std::pmr::vector<std::uint64_t> held_;  // By port: its records in groups.
};

}  // namespace tapeline::detail
