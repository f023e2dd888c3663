#include <algorithm>
#include <atomic>
#include <exception>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include <pthread.h>

#include <tapeline/pinning/detail/placement.hpp>
#include <tapeline/pinning/detail/threaded_run.hpp>
#include <tapeline/pinning/errors.hpp>

#include "idler.hpp"
#include "numa_memory.hpp"
#include "topology.hpp"

namespace tapeline::detail {
namespace {

/// The first exception of a run, which is also the signal for every thread to stop.
class alignas(2 * cache_line) Failure {
 public:
  void record_current_exception() noexcept {
    // Relaxed is enough: the exception is read only after every thread has been joined.
    if (!happened_.exchange(true, std::memory_order_relaxed)) {
      exception_ = std::current_exception();
    }
  }
  [[nodiscard]] bool happened() const noexcept { return happened_.load(std::memory_order_relaxed); }
  void rethrow() const {
    if (exception_) {
      std::rethrow_exception(exception_);
    }
  }

 private:
  std::atomic<bool> happened_{false};
  std::exception_ptr exception_;
};

/// One element's thread: what it is to do, and what it found.
struct Worker {
  Element* element = nullptr;
  std::vector<unsigned> cpus;
  bool pinned = false;
  bool cpu_was_asked_for = false;

  ThreadReport report;
  std::string note;
  bool stopped_a_source = false;
};

ThreadReport describe_thread(const GraphShape& shape, const ElementShape& element) {
  const auto merge = std::ranges::find(element.nodes, NodeKind::merge,
                                       [&](std::size_t node) { return shape.nodes[node].kind; });
  ThreadReport report;
  report.name = shape.nodes[merge != element.nodes.end() ? *merge : element.nodes.front()].name;
  for (const std::size_t node : element.nodes) {
    report.operators.push_back(shape.nodes[node].name);
  }
  return report;
}

Idle idle_strategy(Idle wanted, const ElementShape& element, const Placement& placement) {
  if (element.cold) {
    return Idle::sleep;
  }
  return wanted == Idle::spin && placement.oversubscribed ? Idle::backoff : wanted;
}

void name_this_thread(const std::string& name) {
  constexpr std::size_t longest_thread_name = 15;
  pthread_setname_np(pthread_self(), ("tl-" + name).substr(0, longest_thread_name).c_str());
}

void bind_this_thread(Worker& worker, const Topology& topology) {
  const std::error_code error = topology.bind_this_thread(worker.cpus);
  worker.report.cpu = topology.only_cpu_of_this_thread();
  if (!worker.pinned || worker.report.cpu == worker.cpus.front()) {
    return;
  }
  worker.note = "'" + worker.report.name + "' could not be pinned to CPU " +
                std::to_string(worker.cpus.front()) + ": " +
                (error ? error.message() : "the OS did not keep the binding") +
                ". The allowed CPUs are " + format_cpu_list(topology.describe().cpu_ids()) + ".";
  if (worker.cpu_was_asked_for) {
    throw CpuError(worker.note);
  }
}

void step_until_done(Worker& worker, const RunOptions& options, const Failure& failure) {
  Element& element = *worker.element;
  Idler idler(worker.report.idle, options.max_sleep, element.most_descriptors());
  const auto clock = options.clock;
  const std::atomic<bool>* stop = options.stop;
  while (!element.done() && !failure.happened()) {
    // Acquire pairs with the caller's store: the nodes see what it did before asking to stop.
    if (stop != nullptr && stop->load(std::memory_order_acquire)) [[unlikely]] {
      worker.stopped_a_source = element.stop_sources();
      stop = nullptr;
    }
    const std::chrono::nanoseconds now = clock();
    const Step step = element.step(now);
    if (step.work > 0) {
      idler.reset();
    } else if (!step.done) {
      idler.idle(now, step.deadline, element.descriptors());
    }
  }
}

void run_workers(std::vector<Worker>& workers, const Topology& topology,
                 const RunOptions& options) {
  Failure failure;
  const auto guarded = [&failure](const auto& action) {
    try {
      action();
    } catch (...) {
      failure.record_current_exception();
    }
  };
  // No node is polled until every thread is where it should be.
  std::latch all_bound(static_cast<std::ptrdiff_t>(workers.size()));
  const auto work = [&](Worker& worker) {
    guarded([&] {
      name_this_thread(worker.report.name);
      bind_this_thread(worker, topology);
    });
    all_bound.arrive_and_wait();
    guarded([&] { step_until_done(worker, options, failure); });
  };

  std::vector<std::jthread> threads;
  threads.reserve(workers.size());
  guarded([&] {
    for (Worker& worker : workers) {
      threads.emplace_back(work, std::ref(worker));
    }
  });
  if (const std::size_t never_started = workers.size() - threads.size(); never_started > 0) {
    all_bound.count_down(static_cast<std::ptrdiff_t>(never_started));
  }
  threads.clear();
  failure.rethrow();
}

}  // namespace

RunReport run_on_threads(Blueprint& blueprint, const RunOptions& options,
                         const std::optional<Fusion>& chosen_fusion, RingSizes sizes) {
  blueprint.require_complete();
  const GraphShape& shape = blueprint.shape();
  const auto topology = std::make_shared<const Topology>();
  const Machine machine = topology->describe().restricted_to(options.cpus);
  const Fusion fusion = chosen_fusion ? *chosen_fusion : fuse_automatically(shape, machine.cores());
  const Placement placement = place(shape, fusion, machine);

  std::vector<std::pmr::memory_resource*> memory;
  memory.reserve(placement.cpus.size());
  for (const std::optional<Cpu>& cpu : placement.cpus) {
    const auto numa_node = cpu ? std::optional(cpu->numa_node) : std::nullopt;
    memory.push_back(blueprint.adopt(std::make_unique<NumaMemory>(topology, numa_node)));
  }
  Assembly assembly(blueprint, fusion, sizes, memory);

  std::vector<Worker> workers(fusion.elements.size());
  for (std::size_t index = 0; index < workers.size(); ++index) {
    const ElementShape& element = fusion.elements[index];
    const std::optional<Cpu>& cpu = placement.cpus[index];
    Worker& worker = workers[index];
    worker.element = &assembly.elements()[index];
    worker.cpus = cpu ? std::vector{cpu->id} : placement.shared_cpus;
    worker.pinned = cpu.has_value();
    worker.cpu_was_asked_for = element.cpu || !options.cpus.empty();
    worker.report = describe_thread(shape, element);
    worker.report.idle = idle_strategy(options.idle, element, placement);
  }
  run_workers(workers, *topology, options);

  RunReport report{.threads = {}, .ledger = assembly.ledger(), .notes = placement.notes};
  for (Worker& worker : workers) {
    report.threads.push_back(std::move(worker.report));
    report.stopped = report.stopped || worker.stopped_a_source;
    if (!worker.note.empty()) {
      report.notes.push_back(std::move(worker.note));
    }
  }
  return report;
}

}  // namespace tapeline::detail
