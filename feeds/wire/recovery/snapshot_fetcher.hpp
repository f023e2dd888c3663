#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/wire/recovery/cold_thread.hpp"

namespace tapeline::feeds {

/// Fetches one channel's snapshots on a cold thread, and frees them there. Requests that follow
/// each other closely are spaced further and further apart.
///
/// Threads: one live thread calls it, and never waits.
class SnapshotFetcher {
 public:
  enum class State : std::uint8_t {
    idle,
    fetching,
    ready,
    failed,   ///< It may be asked again.
    refused,  ///< For good.
  };
  /// Throws ServiceFault. It is called on the cold thread that it is given.
  using Fetch = std::function<Snapshot(const ColdThread& thread, const ServiceRequest& request)>;

  SnapshotFetcher(Fetch fetch, Teller teller);

  /// When it is idle or has failed.
  void ask(const ServiceRequest& request) noexcept;
  [[nodiscard]] State state() const noexcept { return state_.load(); }
  /// From when it is ready, until release().
  [[nodiscard]] const Snapshot& snapshot() const noexcept { return snapshot_; }
  void release() noexcept;

 private:
  void take_order();
  [[nodiscard]] State fetch(const ServiceRequest& request);

  Fetch fetch_;
  Teller teller_;
  Mailbox<std::optional<ServiceRequest>> orders_;  // An empty one only frees the snapshot.
  /// The snapshot is the live thread's while this is `ready`, and otherwise the cold thread's.
  std::atomic<State> state_{State::idle};
  Snapshot snapshot_;
  std::chrono::milliseconds pause_{0};
  ColdClock::time_point last_fetched_;
  ColdThread thread_;
};

}  // namespace tapeline::feeds
