#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/feeds/errors.hpp>

#include "engine/inputs/pipeline.hpp"
#include "feeds/io/input/input_source.hpp"

namespace tapeline::engine {

/// A reader and a sorter for each port.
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
    for (std::size_t port = 0; port < plans.size(); ++port) {
      if (!sorters[port]) {
        sorters[port] = make_sorter(*readers[port], plans[port], space);
      }
    }
  }

  [[nodiscard]] AnySource make_source(const std::vector<std::uint32_t>& ports) final {
    AnySource source;
    std::get<std::unique_ptr<Source<T>>>(source) = source_of(ports);
    return source;
  }

  [[nodiscard]] std::string title_of(std::uint32_t port) const override {
    return context.input_names[plan->ports[port].front()];
  }

  void account(Report& summary, const CounterRegistry& counters,
               std::string_view merge_name) const override {
    for (std::size_t port = 0; port < readers.size(); ++port) {
      Report::Port& first = summary.ports[plan->ports[port].front()];
      first.tally = readers[port]->tally();
      first.late = late_on(port, counters, merge_name);
      for (const std::uint32_t input : plan->ports[port]) {
        summary.ports[input].sorted_whole = sorters[port] && sorters[port]->sorts_whole();
      }
    }
  }

 protected:
  explicit PortPipeline(const Plan& its_plan) : plan(&its_plan) {
    context.input_names = plan->input_names();
  }

  [[nodiscard]] virtual std::unique_ptr<Source<T>> source_of(
      const std::vector<std::uint32_t>& ports) {
    std::vector<typename feeds::InputSource<T>::Part> parts;
    parts.reserve(ports.size());
    for (const std::uint32_t port : ports) {
      parts.push_back({port, readers[port].get(), sorters[port].get()});
    }
    return std::make_unique<feeds::InputSource<T>>(std::move(parts));
  }

  /// Once all that open_reader() needs is there.
  void start_readers(Inputs& inputs) {
    readers.resize(plan->ports.size());
    plan->for_each_opening(readers.size(), [&](std::size_t port) {
      readers[port] = open_reader(inputs.of(plan->ports[port]));
    });
    sorters.resize(readers.size());
  }

  [[nodiscard]] static std::uint64_t late_on(std::size_t port, const CounterRegistry& counters,
                                             std::string_view merge_name) {
    return counters.value(merge_name, "port." + std::to_string(port) + ".late");
  }

  const Plan* plan;
  std::vector<std::unique_ptr<Reader>> readers;
  std::vector<std::unique_ptr<feeds::Sorter<T>>> sorters;  ///< Null unless the order is exact.

 private:
  /// Finds its columns if it can, so that a mistake is known before any output. Any thread.
  [[nodiscard]] virtual std::unique_ptr<Reader> open_reader(PortInputs inputs) const = 0;
  virtual std::unique_ptr<feeds::Sorter<T>> make_sorter(Reader& reader, feeds::SortPlan sort_plan,
                                                        feeds::SortSpace& space) const = 0;
  virtual void discard(std::span<const T> records) const noexcept {
    std::ranges::for_each(records, RecordTraits<T>::discard);
  }
};

}  // namespace tapeline::engine
