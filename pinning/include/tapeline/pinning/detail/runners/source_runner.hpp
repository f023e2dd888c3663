#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include <tapeline/core/detail/output_control.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/runners/node_output.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>

namespace tapeline::detail {

template <class T>
class SourceRunner final : public Runner, private Downstream {
 public:
  SourceRunner(std::unique_ptr<Source<T>> node, Edge<T>* edge) noexcept
      : node_(std::move(node)), edge_(edge) {}

  void open(const Context& context, Role /*role*/) override {
    output_.emplace(*edge_, context);
    OutputControl::set_downstream(output_->get(), this);
    node_->open(context);
  }

  Step step(std::chrono::nanoseconds now) override {
    Step step = node_->poll(now, output_->get());
    OutputControl::carry_backlog(output_->get(), no_backlog);
    set_blocked(output_->end_step(step));
    if (step.work > 0) {
      const Ledger& ledger = OutputControl::ledger(output_->get());
      output_->counters().in.set(ledger.out + ledger.filtered + ledger.rejected + ledger.dropped);
    }
    announce();
    return step;
  }

  void set_reader(const Reader& reader) override { reader_ = reader; }
  [[nodiscard]] std::span<Doorbell* const> doorbells() noexcept override {
    return node_->doorbells();
  }

  bool park() noexcept override {
    if (reader_.lets_it_park) {
      output_->get().clear_backlog();
    }
    return reader_.lets_it_park;
  }

  void doubt_backlog() noexcept override { output_->doubt_backlog(); }
  bool stop() override {
    const bool ends_now = !node_->wind_down();
    if (ends_now) {
      OutputControl::close(output_->get());
      announce();
    }
    return ends_now;
  }

  void unpark() noexcept override {
    output_->get().declare_backlog(backlog_until_stepped);
    announce();
  }

 private:
  void step_downstream() noexcept override {
    if (thread != nullptr) {
      announce();
      thread->step_downstream();
    }
  }

  void announce() const noexcept {
    if (reader_.changes != nullptr) {
      reader_.changes->changed.add(reader_.port);
    }
  }

  std::unique_ptr<Source<T>> node_;
  Edge<T>* edge_;
  Reader reader_;
  std::optional<NodeOutput<T>> output_;
};

}  // namespace tapeline::detail
