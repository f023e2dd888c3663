#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <span>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/detail/merge/changed_ports.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/output.hpp>

namespace tapeline::detail {

/// What a runner needs to know about its place in the graph.
struct Role {
  /// A merge lies downstream, and its hold must not blame a feed for what is queued here.
  bool carries_backlog = false;
  bool in_channel = false;
};

/// Until it is stepped a node cannot say what it has, so no merge may take it for quiet.
inline constexpr std::chrono::nanoseconds backlog_until_stepped = std::chrono::nanoseconds::min();

class AnySplit;

/// Owns one node and the ends of its rings, and drives it. Aligned so that the runners of
/// different threads share no cache line.
class alignas(2 * cache_line) Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  /// Called once, after its rings have been allocated.
  virtual void open(const Context& context, Role role) = 0;

  /// Moves what can be moved without waiting. `done` is reported once, and no step follows it.
  virtual Step step(std::chrono::nanoseconds now) = 0;

  /// Declares backlog_until_stepped. Called if it carries a backlog, whenever threads are to start.
  virtual void doubt_backlog() noexcept {}

  /// Sources only. True if it has ended its output, in place of any further step.
  virtual bool stop() { return true; }
  /// Sources only: whether the last step left the output full.
  [[nodiscard]] bool blocked() const noexcept { return blocked_; }

  /// Sources only. How the node that reads it learns of its work.
  struct Reader {
    /// No merge on another thread relies on its backlog, which it does not declare while parked.
    bool lets_it_park = false;
    ChangedPorts* changes = nullptr;  ///< Of a merge on its own thread.
    std::uint32_t port = 0;
  };
  virtual void set_reader(const Reader& /*reader*/) {}
  [[nodiscard]] virtual std::span<Doorbell* const> doorbells() noexcept { return {}; }
  /// It will not be stepped until it has input. False if it must be.
  virtual bool park() noexcept { return false; }
  /// It has input, or may have, and is yet to be stepped.
  virtual void unpark() noexcept {}
  Downstream* thread = nullptr;  ///< The element that is stepping it, if it has doorbells.
  std::uint32_t sleeper = 0;     ///< Its number in its thread's ReceiveLoop.

  /// Merges only.
  [[nodiscard]] virtual ChangedPorts* changed_ports() noexcept { return nullptr; }

  [[nodiscard]] bool finished() const noexcept { return finished_; }
  void set_finished() noexcept { finished_ = true; }

  // The rest is for resizing a region.

  /// Sinks and rejoins, from any thread: all that the paused region sent has reached it.
  [[nodiscard]] bool drained() const noexcept { return drained_.load(std::memory_order_relaxed); }
  /// Takes up the region's rings, which have been made anew.
  virtual void reconnect() {}
  /// Sinks only: its channel is out of use. It keeps its timers, and ends when `split` does.
  virtual void retire(const AnySplit& /*split*/) {}
  /// Operators only. Their keys come through `lane` of `split`.
  [[nodiscard]] virtual Node* node() noexcept { return nullptr; }
  virtual void hand_over(std::span<Node* const> /*successors*/, AnySplit& /*split*/,
                         std::size_t /*lane*/) {}

 protected:
  void set_blocked(bool blocked) noexcept { blocked_ = blocked; }
  // Relaxed is enough: whoever sees it joins this thread before touching anything.
  void set_drained(bool drained) noexcept { drained_.store(drained, std::memory_order_relaxed); }

 private:
  bool blocked_ = false;
  bool finished_ = false;
  std::atomic<bool> drained_{false};
};

/// The split that opens a region, whatever its record type.
class AnySplit : public Runner {
 public:
  /// Any thread. From its next step until reconnect(), it sends nothing more.
  void pause() noexcept { paused_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool paused() const noexcept { return paused_.load(std::memory_order_relaxed); }
  /// Any thread. It has passed the end on, and so can no longer be paused.
  [[nodiscard]] bool ended() const noexcept { return ended_.load(std::memory_order_relaxed); }

  /// `record` is of its own type.
  [[nodiscard]] virtual std::size_t channel_of(std::size_t lane, const void* record) = 0;

 protected:
  void resume() noexcept { paused_.store(false, std::memory_order_relaxed); }
  void set_ended() noexcept { ended_.store(true, std::memory_order_relaxed); }

 private:
  std::atomic<bool> paused_{false};
  std::atomic<bool> ended_{false};
};

/// The five counters that every node has.
struct LedgerCounters {
  explicit LedgerCounters(const Context& context)
      : in(context.counter("in")),
        out(context.counter("out")),
        filtered(context.counter("filtered")),
        rejected(context.counter("rejected")),
        dropped(context.counter("dropped")) {}

  Counter& in;
  Counter& out;
  Counter& filtered;
  Counter& rejected;
  Counter& dropped;
};

}  // namespace tapeline::detail
