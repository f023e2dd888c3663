#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tapeline/job/merge_job.hpp>

#include "input_spec.hpp"
#include "output_spec.hpp"

namespace tapeline::job {

enum class Order : std::uint8_t {
  exact,      ///< The stable sort of the inputs laid end to end.
  streaming,  ///< Windows, holds and the late policy decide.
  stacked,
};

/// A job whose arguments have been read and found to agree.
struct Plan {
  MergeJob job;
  Order order = Order::exact;
  std::optional<std::chrono::nanoseconds> hold{};  ///< The job's, if there is a pipe to wait for.
  std::vector<InputSpec> inputs{};
  std::vector<OutputSpec> outputs{};
  std::optional<OutputSpec> rejects{};
  std::vector<std::string> notes{};  ///< About flags that have no effect.

  [[nodiscard]] std::vector<std::string> input_names() const;
  /// An exact order is also right within each group.
  [[nodiscard]] bool grouped() const noexcept {
    return order == Order::streaming && !job.group_by.empty();
  }
};

/// Throws UsageError, CpuError or feeds::FeedError. It opens nothing.
[[nodiscard]] Plan plan_of(const MergeJob& job);

}  // namespace tapeline::job
