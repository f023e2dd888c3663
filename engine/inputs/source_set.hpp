#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "engine/inputs/pipeline.hpp"
#include "engine/wiring/wiring.hpp"
#include "feeds/outputs/tables/bad_records.hpp"

namespace tapeline::engine {

/// An input was found out of order after its sorter had let later rows go.
class UnsortedInput : public feeds::ContentError {
 public:
  explicit UnsortedInput(const ContentError& error) : ContentError(error) {}
};

/// The sources whose records can meet, and so share their columns, key and order. They are read
/// with the options of the merges that they lead to. It must outlive the graph.
class SourceSet {
 public:
  /// One port of a source.
  struct SourcePort {
    AnySource source;
    std::uint32_t first_input = 0;
    std::string title{};
  };

  /// Opens nothing. Throws UsageError or feeds::FeedError.
  SourceSet(const Wiring& wiring, std::size_t number);

  /// Opens the inputs, from their start, and finds their columns.
  void open(std::size_t source_sets, feeds::Workers& workers, Progress& progress);
  /// Reads the files through, so that none can be found unsorted later. Returns false if, with
  /// `may_spool`, they were read in vain and must be opened again.
  [[nodiscard]] bool check_order(bool may_spool, Progress& progress);
  void start_sorters();
  /// After a failure: ends all reading ahead, and with it the pipeline.
  void stop_reading() noexcept;
  /// False if that does not explain a key that is no integer.
  [[nodiscard]] bool widen_keys_to_decimals();

  [[nodiscard]] const Plan& plan() const noexcept { return plan_; }
  void resume_from(DayFiles recordings) { plan_.recordings = std::move(recordings); }
  void record_packets(feeds::PacketRecorder* recorder) noexcept { plan_.recorder = recorder; }
  [[nodiscard]] bool has_pipes() const noexcept { return plan_.has_pipes(); }
  /// Its inputs are, even if open() went on to fail.
  [[nodiscard]] bool is_open() const noexcept { return attempt_ != nullptr; }
  /// These are for after open().
  [[nodiscard]] const Pipeline& pipeline() const noexcept { return *attempt_->pipeline; }
  [[nodiscard]] Inputs& inputs() const noexcept { return attempt_->inputs; }
  [[nodiscard]] const feeds::SortSpace& space() const { return attempt_->space.value(); }
  /// The stage whose ports are exactly the plan's: the one merge, or the one source.
  [[nodiscard]] std::optional<std::size_t> only_merge() const noexcept { return only_merge_; }

  /// The source that names this input of the plan.
  [[nodiscard]] std::size_t source_of(std::size_t input) const noexcept {
    return source_of_argument_[plan_.inputs[input].argument];
  }

  /// None if its captures are read together with those of an earlier source.
  [[nodiscard]] std::vector<SourcePort> take_ports(std::size_t stage);
  [[nodiscard]] AnySource take_merging_source();
  /// What its readers refuse.
  [[nodiscard]] std::unique_ptr<Source<feeds::Row>> take_bad_records(std::size_t stage);

 private:
  /// All that is made again if the run restarts.
  struct Attempt {
    explicit Attempt(const Plan& plan) : inputs(plan) {}

    std::map<std::size_t, feeds::BadRecords> bad_records{};  // By source.
    Inputs inputs;
    std::optional<feeds::SortSpace> space{};
    std::unique_ptr<Pipeline> pipeline{};
    std::atomic<std::size_t> sources_running{0};
  };
  template <class T>
  class WatchedSource;

  /// What a job file says of these sources, as the settings of one merge.
  [[nodiscard]] JobSettings settings_with_inputs() const;
  [[nodiscard]] JobSettings shared_settings() const;
  void watch(AnySource& any);
  void source_ended();

  const Wiring* wiring_;
  std::size_t number_;
  std::vector<std::size_t> source_of_argument_;
  std::optional<std::size_t> only_merge_;
  Plan plan_;
  std::optional<feeds::KeyType> key_type_;
  std::vector<std::optional<feeds::SortPlan>> known_plans_;
  std::unique_ptr<Attempt> attempt_;
};

/// By number, which is that of their first stage.
using SourceSets = std::map<std::size_t, SourceSet>;

}  // namespace tapeline::engine
