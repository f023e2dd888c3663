#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/feeds/detail/input_source.hpp>
#include <tapeline/job/usage_error.hpp>

#include "pipeline.hpp"

namespace tapeline::job {

/// A reader and a sorter for each input, one merge and one sink.
template <class T, class Reader, class Schema>
class TablePipeline : public Pipeline {
 public:
  [[nodiscard]] bool fits_window(feeds::TextTable& table, std::uint32_t input,
                                 feeds::SortSpace& space) const final {
    Reader reader(table, input, schema);
    const auto sorter = make_sorter(reader, feeds::SortPlan::check_window, space);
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

  void build(Graph& graph, std::span<const feeds::SortPlan> plans, feeds::SortSpace& space,
             Ends ends) final {
    using Source = feeds::InputSource<T>;
    std::vector<typename Source::Part> parts;
    for (std::uint32_t input = 0; input < readers.size(); ++input) {
      sorters_.push_back(plans.empty() ? nullptr
                                       : make_sorter(readers[input], plans[input], space));
      parts.push_back({input, &readers[input], sorters_.back().get()});
    }
    Stream<T> records;
    if (plan->order == Order::stacked) {
      records = graph.source("inputs", std::make_unique<Source>(parts), {.heavy = true});
    } else {
      std::vector<Stream<T>> ports;
      ports.reserve(parts.size());
      for (const auto& part : parts) {
        ports.push_back(graph.source("input_" + std::to_string(part.input),
                                     std::make_unique<Source>(std::vector{part}), {.heavy = true}));
      }
      records = merge(graph, ports);
      if (ends.rejects != nullptr && plan->order == Order::streaming) {
        graph.sink("rejects", make_reject_sink(*ends.rejects), graph.errors(records),
                   {.cold = true});
      }
    }
    graph.sink(
        std::string(output_node), make_sink(std::move(ends.sink)), records,
        {.cold = true, .heavy = ends.are_costly || reads_cheaply(), .capacity = most_in_flight});
  }

  [[nodiscard]] bool sorted_whole(std::size_t input) const final {
    return sorters_[input] && sorters_[input]->sorts_whole();
  }

 protected:
  explicit TablePipeline(const Plan& its_plan) noexcept : plan(&its_plan) {}

  /// Once the schema is complete.
  void start_readers(Inputs& inputs) {
    schema.selection.symbols = {plan->job.symbols.begin(), plan->job.symbols.end()};
    for (std::uint32_t input = 0; input < inputs.size(); ++input) {
      readers.emplace_back(inputs.table(input), input, schema).start();
    }
  }

  void check_source_column(const feeds::Header& header) const {
    const std::optional<std::string>& name = plan->job.source_column;
    if (name && header.has(*name)) {
      throw UsageError("--source-column: there is a column '" + *name +
                       "' already. Choose another name.");
    }
  }

  const Plan* plan;
  Schema schema;
  std::deque<Reader> readers;
  /// Slots in the ring to the writer, if the usual number would hold too much text.
  std::optional<std::size_t> most_in_flight;

 private:
  virtual std::unique_ptr<feeds::Sorter<T>> make_sorter(Reader& reader, feeds::SortPlan sort_plan,
                                                        feeds::SortSpace& space) const = 0;
  virtual Stream<T> merge(Graph& graph, const std::vector<Stream<T>>& ports) = 0;
  virtual std::unique_ptr<Sink<T>> make_sink(feeds::SinkSetup setup) = 0;
  virtual std::unique_ptr<Sink<Rejected<T>>> make_reject_sink(feeds::RejectLog& log) = 0;
  /// If so, the writer is the bottleneck, and gets a core before the readers get a second.
  [[nodiscard]] virtual bool reads_cheaply() const { return false; }
  virtual void discard(std::span<const T> /*records*/) const noexcept {}

  std::vector<std::unique_ptr<feeds::Sorter<T>>> sorters_;
};

/// The first table that has rows, or null.
[[nodiscard]] inline feeds::TextTable* model_among(const std::vector<feeds::TextTable*>& tables) {
  const auto found = std::ranges::find_if(
      tables, [](const feeds::TextTable* table) { return table->head().has_rows(); });
  return found == tables.end() ? nullptr : *found;
}

}  // namespace tapeline::job
