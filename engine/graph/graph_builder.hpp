#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include <tapeline/core/operators/bars.hpp>

#include "engine/graph/plumbing.hpp"
#include "engine/inputs/source_set.hpp"
#include "engine/outputs/job_outputs.hpp"
#include "engine/replay/replay.hpp"
#include "feeds/outputs/tables/as_rows.hpp"

namespace tapeline::engine {

/// Turns a job's stages into a graph. With no sources, it makes the same operators with nothing to
/// read: a graph that checks the job and can be planned. Throws UsageError.
class GraphBuilder {
 public:
  /// `widths` are by region. The rest must outlive the graph, and so must this.
  GraphBuilder(const Wiring& wiring, const std::vector<std::size_t>& widths,
               SourceSets* source_sets, JobOutputs& outputs, Graph& graph,
               Replay* replay = nullptr);

  [[nodiscard]] const NodeNames& names() const noexcept { return names_; }

 private:
  /// A stream into a merge, and the input whose window it has.
  struct MergePort {
    AnyStream stream;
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
  template <class T>
  [[nodiscard]] std::unique_ptr<Operator<T, T>> make_pacer(const RecordContext& context);
  [[nodiscard]] NodeOptions options_of(std::size_t index);

  // In bar_stages.cpp.
  void add_bars(std::size_t index, std::size_t channel, const AnyStream& input);
  [[nodiscard]] BarOptions bar_options(std::size_t index);
  /// If bars are made of this stage's trades and they come from files, they wait for their busts.
  [[nodiscard]] AnyStream with_hindsight(std::size_t index, AnyStream stream);

  // In sink_stages.cpp.
  void add_sink(std::size_t index, std::size_t channel, const std::vector<AnyStream>& inputs);
  [[nodiscard]] Stream<Trade> add_publishers(std::size_t index, std::size_t channel,
                                             const std::vector<Stream<Trade>>& streams,
                                             const NodeOptions& upstream);
  template <class T>
  void add_branches(std::size_t index, std::size_t channel, std::vector<Stream<T>> streams,
                    const NodeOptions& upstream);
  template <class T>
  [[nodiscard]] std::unique_ptr<Sink<T>> make_sink(std::size_t index, std::size_t channel,
                                                   std::size_t branch);
  [[nodiscard]] NodeOptions sink_options(std::size_t index, const NodeOptions& upstream);

  // In merge_stages.cpp.
  void add_source(std::size_t index);
  [[nodiscard]] std::vector<MergePort> add_ports(std::size_t index);
  [[nodiscard]] std::string home_of_source(std::size_t index) const;
  void offer_bad_records(std::size_t index, const std::string& home);
  void add_merge_stage(std::size_t index);
  [[nodiscard]] bool needs_inner_merge(std::size_t index,
                                       const std::vector<MergePort>& ports) const;
  [[nodiscard]] Stream<Trade> add_merging_source(std::size_t index);
  [[nodiscard]] AnyStream merge_ports(std::size_t index, const std::string& name,
                                      const NodeOptions& placement, const JobSettings& flags,
                                      const std::vector<MergePort>& ports);
  [[nodiscard]] AnyStream without_duplicates(std::size_t index, AnyStream stream);
  [[nodiscard]] AnyStream with_nbbo(std::size_t index, AnyStream stream);
  void offer_in_order(std::size_t index, AnyStream stream);

  // In region_stages.cpp.
  void add_split(std::size_t split);
  template <class T>
  [[nodiscard]] RegionInput<T> region_input(std::size_t lane, const AnyStream& stream);
  [[nodiscard]] std::size_t owner_of_rejections(const std::vector<std::size_t>& lanes) const;

  /// Of the node that writes `written`, which rejects records like those that the stage is given.
  template <class In, class Out>
  void offer_errors(std::size_t index, std::size_t channel, Stream<Out> written,
                    const std::string& home);

  /// Of the stage's output, and of what it is given.
  [[nodiscard]] const RecordContext& context_of(std::size_t index);
  [[nodiscard]] const RecordContext& context_into(std::size_t index);
  /// That of the sources furthest upstream. Null when the job is only being checked.
  [[nodiscard]] SourceSet* sources_of(std::size_t index) const;
  /// Whether time can pass with nothing to read.
  [[nodiscard]] bool is_live(std::size_t index) const;

  const Wiring& wiring_;
  SourceSets* source_sets_;
  JobOutputs& outputs_;
  Replay* replay_;
  Graph& graph_;
  NodeNames names_;
  Plumbing plumbing_;
  std::vector<Region> regions_;
  NameTable no_names_;
  std::map<std::size_t, RecordContext> contexts_;           // By stage.
  std::map<std::size_t, Condition> conditions_;             // By filter.
  std::map<std::size_t, std::vector<MergePort>> gathered_;  // By source.
  std::map<std::size_t, std::shared_ptr<Busts>> busts_;  // By the stage that they are found after.
  std::map<std::size_t, std::shared_ptr<feeds::RoundLots>> lots_;  // By bars.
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
    rows = feeds::make_rejected_trades(context.schema());
  } else if (wiring_[index].content == Content::packets) {
    rows = feeds::make_rejected_packets(context.schema(), feeds::frame_of);
  } else {
    rows = feeds::make_rejected_rows(context.schema());
  }
  const Stream<feeds::Row> stream =
      graph_.add(plumbing_.helper_name(wiring_[index], "errors"), std::move(rows),
                 graph_.errors<In>(written), {.part_of = home});
  plumbing_.offer(index, /*errors=*/true, channel, AnyStream::of(stream, home));
}

}  // namespace tapeline::engine
