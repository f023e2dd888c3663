#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>

#include "engine/outputs/outputs.hpp"
#include "engine/plan/plan.hpp"
#include "engine/wiring/wiring.hpp"

namespace tapeline::engine {

/// The outputs of all a job's sinks, for each channel. Unless they are committed, files leave no
/// trace.
class JobOutputs {
 public:
  /// Opens nothing. The wiring must outlive it. Throws UsageError.
  explicit JobOutputs(const Wiring& wiring);
  JobOutputs(const JobOutputs&) = delete;
  JobOutputs& operator=(const JobOutputs&) = delete;
  ~JobOutputs();

  /// Those of every channel that could come into use.
  [[nodiscard]] std::vector<OutputSpec> all_specs() const;
  [[nodiscard]] const std::vector<OutputSpec>& specs_of(std::size_t sink,
                                                        std::size_t channel) const {
    return channels_.at({sink, channel}).specs;
  }

  /// For a live run or a replay, whose inputs have this plan. Returns notes. `progress` must
  /// outlive it.
  [[nodiscard]] std::vector<Diagnostic> record(const Plan& timed, Progress& progress);
  /// After that: the one for raw packets, or null.
  [[nodiscard]] feeds::PacketRecorder* recorder() const noexcept { return recorder_.get(); }
  /// For another job that reads a pipe: databases, and sinks that set a timer, will be written in
  /// place. Returns notes for those that cannot be.
  [[nodiscard]] std::vector<Diagnostic> write_as_batches_come();

  /// They must outlive it. Files that are opened later are compressed and written by them.
  void write_through(feeds::Workers& workers) noexcept { shared_.workers = &workers; }
  /// For a run that is not live: shm:// laps no reader until `stop` is true.
  void wait_for_readers_until(const std::atomic<bool>& stop) noexcept { shared_.stop = &stop; }
  /// Opens what is not yet open, for regions of these widths. Throws feeds::FeedError.
  void open(const std::vector<std::size_t>& widths, const feeds::nats::Say& say);
  /// After that, before the first record.
  void await_readers() const;
  /// For a node that is about to start.
  [[nodiscard]] Outputs& use(std::size_t sink, std::size_t channel);

  /// Whether no output may hold the others back, once record() has been called.
  [[nodiscard]] bool fail_alone() const noexcept { return fail_alone_; }
  [[nodiscard]] bool are_private() const noexcept;
  [[nodiscard]] bool can_rewind() const noexcept;
  void rewind();

  /// Why each output of a sink that was given up failed, by its name.
  [[nodiscard]] std::map<std::string, Diagnostic> failures_of(std::size_t sink) const;

  /// Ends a run that has had its last record. Its files, databases, statistics and positions are
  /// replaced together, or not at all if it throws. What its senders lost goes in the report.
  /// `stats` may be null.
  void commit(Report& report, feeds::ByteSink* stats);

 private:
  struct Channel {
    std::vector<OutputSpec> specs{};
    std::optional<Outputs> outputs{};
    bool used = false;
  };

  void share_numbers_of(const Outputs& opened);

  const Wiring* wiring_;
  bool fail_alone_ = false;
  Outputs::Shared shared_;
  std::map<std::pair<std::size_t, std::size_t>, Channel> channels_;  // By sink and channel.
  std::unique_ptr<feeds::PacketRecorder> recorder_;
};

}  // namespace tapeline::engine
