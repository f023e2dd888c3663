#pragma once

#include <deque>
#include <vector>

#include <tapeline/feeds/detail/sinks/table_output.hpp>

#include "plan.hpp"

namespace tapeline::job {

/// A job's outputs and its file of rejects. Unless they are committed, files leave no trace.
class Outputs {
 public:
  explicit Outputs(const Plan& plan);

  [[nodiscard]] std::vector<feeds::TableOutput*> for_records();
  /// Null if there is none.
  [[nodiscard]] feeds::TableOutput* for_rejects() noexcept {
    return outputs_.size() > record_outputs_ ? &outputs_.back() : nullptr;
  }

  /// Whether the run could start again at any time, and whether it can now.
  [[nodiscard]] bool are_private() const noexcept;
  [[nodiscard]] bool can_rewind() const noexcept;
  void rewind();
  void commit();

 private:
  std::deque<feeds::TableOutput> outputs_;
  std::size_t record_outputs_;
};

}  // namespace tapeline::job
