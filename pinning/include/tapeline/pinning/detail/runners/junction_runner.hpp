#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/node_output.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

/// Drives a merge or a rejoin, which reads its input rings itself.
template <class T>
class JunctionRunner final : public Runner {
 public:
  JunctionRunner(std::unique_ptr<Junction<T>> node, std::vector<Edge<T>*> input_edges,
                 Edge<T>* output_edge) noexcept
      : node_(std::move(node)), input_edges_(std::move(input_edges)), output_edge_(output_edge) {}

  void open(const Context& context, Role role) override {
    carries_backlog_ = role.carries_backlog;
    output_.emplace(*output_edge_, context);
    const std::vector<Ring<T>*> rings = rings_of(input_edges_);
    // A merge's inputs are left out: one of them may be backed up behind a feed that is quiet,
    // and then a later merge's hold has every right to expire.
    if (role.carries_backlog && role.rejoins) {
      for (Ring<T>* ring : rings) {
        backlog_watchers_.emplace_back(*ring);
      }
    }
    node_->open(context);
    node_->connect(rings);
  }

  Step step(std::chrono::nanoseconds now) override {
    auto backlog = no_backlog;
    for (const RingReader<T>& watcher : backlog_watchers_) {
      backlog = std::min(backlog, watcher.backlog());
    }
    Step step = node_->poll(now, output_->get());
    const bool full = output_->end_step(step);
    if (carries_backlog_ && !step.done) {
      OutputControl::carry_backlog(output_->get(),
                                   full ? std::chrono::nanoseconds::min() : backlog);
    }
    return step;
  }

 private:
  std::unique_ptr<Junction<T>> node_;
  std::vector<Edge<T>*> input_edges_;
  Edge<T>* output_edge_;
  std::optional<NodeOutput<T>> output_;
  /// Second readers of the input rings, which never pop.
  std::vector<RingReader<T>> backlog_watchers_;
  bool carries_backlog_ = false;
};

}  // namespace tapeline::detail
