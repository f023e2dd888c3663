#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <tapeline/core/detail/junction.hpp>
#include <tapeline/core/detail/output_control.hpp>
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
    node_->open(context);
    reconnect();
  }

  Step step(std::chrono::nanoseconds now) override {
    for (Watcher& watcher : watchers_) {
      watcher.backlog = watcher.reader.backlog();
    }
    Step step = node_->poll(now, output_->get());
    const bool full = output_->end_step(step);
    if (carries_backlog_ && !step.done) {
      OutputControl::carry_backlog(output_->get(),
                                   full ? std::chrono::nanoseconds::min() : backlog_in_the_way());
    }
    if (step.work == 0 && node_->has_drained()) [[unlikely]] {
      set_drained(true);
    }
    return step;
  }

  void doubt_backlog() noexcept override { output_->doubt_backlog(); }

  [[nodiscard]] ChangedPorts* changed_ports() noexcept override { return node_->changed_ports(); }

  void reconnect() override {
    const std::vector<Ring<T>*> rings = rings_to_read(input_edges_);
    watchers_.clear();
    if (carries_backlog_) {
      for (Ring<T>* ring : rings) {
        watchers_.push_back({RingReader<T>(*ring)});
      }
    }
    node_->connect(rings);
    set_drained(false);
  }

 private:
  /// A second reader of an input ring, which never pops, and what it saw before the poll.
  struct Watcher {
    RingReader<T> reader;
    std::chrono::nanoseconds backlog = no_backlog;
  };

  // An input that is backed up behind a quiet feed does not count: a later merge's hold then has
  // every right to expire.
  [[nodiscard]] std::chrono::nanoseconds backlog_in_the_way() const {
    const std::optional<std::size_t> port = node_->waiting_on();
    return port ? watchers_[*port].backlog
                : std::ranges::min(watchers_, {}, &Watcher::backlog).backlog;
  }

  std::unique_ptr<Junction<T>> node_;
  std::vector<Edge<T>*> input_edges_;
  Edge<T>* output_edge_;
  std::optional<NodeOutput<T>> output_;
  std::vector<Watcher> watchers_;
  bool carries_backlog_ = false;
};

}  // namespace tapeline::detail
