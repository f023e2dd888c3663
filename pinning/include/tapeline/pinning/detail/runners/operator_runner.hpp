#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/detail/output_control.hpp>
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
    role_ = role;
    inputs_.connect(rings_to_read(input_edges_), role.in_channel);
    output_.emplace(*output_edge_, context);
    node_->open(context);
  }

  Step step(std::chrono::nanoseconds now) override {
    Output<Out>& output = output_->get();
    const auto declared = role_.carries_backlog ? inputs_.declared_backlog() : no_backlog;
    const std::size_t taken = inputs_.drain(*this);
    if (taken > 0) {
      output_->counters().in.set(inputs_.records_taken());
    }

    const bool done = inputs_.still_open() == 0;
    Step step = done || inputs_.has_drained() ? Step{} : node_->poll(now, output);
    step.done = done;
    step.work += taken;
    if (!done && role_.in_channel) {
      step.work += OutputControl::skip_to(output, inputs_.next_ordinal());
    }
    if (role_.carries_backlog) {
      OutputControl::carry_backlog(output, inputs_.backlog_after_drain(declared));
    }
    output_->end_step(step);
    return step;
  }

  void doubt_backlog() noexcept override { output_->doubt_backlog(); }

  void reconnect() override {
    inputs_.connect(rings_to_read(input_edges_), role_.in_channel);
    output_->reconnect(*output_edge_);
  }
  [[nodiscard]] Node* node() noexcept override { return node_.get(); }
  void hand_over(std::span<Node* const> successors, AnySplit& split, std::size_t lane) override {
    NewOwners owners(successors, split, lane);
    node_->hand_over(owners);
  }

 private:
  friend class NodeInputs<In>;

  class NewOwners final : public Successors<In> {
   public:
    NewOwners(std::span<Node* const> nodes, AnySplit& split, std::size_t lane) noexcept
        : nodes_(nodes), split_(&split), lane_(lane) {}

    [[nodiscard]] std::span<Node* const> all() const noexcept override { return nodes_; }
    [[nodiscard]] Node& owner_of(const In& record) override {
      return *nodes_[split_->channel_of(lane_, &record)];
    }

   private:
    std::span<Node* const> nodes_;
    AnySplit* split_;
    std::size_t lane_;
  };

  std::size_t take_records(std::size_t input, std::span<const Item<In>> batch) {
    return node_->push(input, batch, output_->get());
  }
  bool take_control(std::size_t input, const Item<In>& record) {
    return caused_by(record.stamp.ordinal(),
                     [&] { return node_->control(input, record, output_->get()); });
  }

  bool take_mark(std::size_t input, Mark mark, std::uint64_t ordinal) {
    return caused_by(ordinal, [&] { return node_->progress(input, mark, output_->get()); });
  }
  bool take_end(std::size_t input) {
    return caused_by(role_.in_channel ? Stamp::end_ordinal : 0,
                     [&] { return node_->finish(input, output_->get()); });
  }
  bool caused_by(std::uint64_t ordinal, const auto& offer) {
    OutputControl::set_cause(output_->get(), ordinal);
    const bool taken = offer();
    OutputControl::set_cause(output_->get(), 0);
    return taken;
  }

  std::unique_ptr<Operator<In, Out>> node_;
  std::vector<Edge<In>*> input_edges_;
  Edge<Out>* output_edge_;
  NodeInputs<In> inputs_;
  std::optional<NodeOutput<Out>> output_;
  Role role_;
};

}  // namespace tapeline::detail
