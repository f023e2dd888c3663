#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/node_inputs.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

template <class T>
class SinkRunner final : public Runner {
 public:
  SinkRunner(std::unique_ptr<Sink<T>> node, std::vector<Edge<T>*> edges) noexcept
      : node_(std::move(node)), edges_(std::move(edges)) {}

  void open(const Context& context, Role role) override {
    in_channel_ = role.in_channel;
    reconnect();
    counters_.emplace(context);
    node_->open(context);
  }

  Step step(std::chrono::nanoseconds now) override {
    const std::size_t taken = inputs_.drain(*this);
    const bool done = retired_from_ != nullptr ? retired_from_->ended() && node_->finish()
                                               : inputs_.still_open() == 0;
    Step step = done ? Step{} : node_->poll(now);
    step.done = done;
    step.work += taken;
    if (step.work > 0 || done) {
      publish();
      set_drained(inputs_.has_drained());
    }
    return step;
  }

  void reconnect() override {
    inputs_.connect(rings_to_read(edges_), in_channel_);
    retired_from_ = nullptr;
    set_drained(false);
  }
  void retire(const AnySplit& split) override {
    inputs_.connect({});
    retired_from_ = &split;
  }

 private:
  friend class NodeInputs<T>;

  std::size_t take_records(std::size_t /*input*/, std::span<const Item<T>> batch) {
    return node_->push(batch);
  }
  bool take_control(std::size_t /*input*/, const Item<T>& record) {
    return node_->control(record.value);
  }

  bool take_mark(std::size_t /*input*/, Mark mark, std::uint64_t /*ordinal*/) {
    // One input's promise does not bind the others.
    return inputs_.count() > 1 || node_->progress(mark);
  }
  bool take_end(std::size_t /*input*/) { return inputs_.still_open() > 1 || node_->finish(); }

  // A sink has no Output, so it counts what it does not deliver in these counters itself.
  void publish() noexcept {
    const std::uint64_t taken = inputs_.records_taken();
    counters_->in.set(taken);
    counters_->out.set(taken - counters_->filtered.value() - counters_->rejected.value() -
                       counters_->dropped.value());
  }

  std::unique_ptr<Sink<T>> node_;
  std::vector<Edge<T>*> edges_;
  NodeInputs<T> inputs_;
  std::optional<LedgerCounters> counters_;
  bool in_channel_ = false;
  const AnySplit* retired_from_ = nullptr;
};

}  // namespace tapeline::detail
