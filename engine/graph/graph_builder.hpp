#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "engine/graph/plumbing.hpp"
#include "engine/inputs/intake.hpp"
#include "engine/outputs/sink_files.hpp"
#include "feeds/outputs/tables/as_rows.hpp"
#include "feeds/outputs/tables/reject_log.hpp"

namespace tapeline::job {

/// Turns a job's stages into a graph. With no intakes, it makes the same operators with nothing to
/// read: a graph that checks the job and can be planned. Throws UsageError.
class GraphBuilder {
 public:
  /// `widths` are by region. The rest must outlive the graph, and so must this.
  GraphBuilder(const Wiring& wiring, const std::vector<std::size_t>& widths, Intakes* intakes,
               SinkFiles& files, Graph& graph);

  [[nodiscard]] const NodeNames& names() const noexcept { return names_; }

 private:
  /// A stream into a merge, and the input whose window it has.
  struct MergePort {
    AnyStream flow;
    std::optional<std::uint32_t> input{};
    bool is_empty = false;  ///< Its captures are read with those of an earlier source.
  };
  using Condition = std::tuple<std::optional<feeds::Expression<Trade>>,
                               std::optional<feeds::Expression<feeds::Row>>>;

  void add_stage(std::size_t index);
  void add_operator(std::size_t index, std::size_t channel);
  template <class T>
  Stream<T> add_transform(std::size_t index, const std::string& name,
                          const std::vector<AnyStream>& inputs);
  void add_bars(std::size_t index, std::size_t channel, const AnyStream& input);
  void add_sink(std::size_t index, std::size_t channel, const std::vector<AnyStream>& inputs);
  template <class T>
  [[nodiscard]] std::vector<Stream<T>> add_approach(std::size_t index, std::size_t channel,
                                                    const std::vector<AnyStream>& inputs);
  [[nodiscard]] NodeOptions options_of(std::size_t index);

  // In merge_stages.cpp.
  void add_source(std::size_t index);
  [[nodiscard]] std::vector<MergePort> add_ports(std::size_t index);
  void add_merge_stage(std::size_t index);
  [[nodiscard]] bool needs_inner_merge(std::size_t index,
                                       const std::vector<MergePort>& ports) const;
  [[nodiscard]] Stream<Trade> add_merging_source(std::size_t index);
  [[nodiscard]] AnyStream merge_ports(std::size_t index, const std::string& name,
                                      const NodeOptions& placement, const MergeJob& flags,
                                      const std::vector<MergePort>& ports);
  [[nodiscard]] AnyStream without_duplicates(std::size_t index, AnyStream flow);
  void offer_in_order(std::size_t index, AnyStream flow);

  // In region_stages.cpp.
  void add_split(std::size_t split);
  template <class T>
  [[nodiscard]] RegionInput<T> region_input(std::size_t lane, const AnyStream& flow);
  [[nodiscard]] std::size_t owner_of_rejections(const std::vector<std::size_t>& lanes) const;

  /// Of the node that writes `written`, which rejects records like those that the stage is given.
  template <class In, class Out>
  void offer_errors(std::size_t index, std::size_t channel, Stream<Out> written,
                    const std::string& home);

  /// Of the stage's output, and of what it is given.
  [[nodiscard]] const RecordContext& context_of(std::size_t index);
  [[nodiscard]] const RecordContext& context_into(std::size_t index);
  /// That of the sources furthest upstream. Null when the job is only being checked.
  [[nodiscard]] Intake* intake_of(std::size_t index) const;
  /// Whether time can pass with nothing to read.
  [[nodiscard]] bool is_live(std::size_t index) const;

  const Wiring& wiring_;
  Intakes* intakes_;
  SinkFiles& files_;
  Graph& graph_;
  NodeNames names_;
  Plumbing plumbing_;
  std::vector<Region> regions_;
  NameTable no_names_;
  std::map<std::size_t, RecordContext> contexts_;           // By stage.
  std::map<std::size_t, Condition> conditions_;             // By filter.
  std::map<std::size_t, std::vector<MergePort>> gathered_;  // By source.
};

template <class In, class Out>
void GraphBuilder::offer_errors(std::size_t index, std::size_t channel, Stream<Out> written,
                                const std::string& home) {
  const bool of_split = channel == Plumbing::no_channel;
  if (!of_split && wiring_.readers_of(index, /*errors=*/true, channel).empty()) {
    return;
  }
  const RecordContext& context = context_into(index);
  std::unique_ptr<Operator<Rejected<In>, feeds::Row>> rows;
  if constexpr (std::is_same_v<In, Trade>) {
    rows = feeds::make_rejected_rows(context.input_names, *context.names);
  } else {
    rows = feeds::make_rejected_rows(context.input_names);
  }
  const Stream<feeds::Row> stream =
      graph_.add(plumbing_.helper_name(wiring_[index], "errors"), std::move(rows),
                 graph_.errors<In>(written), {.part_of = home});
  plumbing_.offer(index, /*errors=*/true, channel, AnyStream::of(stream, home));
}

}  // namespace tapeline::job
