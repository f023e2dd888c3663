#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include <tapeline/pinning/detail/layout.hpp>
#include <tapeline/pinning/detail/resize_rules.hpp>
#include <tapeline/pinning/detail/threaded_run.hpp>
#include <tapeline/pinning/errors.hpp>

#include "pinning/src/numa_memory.hpp"
#include "pinning/src/topology.hpp"
#include "pinning/src/workers.hpp"

namespace tapeline::detail {
namespace {

Idle idle_strategy(Idle wanted, const ElementShape& element, const Placement& placement) {
  if (element.cold) {
    return Idle::sleep;
  }
  return wanted == Idle::spin && placement.oversubscribed ? Idle::backoff : wanted;
}

ThreadReport describe_thread(const GraphShape& shape, const ElementShape& element,
                             const std::vector<std::size_t>& hosts) {
  ThreadReport report;
  for (const std::size_t node : element.nodes) {
    if (hosts[node] == node || shape.nodes[node].options.is_listed) {
      report.operators.push_back(shape.nodes[node].name);
    }
    if (shape.nodes[node].kind == NodeKind::merge && report.name.empty()) {
      report.name = shape.nodes[hosts[node]].name;
    }
  }
  const bool has_merge = !report.name.empty();
  report.may_stall = element.cold && !has_merge;
  if (!has_merge) {
    report.name = shape.nodes[hosts[element.nodes.front()]].name;
  }
  return report;
}

/// The thread that calls run() starts the others, and then waits to stop them for a resize.
class ThreadedRun {
 public:
  ThreadedRun(Blueprint& blueprint, const RunOptions& options, std::optional<Fusion> chosen_fusion,
              RingSizes sizes)
      : blueprint_(&blueprint),
        options_(&options),
        chosen_fusion_(std::move(chosen_fusion)),
        topology_(std::make_shared<const Topology>()),
        machine_(topology_->describe().restricted_to(options.cpus)),
        assembly_(blueprint, arrange(active_part(blueprint.shape()).shape), sizes) {}

  RunReport finish() {
    start_workers();
    while (!workers_->ended()) {
      if (std::optional<ResizeRequests::Request> request = blueprint_->resize_requests().next()) {
        try {
          request->answer.set_value(resize(request->region, request->width));
        } catch (const ResizeError& error) {
          request->answer.set_value(error.what());
        }
      }
    }
    stop_workers();
    report_.ledger = assembly_.ledger();
    return std::move(report_);
  }

 private:
  Arrangement arrange(const GraphShape& shape) {
    if (chosen_fusion_) {
      layout_ = {shape, machine_, *chosen_fusion_, place(shape, *chosen_fusion_, machine_)};
      chosen_fusion_.reset();
    } else {
      layout_ = lay_out(shape, options_->fusion, machine_);
    }
    Arrangement arrangement{layout_.fusion};
    for (const std::optional<Cpu>& cpu : layout_.placement.cpus) {
      const auto numa_node = cpu && options_->pin ? std::optional(cpu->numa_node) : std::nullopt;
      std::pmr::memory_resource*& memory = memory_by_numa_node_[numa_node];
      if (memory == nullptr) {
        memory = blueprint_->adopt(std::make_unique<NumaMemory>(topology_, numa_node));
      }
      arrangement.memory.push_back(memory);
    }
    return arrangement;
  }

  void start_workers() {
    const Placement& placement = layout_.placement;
    const std::vector<std::size_t> hosts = hosts_of(layout_.shape);
    std::vector<Worker> workers;
    for (Element& element : assembly_.elements()) {
      workers.push_back({.element = &element,
                         .cpus = placement.shared_cpus,
                         .may_block = true,
                         .report = {"retired", {}, {}, Idle::sleep}});
    }
    for (std::size_t index = 0; index < layout_.fusion.elements.size(); ++index) {
      const ElementShape& element = layout_.fusion.elements[index];
      Worker& worker = workers[index];
      if (!options_->pin) {
        worker.cpus = machine_.cpu_ids();
      } else if (const std::optional<Cpu>& cpu = placement.cpus[index]) {
        worker.cpus = {cpu->id};
        worker.pinned = true;
      }
      worker.cpu_was_asked_for = element.cpu || !options_->cpus.empty();
      worker.may_block = element.cold;
      worker.report = describe_thread(layout_.shape, element, hosts);
      worker.report.idle = idle_strategy(options_->idle, element, placement);
    }
    workers_.emplace(std::move(workers), *topology_, *options_,
                     [this] { blueprint_->resize_requests().wake(); });
    if (options_->on_start) {
      if (std::vector<ThreadReport> threads = workers_->placed_threads(); !threads.empty()) {
        options_->on_start({.threads = std::move(threads), .ledger = {}, .notes = placement.notes});
      }
    }
  }

  void stop_workers() {
    std::vector<Worker> workers = workers_->stop();
    workers.resize(layout_.fusion.elements.size());
    report_.threads.clear();
    report_.notes = layout_.placement.notes;
    for (Worker& worker : workers) {
      report_.threads.push_back(std::move(worker.report));
      report_.stopped = report_.stopped || worker.stopped_a_source;
      if (!worker.note.empty()) {
        report_.notes.push_back(std::move(worker.note));
      }
    }
  }

  void require_a_layout(std::size_t region, std::size_t width) const {
    GraphShape resized = blueprint_->shape();
    for (NodeShape& node : resized.nodes) {
      if (node.kind == NodeKind::split && node.split.region == region) {
        node.split.width = resized.regions[region].width = width;
      }
    }
    try {
      static_cast<void>(lay_out(active_part(resized).shape, options_->fusion, machine_));
    } catch (const std::exception& error) {
      throw ResizeError("at a width of " + std::to_string(width) + ", " + error.what());
    }
  }

  ResizeReport resize(const std::string& name, std::size_t width) {
    const std::size_t region = check_resize(blueprint_->shape(), name, width, options_->fusion);
    const std::size_t old_width = blueprint_->shape().regions[region].width;
    if (width == old_width) {
      return {old_width};
    }
    require_a_layout(region, width);

    const std::chrono::nanoseconds start = steady_now();
    assembly_.pause(region);
    while (!assembly_.has_drained(region)) {
      if (workers_->ended()) {
        throw ResizeError("the run failed while '" + name + "' was draining.");
      }
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    stop_workers();
    const bool resized =
        assembly_.resize(region, width, [this](const GraphShape& shape) { return arrange(shape); });
    start_workers();
    if (!resized) {
      throw ResizeError("all the input of '" + name +
                        "' has ended, so there is nothing to resize.");
    }
    return {old_width, steady_now() - start, layout_.placement.notes};
  }

  Blueprint* blueprint_;
  const RunOptions* options_;
  std::optional<Fusion> chosen_fusion_;
  std::shared_ptr<const Topology> topology_;
  Machine machine_;
  Layout layout_;
  std::map<std::optional<unsigned>, std::pmr::memory_resource*> memory_by_numa_node_;
  Assembly assembly_;
  RunReport report_;
  std::optional<Workers> workers_;  // Last, so that no thread outlives what it uses.
};

}  // namespace

RunReport run_on_threads(Blueprint& blueprint, const RunOptions& options,
                         const std::optional<Fusion>& chosen_fusion, RingSizes sizes) {
  const std::unique_ptr<ResizeRequests, void (*)(ResizeRequests*)> close_when_done(
      &blueprint.resize_requests(), [](ResizeRequests* requests) { requests->close(); });
  blueprint.require_complete();
  return ThreadedRun(blueprint, options, chosen_fusion, sizes).finish();
}

}  // namespace tapeline::detail
