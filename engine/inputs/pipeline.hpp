#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <tapeline/core/merge_error.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>
#include <tapeline/pinning/graph.hpp>

#include "engine/graph/record_context.hpp"
#include "engine/inputs/inputs.hpp"
#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::engine {

/// A source of trades or one of rows. Both are null if there is nothing to read.
using AnySource = std::tuple<std::unique_ptr<Source<Trade>>, std::unique_ptr<Source<feeds::Row>>>;

/// The readers and sorters of a plan's ports, for one kind of record. It must outlive the graph.
class Pipeline {
 public:
  /// Where a record came from, as a message shows it.
  struct Place {
    std::uint32_t input = 0;
    std::string where;  ///< Such as "line 5".
    std::string key{};
  };

  /// Unless it is `done`, the port has been read in vain, and must be opened again.
  enum class Spooled : std::uint8_t { done, unsorted, no_room };

  Pipeline() = default;
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  virtual ~Pipeline() = default;

  /// Whether a narrow window would sort this copy of a port, which it reads. Any thread.
  [[nodiscard]] virtual bool fits_window(PortInputs copy, feeds::SortSpace& space) const = 0;
  /// Whether a port's records can be spooled for less than it would cost to read them again.
  [[nodiscard]] virtual bool can_spool(std::uint32_t /*port*/) const { return false; }
  /// Starts its sorter, through a narrow window, and has it read to the end. Any thread.
  [[nodiscard]] virtual Spooled spool(std::uint32_t /*port*/, feeds::SortSpace& /*space*/) {
    return Spooled::no_room;
  }
  /// `plans` has one for each port, or none if the order is not exact.
  virtual void start_sorters(std::span<const feeds::SortPlan> plans, feeds::SortSpace& space) = 0;

  /// After that: a source that reads these ports, one after another.
  [[nodiscard]] virtual AnySource make_source(const std::vector<std::uint32_t>& ports) = 0;
  /// If the clock is that of captures, one node must both read and merge them.
  [[nodiscard]] virtual bool merges_as_it_reads() const noexcept { return false; }
  [[nodiscard]] virtual AnySource make_merging_source() { return {}; }

  /// What `top` calls a port.
  [[nodiscard]] virtual std::string title_of(std::uint32_t port) const = 0;
  /// What its live inputs listen to, and how long a trade can wait. Empty if it has none.
  [[nodiscard]] virtual std::string listening() const { return {}; }

  /// After the run.
  [[nodiscard]] virtual Place place_of(const MergeError& error) const = 0;
  [[nodiscard]] virtual Place place_of(const feeds::Disorder& disorder, std::size_t port) const = 0;
  /// Fills in the report's ports, which have their names already, and its streams. Throws
  /// feeds::FeedError if the run was of no use.
  virtual void account(Report& summary, const CounterRegistry& counters,
                       std::string_view merge_name) const = 0;

  std::vector<Diagnostic> notes;
  RecordContext context;
  /// Slots in a ring, if the usual number would hold too many bytes.
  std::optional<std::size_t> most_in_flight;
};

/// Each finds its columns in the inputs' heads. The plan and the inputs must outlive it.
[[nodiscard]] std::unique_ptr<Pipeline> make_row_pipeline(const Plan& plan, Inputs& inputs,
                                                          std::optional<feeds::KeyType> key_type);
[[nodiscard]] std::unique_ptr<Pipeline> make_packet_pipeline(const Plan& plan, Inputs& inputs);
[[nodiscard]] std::unique_ptr<Pipeline> make_trade_pipeline(const Plan& plan, Inputs& inputs,
                                                            Progress& progress);

/// Whichever of them the plan's records need.
[[nodiscard]] inline std::unique_ptr<Pipeline> make_pipeline(const Plan& plan, Inputs& inputs,
                                                             std::optional<feeds::KeyType> key_type,
                                                             Progress& progress) {
  if (plan.records == Records::rows) {
    return make_row_pipeline(plan, inputs, key_type);
  }
  return plan.records == Records::trades ? make_trade_pipeline(plan, inputs, progress)
                                         : make_packet_pipeline(plan, inputs);
}

}  // namespace tapeline::engine
