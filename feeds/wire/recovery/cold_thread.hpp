#pragma once

// Recovery waits, allocates and formats on threads of its own, so that a live thread never does.

#include <array>
#include <chrono>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <type_traits>

#include <poll.h>

#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/io/files/descriptor.hpp"

namespace tapeline::feeds {

using ColdClock = std::chrono::steady_clock;

/// `wait` from now, even if that is for ever.
[[nodiscard]] ColdClock::time_point from_now(std::chrono::nanoseconds wait) noexcept;

/// Its two ends never block. Throws FeedError.
[[nodiscard]] std::array<Descriptor, 2> open_pipe();

/// Carries small values to a cold thread.
///
/// Threads: any may post, and one takes.
template <class Value>
  requires std::is_trivially_copyable_v<Value>
class Mailbox {
 public:
  /// It is dropped if hundreds are waiting already.
  void post(const Value& value) const noexcept {
    [[maybe_unused]] const ssize_t size = ::write(ends_[1].get(), &value, sizeof(value));
  }
  [[nodiscard]] std::optional<Value> take() const noexcept {
    Value value{};
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the pipe never blocks
    const bool has_one = ::read(ends_[0].get(), &value, sizeof(value)) == sizeof(value);
    return has_one ? std::optional(value) : std::nullopt;
  }
  void discard_all() const noexcept {
    while (take()) {
    }
  }
  [[nodiscard]] pollfd arrival() const noexcept { return {ends_[0].get(), POLLIN, 0}; }

 private:
  std::array<Descriptor, 2> ends_ = open_pipe();
};

/// A thread that is ended in its next wait. It must be its owner's last member.
class ColdThread {
 public:
  ColdThread() = default;
  ColdThread(const ColdThread&) = delete;
  ColdThread& operator=(const ColdThread&) = delete;
  ~ColdThread();

  /// The thread calls `turn` again and again.
  void start(std::function<void()> turn);
  /// For the thread itself: waits for one of at most two events. False if the time came first.
  // NOLINTNEXTLINE(modernize-use-nodiscard): most callers look at the event itself
  bool wait(std::initializer_list<pollfd> events,
            ColdClock::time_point until = ColdClock::time_point::max()) const;

 private:
  Mailbox<char> stop_;
  std::thread thread_;
};

/// Tells the user about one server, and does not repeat itself within a minute.
///
/// Threads: one.
class Teller {
 public:
  using Say = std::function<void(const Diagnostic&)>;

  /// `server` is as the user gave it, such as "recover=10.0.0.9:26478".
  Teller(Say say, std::string feed, std::string server)
      : say_(std::move(say)), feed_(std::move(feed)), server_(std::move(server)) {}

  void tell(const std::string& sentences);

 private:
  Say say_;
  std::string feed_;
  std::string server_;
  std::map<std::string, ColdClock::time_point> quiet_until_;
};

}  // namespace tapeline::feeds
