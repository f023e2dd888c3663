#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/engine/usage_error.hpp>

#include "engine/graph/operators.hpp"
#include "engine/inputs/pipeline.hpp"
#include "engine/outputs/output_stages.hpp"
#include "feeds/io/input/input_source.hpp"

namespace tapeline::job {

/// A reader and a sorter for each port, one merge and one sink.
template <class T>
class PortPipeline : public Pipeline {
 public:
  using Reader = feeds::InputReader<T>;

  [[nodiscard]] bool fits_window(PortInputs copy, feeds::SortSpace& space) const final {
    const std::unique_ptr<Reader> reader = open_reader(copy);
    const auto sorter = make_sorter(*reader, feeds::SortPlan::check_window, space);
    try {
      for (;;) {
        const auto [records, flow] = sorter->take(feeds::Sorter<T>::most_read);
        if (flow == feeds::Flow::end) {
          return !sorter->sorts_whole();
        }
        discard(records);
      }
    } catch (const feeds::Disorder&) {
      return false;
    }
  }

  void start_sorters(std::span<const feeds::SortPlan> plans, feeds::SortSpace& space) override {
    for (std::size_t port = 0; port < readers.size(); ++port) {
      sorters_.push_back(plans.empty() ? nullptr : make_sorter(*readers[port], plans[port], space));
    }
  }

  [[nodiscard]] AnySource make_source(const std::vector<std::uint32_t>& ports) final {
    AnySource source;
    std::get<std::unique_ptr<Source<T>>>(source) = source_of(ports);
    return source;
  }

  void build(Graph& graph, const Ends& ends) final {
    Stream<T> records = plan->order == Order::stacked ? stack(graph) : merge(graph);
    std::vector<Stream<Rejected<T>>> rejected;
    if (ends.rejects != nullptr && plan->order == Order::streaming) {
      rejected.push_back(graph.errors(records));
    }
    records = without_duplicates(graph, records);
    // After the merge, so that what is left out still moves its port on.
    if (const std::optional<std::string>& where = plan->job.where) {
      records = graph.add(std::string(where_node),
                          std::make_unique<feeds::Filter<T>>(
                              compile<T>(context, "--where", *where, feeds::Want::condition)),
                          records);
      if (ends.rejects != nullptr) {
        rejected.push_back(graph.errors(records));
      }
    }
    if (!rejected.empty()) {
      graph.sink("rejects", make_reject_sink(*ends.rejects), rejected, {.cold = true});
    }
    if (ends.pace) {
      records = add_pacer<T>(graph, records, with_statuses(*ends.pace), pace_times());
    }
    add_outputs(graph, records, ends);
  }

  void account(MergeSummary& summary, const CounterRegistry& counters,
               std::string_view merge_name) const override {
    for (std::size_t port = 0; port < readers.size(); ++port) {
      MergeSummary::Port& first = summary.ports[plan->ports[port].front()];
      first.tally = readers[port]->tally();
      first.late = late_on(port, counters, merge_name);
      for (const std::uint32_t input : plan->ports[port]) {
        summary.ports[input].sorted_whole = sorters_[port] && sorters_[port]->sorts_whole();
      }
    }
  }

 protected:
  explicit PortPipeline(const Plan& its_plan) : plan(&its_plan) {
    context.input_names = plan->input_names();
  }

  virtual void add_outputs(Graph& graph, Stream<T> records, const Ends& ends) {
    // A live run's cores are not to be kept for a writer.
    const NodeOptions options{
        .cold = true,
        .heavy = !plan->drains() && (ends.outputs->are_costly() || reads_cheaply()),
        .capacity = plan->is_live ? deep_ring : most_in_flight};
    add_sinks<T>(graph, records, ends, options,
                 [this](Outputs& outputs) { return make_sink(outputs); });
  }
  [[nodiscard]] virtual std::unique_ptr<Source<T>> source_of(
      const std::vector<std::uint32_t>& ports) {
    std::vector<typename feeds::InputSource<T>::Part> parts;
    parts.reserve(ports.size());
    for (const std::uint32_t port : ports) {
      parts.push_back({port, readers[port].get(), sorters_[port].get()});
    }
    return std::make_unique<feeds::InputSource<T>>(std::move(parts));
  }

  /// Once all that open_reader() needs is there.
  void start_readers(Inputs& inputs) {
    for (const Port& port : plan->ports) {
      readers.push_back(open_reader(inputs.of(port)));
    }
  }

  [[nodiscard]] MergeNode merge_node_with(const MergeOptions& options) const {
    return {std::string(merge_node), options,
            plan->grouped() ? plan->job.group_by : std::vector<std::string>(), placement(false)};
  }

  /// Adds a source for each port, and their merge.
  [[nodiscard]] Stream<T> merge_ports(Graph& graph, const MergeOptions& options) {
    std::vector<Stream<T>> streams;
    streams.reserve(readers.size());
    for (std::uint32_t port = 0; port < readers.size(); ++port) {
      const std::string name = "input_" + std::to_string(plan->ports[port].front());
      titles.try_emplace(name, context.input_names[plan->ports[port].front()]);
      NodeOptions place = placement(true);
      if (const auto& udp = plan->inputs[plan->ports[port].front()].udp) {
        place.interface = udp->lines.front().interface;
      }
      streams.push_back(graph.source(name, source_of({port}), std::move(place)));
    }
    return add_merge(graph, merge_node_with(options), context, streams);
  }

  [[nodiscard]] static std::uint64_t late_on(std::size_t port, const CounterRegistry& counters,
                                             std::string_view merge_name) {
    return counters.value(merge_name, "port." + std::to_string(port) + ".late");
  }

  void check_source_column(const feeds::Header& header) const {
    const std::optional<std::string>& name = plan->job.source_column;
    if (name && header.has(*name)) {
      throw UsageError("--source-column: there is a column '" + *name +
                       "' already. Choose another name.");
    }
  }

  const Plan* plan;
  std::vector<std::unique_ptr<Reader>> readers;

 private:
  // Each thread of a live run spins, so it takes one core unless it is given more.
  [[nodiscard]] NodeOptions placement(bool is_source) const {
    NodeOptions options{.heavy = is_source && !plan->is_live};
    if (plan->is_live && plan->job.cpus.empty()) {
      options.colocate = {"live"};
    }
    return options;
  }
  Stream<T> stack(Graph& graph) {
    std::vector<std::uint32_t> all(readers.size());
    std::iota(all.begin(), all.end(), 0U);
    return graph.source("inputs", source_of(all), placement(true));
  }

  /// Finds its columns if it can, so that a mistake is known before any output. Any thread.
  [[nodiscard]] virtual std::unique_ptr<Reader> open_reader(PortInputs inputs) const = 0;
  virtual std::unique_ptr<feeds::Sorter<T>> make_sorter(Reader& reader, feeds::SortPlan sort_plan,
                                                        feeds::SortSpace& space) const = 0;
  virtual Stream<T> merge(Graph& graph) = 0;
  virtual Stream<T> without_duplicates(Graph& /*graph*/, Stream<T> merged) { return merged; }
  virtual std::unique_ptr<Sink<T>> make_sink(Outputs& outputs) = 0;
  virtual std::unique_ptr<Sink<Rejected<T>>> make_reject_sink(feeds::RejectLog& log) = 0;
  /// For a replay. Throws UsageError if the records have no times.
  [[nodiscard]] virtual std::function<std::optional<std::int64_t>(const T&)> pace_times() = 0;
  [[nodiscard]] virtual feeds::PaceSetup with_statuses(feeds::PaceSetup setup) { return setup; }
  /// If so, the writer is the bottleneck, and gets a core before the readers get a second.
  [[nodiscard]] virtual bool reads_cheaply() const { return false; }
  virtual void discard(std::span<const T> records) const noexcept {
    std::ranges::for_each(records, RecordTraits<T>::discard);
  }

  std::vector<std::unique_ptr<feeds::Sorter<T>>> sorters_;
};

}  // namespace tapeline::job
