#pragma once

#include <memory>
#include <utility>

#include <tapeline/core/operator.hpp>
#include <tapeline/engine/merge_job.hpp>

namespace tapeline::job {

/// Shows MergeJob::on_trades what a sink takes. The job and the names must outlive it.
class TradeTap final : public Sink<Trade> {
 public:
  TradeTap(const MergeJob& job, const NameTable& names, std::unique_ptr<Sink> sink) noexcept
      : job_(&job), names_(&names), sink_(std::move(sink)) {}

  void open(const Context& context) override { sink_->open(context); }
  std::size_t push(std::span<const Item<Trade>> batch) override {
    const std::size_t taken = sink_->push(batch);
    job_->on_trades(batch.first(taken), *names_);
    return taken;
  }
  bool progress(Mark mark) override { return sink_->progress(mark); }
  bool finish() override { return sink_->finish(); }
  Step poll(std::chrono::nanoseconds now) override { return sink_->poll(now); }

 private:
  const MergeJob* job_;
  const NameTable* names_;
  std::unique_ptr<Sink> sink_;
};

}  // namespace tapeline::job
