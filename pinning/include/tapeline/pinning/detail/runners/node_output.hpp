#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <tapeline/core/detail/output_control.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/output.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

/// A node's Output, and what every runner does with it at the end of a step.
template <class T>
class NodeOutput {
 public:
  NodeOutput(Edge<T>& edge, const Context& context)
      : output_(*edge.ring), counters_(context), controls_(&context.counter("controls")) {
    reconnect(edge);
  }

  void reconnect(Edge<T>& edge) {
    OutputControl::connect(output_, *edge.ring, edge.open_error_port());
  }
  void doubt_backlog() noexcept { OutputControl::carry_backlog(output_, backlog_until_stepped); }

  [[nodiscard]] Output<T>& get() noexcept { return output_; }
  [[nodiscard]] const LedgerCounters& counters() const noexcept { return counters_; }

  /// Publishes the ledger and completes the node's own account of the step. Returns whether the
  /// output is full.
  bool end_step(Step& step) noexcept {
    // Whatever was written is work, reported or not: a thread must not sleep on it.
    if (const std::uint64_t activity = OutputControl::activity(output_); activity != activity_) {
      step.work = std::max<std::size_t>(step.work, activity - activity_);
      activity_ = activity;
      publish(OutputControl::ledger(output_));
      controls_->set(OutputControl::controls(output_));
    }
    if (step.done) {
      OutputControl::close(output_);
      return false;
    }
    if (output_.room() > 0) {
      return false;
    }
    // Input that the node has no room for would wake its thread at once, over and over.
    step.descriptor = -1;
    return true;
  }

 private:
  void publish(const Ledger& ledger) const noexcept {
    counters_.out.set(ledger.out);
    counters_.filtered.set(ledger.filtered);
    counters_.rejected.set(ledger.rejected);
    counters_.dropped.set(ledger.dropped);
  }

  Output<T> output_;
  LedgerCounters counters_;
  Counter* controls_;
  std::uint64_t activity_ = 0;
};

}  // namespace tapeline::detail
