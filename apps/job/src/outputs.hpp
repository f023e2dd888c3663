#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include <tapeline/feeds/detail/capture/packet_rows.hpp>
#include <tapeline/feeds/detail/sinks/table_sink.hpp>

#include "plan.hpp"

namespace tapeline::job {

/// A job's outputs and its file of rejects. Unless they are committed, files leave no trace.
class Outputs {
 public:
  /// The plan must outlive it.
  explicit Outputs(const Plan& plan);

  [[nodiscard]] feeds::SinkSetup for_records();
  [[nodiscard]] std::vector<feeds::CaptureOutput> for_packets();
  /// Null if there is none.
  [[nodiscard]] feeds::TableOutput* for_rejects() noexcept {
    return plan_->rejects ? &tables_.back() : nullptr;
  }

  /// Whether they compress, or spell every value again.
  [[nodiscard]] bool are_costly() const noexcept;
  /// Whether the run could start again at any time, and whether it can now.
  [[nodiscard]] bool are_private() const noexcept;
  [[nodiscard]] bool can_rewind() const noexcept;
  void rewind();
  void commit();

 private:
  struct Binary {
    const OutputSpec* spec;
    std::unique_ptr<feeds::ByteSink> bytes;
  };

  [[nodiscard]] bool binaries_are_private() const noexcept;

  const Plan* plan_;
  std::deque<feeds::TableOutput> tables_;
  std::vector<Binary> binaries_;
};

}  // namespace tapeline::job
