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
#include <tapeline/pinning/detail/runners/node_output.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

/// Drives an Operator, and carries past it the two things that it need not know of: how far its
/// channel of a parallel region has got, and the backlog upstream.
template <class In, class Out>
class OperatorRunner final : public Runner {
 public:
  OperatorRunner(std::unique_ptr<Operator<In, Out>> node, std::vector<Edge<In>*> input_edges,
                 Edge<Out>* output_edge) noexcept
      : node_(std::move(node)), input_edges_(std::move(input_edges)), output_edge_(output_edge) {}

  void open(const Context& context, Role role) override {
    carries_backlog_ = role.carries_backlog;
    inputs_.emplace(input_edges_);
    output_.emplace(*output_edge_, context, role);
    node_->open(context);
  }

  Step step(std::chrono::nanoseconds now) override {
    Output<Out>& output = output_->get();
    const auto declared = carries_backlog_ ? inputs_->declared_backlog() : no_backlog;
    const std::size_t taken = inputs_->drain(*this);
    if (taken > 0) {
      output_->counters().in.set(inputs_->records_taken());
    }

    const bool done = inputs_->still_open() == 0;
    Step step = done ? Step{} : node_->poll(now, output);
    step.done = done;
    step.work += taken;
    if (!done && OutputControl::skip_to(output, inputs_->next_ordinal())) {
      ++step.work;
    }
    if (carries_backlog_) {
      OutputControl::carry_backlog(output, inputs_->backlog_after_drain(declared));
    }
    output_->end_step(step);
    return step;
  }

 private:
  friend class NodeInputs<In>;

  std::size_t take_records(std::size_t input, std::span<const Item<In>> batch) {
    return node_->push(input, batch, output_->get());
  }
  bool take_mark(std::size_t input, Mark mark, std::uint64_t ordinal) {
    OutputControl::number_marks(output_->get(), ordinal);
    const bool taken = node_->progress(input, mark, output_->get());
    OutputControl::number_marks(output_->get(), 0);
    return taken;
  }
  bool take_end(std::size_t input) { return node_->finish(input, output_->get()); }

  std::unique_ptr<Operator<In, Out>> node_;
  std::vector<Edge<In>*> input_edges_;
  Edge<Out>* output_edge_;
  std::optional<NodeInputs<In>> inputs_;
  std::optional<NodeOutput<Out>> output_;
  bool carries_backlog_ = false;
};

}  // namespace tapeline::detail
