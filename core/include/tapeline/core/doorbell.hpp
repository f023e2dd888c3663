#pragma once

// How a thread serves hundreds of sources at a cost that follows their input: each has doorbells,
// and is polled only after one has rung.

#include <chrono>
#include <cstdint>
#include <span>
#include <utility>

#include <tapeline/core/detail/index_set.hpp>

namespace tapeline {

/// Looks for the input of many sources at once, and rings their doorbells. The sources must all be
/// on one thread, which polls it at the start of each step.
class Poller {
 public:
  Poller() = default;
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  virtual ~Poller() = default;

  /// Rings for all that came before `now`.
  virtual void poll(std::chrono::nanoseconds now) = 0;
  /// They turn readable when there is input.
  [[nodiscard]] virtual std::span<const int> descriptors() const noexcept = 0;
};

/// Says whether one socket or queue of a source may have input.
///
/// Threads: that of its source.
class Doorbell {
 public:
  /// The source's thread rings it in each step that finds the descriptor readable.
  explicit Doorbell(int descriptor) noexcept : descriptor_(descriptor) {}
  explicit Doorbell(Poller& poller) noexcept : poller_(&poller) {}

  void ring() noexcept {
    has_rung_ = true;
    if (rung_ != nullptr) {
      rung_->add(source_);
    }
  }

  /// False if nothing has come since the last call, up to this step's time.
  [[nodiscard]] bool answer() noexcept { return std::exchange(has_rung_, false) || !is_watched(); }

  /// If it is not, the source must look for its input itself.
  [[nodiscard]] bool is_watched() const noexcept { return rung_ != nullptr; }

  /// The rest is for the thread that watches it. A ring adds `source` to `rung`.
  void watch(detail::IndexSet* rung, std::uint32_t source) noexcept {
    rung_ = rung;
    source_ = source;
  }
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }
  [[nodiscard]] Poller* poller() const noexcept { return poller_; }

 private:
  detail::IndexSet* rung_ = nullptr;
  Poller* poller_ = nullptr;
  int descriptor_ = -1;
  std::uint32_t source_ = 0;
  bool has_rung_ = false;
};

}  // namespace tapeline
