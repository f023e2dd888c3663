#pragma once

#include <algorithm>

#include <tapeline/core/operator.hpp>
#include <tapeline/job/merge_job.hpp>

namespace tapeline::job {

/// Shows each trade to MergeJob::on_trades, and passes it on. Both must outlive it.
class TradeTap final : public Operator<Trade, Trade> {
 public:
  TradeTap(const MergeJob& job, const NameTable& names) noexcept : job_(&job), names_(&names) {}

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    batch = batch.first(std::min(batch.size(), output.room()));
    job_->on_trades(batch, *names_);
    return output.emit_while_room(batch);
  }

 private:
  const MergeJob* job_;
  const NameTable* names_;
};

}  // namespace tapeline::job
