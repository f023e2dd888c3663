#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include <sys/epoll.h>

#include <tapeline/core/detail/index_set.hpp>
#include <tapeline/core/detail/merge/tournament.hpp>
#include <tapeline/core/doorbell.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

/// Rings the doorbells of one thread's sources, and keeps those that are parked. One system call
/// finds every socket that has input, and so also shows that all the others are drained.
class ReceiveLoop {
 public:
  /// Takes those of the sources that have doorbells. Throws std::system_error.
  explicit ReceiveLoop(std::span<Runner* const> sources);
  ReceiveLoop(const ReceiveLoop&) = delete;
  ReceiveLoop& operator=(const ReceiveLoop&) = delete;
  ~ReceiveLoop();

  /// Adds to `awake` the parked sources that have input, or whose deadline has come.
  void wake(std::chrono::nanoseconds now, std::vector<Runner*>& awake);
  void wake_all(std::vector<Runner*>& awake);

  /// For a source whose step said that it may be. False if it must be polled all the same.
  bool park(Runner& source, std::chrono::nanoseconds deadline);

  [[nodiscard]] bool has_parked() const noexcept { return parked_ > 0; }
  /// No parked source is due before this.
  [[nodiscard]] std::chrono::nanoseconds deadline() const noexcept {
    return std::chrono::nanoseconds(deadlines_.winner().key);
  }
  /// For a thread that sleeps.
  [[nodiscard]] std::span<const int> descriptors() const noexcept { return descriptors_; }

 private:
  struct Sleeper {
    Runner* source = nullptr;
    std::chrono::nanoseconds deadline{};
    bool is_watched = true;  // All its doorbells are.
    bool is_parked = false;
  };

  void watch(Doorbell& doorbell, std::uint32_t number);
  void wake_one(std::uint32_t number, std::vector<Runner*>& awake) noexcept;
  void wake_the_due(std::chrono::nanoseconds now, std::vector<Runner*>& awake) noexcept;

  std::vector<Sleeper> sleepers_;
  std::vector<Poller*> pollers_;
  std::vector<int> descriptors_;
  int epoll_ = -1;
  std::vector<epoll_event> events_;  // With room for every socket.
  IndexSet rung_;
  // By source: a time no later than its deadline, which most packets only put off.
  Tournament<std::int64_t> deadlines_;
  std::chrono::nanoseconds last_time_ = std::chrono::nanoseconds::min();
  std::size_t parked_ = 0;
};

}  // namespace tapeline::detail
