#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/detail/output_control.hpp>
#include <tapeline/core/output.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/node_inputs.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

/// Gives every record and mark of one stream to several readers, at the pace of the slowest.
template <class T>
class CopyRunner final : public Runner {
 public:
  CopyRunner(Edge<T>* input_edge, std::vector<Edge<T>*> output_edges) noexcept
      : input_edge_(input_edge), output_edges_(std::move(output_edges)) {}

  void open(const Context& context, Role role) override {
    role_ = role;
    counters_.emplace(context);
    copies_ = &context.counter("copies");
    reconnect();
  }

  Step step(std::chrono::nanoseconds /*now*/) override {
    const auto declared = role_.carries_backlog ? input_.declared_backlog() : no_backlog;
    Step step{.work = input_.drain(*this), .done = input_.still_open() == 0};
    if (step.work > 0) {
      counters_->in.set(input_.records_taken());
      counters_->out.set(input_.records_taken());
      copies_->set(input_.records_taken() * (outputs_.size() - 1));
    }
    for (Output<T>& output : outputs_) {
      if (step.done) {
        OutputControl::close(output);
        continue;
      }
      if (role_.in_channel) {
        step.work += OutputControl::skip_to(output, input_.next_ordinal());
      }
      if (role_.carries_backlog) {
        OutputControl::carry_backlog(output, input_.backlog_after_drain(declared));
      }
    }
    return step;
  }

  void doubt_backlog() noexcept override {
    for (Output<T>& output : outputs_) {
      OutputControl::carry_backlog(output, backlog_until_stepped);
    }
  }

  void reconnect() override {
    input_.connect({&input_edge_->ring_to_read()});
    outputs_.clear();
    for (Ring<T>* ring : rings_to_write(output_edges_)) {
      outputs_.emplace_back(*ring);
    }
  }

 private:
  friend class NodeInputs<T>;

  [[nodiscard]] std::size_t room(std::size_t wanted) noexcept {
    for (Output<T>& output : outputs_) {
      wanted = std::min(wanted, output.room());
    }
    return wanted;
  }

  std::size_t take_records(std::size_t /*input*/, std::span<const Item<T>> batch) {
    batch = batch.first(room(batch.size()));
    for (const Item<T>& item : batch) {
      RecordTraits<T>::share(item.value, outputs_.size() - 1);
    }
    for (Output<T>& output : outputs_) {
      for (const Item<T>& item : batch) {
        output.emit(item);
      }
    }
    return batch.size();
  }
  bool take_control(std::size_t input, const Item<T>& record) {
    return take_records(input, {&record, 1}) == 1;
  }

  bool take_mark(std::size_t /*input*/, Mark mark, std::uint64_t ordinal) {
    if (room(1) == 0) {
      return false;
    }
    for (Output<T>& output : outputs_) {
      OutputControl::set_cause(output, ordinal);
      output.mark(mark);
    }
    return true;
  }
  static bool take_end(std::size_t /*input*/) noexcept { return true; }

  Edge<T>* input_edge_;
  std::vector<Edge<T>*> output_edges_;
  NodeInputs<T> input_;
  std::vector<Output<T>> outputs_;
  std::optional<LedgerCounters> counters_;
  Counter* copies_ = nullptr;
  Role role_;
};

}  // namespace tapeline::detail
