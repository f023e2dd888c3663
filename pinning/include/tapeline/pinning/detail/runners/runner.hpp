#pragma once

#include <chrono>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::detail {

/// What a runner needs to know about its place in the graph.
struct Role {
  /// A merge lies downstream, and its hold must not blame a feed for what is queued here.
  bool carries_backlog = false;
};

/// Until its first step a node cannot say what it has, so no merge may take it for quiet.
inline constexpr std::chrono::nanoseconds backlog_until_stepped = std::chrono::nanoseconds::min();

/// Owns one node and the ends of its rings, and drives it. Aligned so that the runners of
/// different threads share no cache line.
class alignas(2 * cache_line) Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  /// Called once, after every ring has been allocated.
  virtual void open(const Context& context, Role role) = 0;

  /// Moves what can be moved without waiting. `done` is reported once, and no step follows it.
  virtual Step step(std::chrono::nanoseconds now) = 0;

  /// Sources only: ends the output now, in place of any further step.
  virtual void stop() {}

  /// Sources only: whether the last step left the output full.
  [[nodiscard]] bool blocked() const noexcept { return blocked_; }

 protected:
  void set_blocked(bool blocked) noexcept { blocked_ = blocked; }

 private:
  bool blocked_ = false;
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
