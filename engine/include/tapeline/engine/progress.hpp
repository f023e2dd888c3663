#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tapeline/feeds/diagnostic.hpp>

namespace tapeline {

/// How far a job has come. The job does nothing to keep it up to date: it is worked out when asked.
///
/// Threads: any.
class Progress {
 public:
  struct Reading {
    std::string_view stage;  ///< A literal, such as "merging".
    std::uint64_t done = 0;
    std::optional<std::uint64_t> total{};  ///< Unknown for a pipe.
    bool in_rows = false;                  ///< Or else in bytes of input.
  };
  using Gauge = std::function<Reading()>;

  /// Makes `gauge` the source of readings for as long as it lives.
  class Stage {
   public:
    Stage(Progress& progress, Gauge gauge) : progress_(&progress) {
      progress_->set(std::move(gauge));
    }
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage() { progress_->set({}); }

   private:
    Progress* progress_;
  };

  /// For what cannot wait for the end of the run.
  std::function<void(const Diagnostic&)> say = [](const Diagnostic& /*news*/) {};
  /// What a live run or a replay has to tell a supervisor, such as systemd.
  enum class Health : std::uint8_t {
    ready,     ///< Once: its inputs and outputs are open, and its threads are in place.
    alive,     ///< Up to every 50 ms: each thread that must not block has stepped since the last.
    stopping,  ///< Once: it has begun to drain.
  };
  /// It is called on a thread that carries no records.
  std::function<void(Health)> on_health = [](Health /*health*/) {};
  /// Once a run `drains`, `stop` ends it with its outputs whole. A signal handler may use both.
  std::atomic<bool> drains{false};
  std::atomic<bool> stop{false};
  /// Add 1 to have each recording with {n} in its name go on in a new file, as SIGUSR1 does.
  std::atomic<std::uint32_t> rotations{0};

  /// Empty between stages.
  [[nodiscard]] std::optional<Reading> read() const {
    const std::scoped_lock lock(mutex_);
    return gauge_ ? std::optional(gauge_()) : std::nullopt;
  }

 private:
  void set(Gauge gauge) {
    const std::scoped_lock lock(mutex_);
    gauge_ = std::move(gauge);
  }

  mutable std::mutex mutex_;
  Gauge gauge_;
};

}  // namespace tapeline
