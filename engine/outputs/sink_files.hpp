#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/graph/wiring.hpp"
#include "engine/outputs/outputs.hpp"
#include "engine/plan/plan.hpp"

namespace tapeline::job {

/// The outputs of a job's sinks, for each channel. Unless they are committed, files leave no trace.
class SinkFiles {
 public:
  /// Opens nothing. The wiring must outlive it. Throws UsageError.
  explicit SinkFiles(const Wiring& wiring);

  /// Those of every channel that could come into use.
  [[nodiscard]] std::vector<OutputSpec> all_specs() const;
  [[nodiscard]] bool is_costly(std::size_t sink) const;
  [[nodiscard]] bool is_lossy(std::size_t sink) const;
  [[nodiscard]] bool has(std::size_t sink, OutputFormat format) const;
  /// After open().
  [[nodiscard]] const Outputs& outputs_of(std::size_t sink, std::size_t channel) const;
  /// For a job with live inputs, in place of write_as_batches_come(). Returns notes.
  [[nodiscard]] std::vector<std::string> record(const Plan& live);

  /// For a job that reads a pipe: databases, and sinks that set a timer, will be written in place.
  /// Returns notes for those that cannot be.
  [[nodiscard]] std::vector<std::string> write_as_batches_come();
  /// Opens what is not yet open, for regions of these widths. Throws feeds::FeedError.
  void open(const std::vector<std::size_t>& widths);
  /// For a sink that is about to start.
  [[nodiscard]] feeds::SinkSetup use(std::size_t sink, std::size_t channel,
                                     const std::vector<std::string>& input_names);

  [[nodiscard]] bool are_private() const noexcept;
  [[nodiscard]] bool can_rewind() const noexcept;
  void rewind();
  /// As commit_run(), for the channels that were used.
  void commit(MergeSummary& summary);

  feeds::nats::Say say = [](const std::string& /*sentence*/) {};

 private:
  struct Channel {
    std::vector<OutputSpec> specs{};
    std::optional<Outputs> outputs{};
    bool used = false;
  };

  void share_numbers_of(const Outputs& opened);

  const Wiring* wiring_;
  std::map<std::pair<std::size_t, std::size_t>, Channel> channels_;  // By sink and channel.
};

}  // namespace tapeline::job
