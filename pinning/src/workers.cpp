// Every flag here is relaxed: what the threads wrote is read only after they have been joined.

#include "pinning/src/workers.hpp"

#include <system_error>
#include <utility>

#include <pthread.h>
#include <sys/prctl.h>

#include <tapeline/pinning/errors.hpp>

#include "pinning/src/idler.hpp"

namespace tapeline::detail {
namespace {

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

}  // namespace

Workers::Workers(std::vector<Worker> workers, const Topology& topology, const RunOptions& options,
                 std::function<void()> on_exit)
    : workers_(std::move(workers)),
      topology_(&topology),
      options_(&options),
      on_exit_(std::move(on_exit)),
      all_bound_(static_cast<std::ptrdiff_t>(workers_.size())),
      running_(workers_.size()) {
  threads_.reserve(workers_.size());
  try {
    for (Worker& worker : workers_) {
      worker.pulse->set(1);
      worker.report.pulse = worker.pulse;
      try {
        threads_.emplace_back([this, &worker] { work(worker); });
      } catch (const std::system_error& error) {
        throw std::system_error(
            error.code(),
            "cannot start thread " + std::to_string(threads_.size() + 1) + " of " +
                std::to_string(workers_.size()) +
                ". Use fewer outputs or channels, or raise the limits on memory and processes");
      }
    }
  } catch (...) {
    record_current_exception();
    const std::size_t never_started = workers_.size() - threads_.size();
    running_.fetch_sub(never_started, std::memory_order_relaxed);
    all_bound_.count_down(static_cast<std::ptrdiff_t>(never_started));
  }
}

Workers::~Workers() { join(); }

std::vector<ThreadReport> Workers::placed_threads() const {
  all_bound_.wait();
  std::vector<ThreadReport> threads(
      signals_.failed.load(std::memory_order_relaxed) ? 0 : workers_.size());
  for (std::size_t index = 0; index < threads.size(); ++index) {
    threads[index] = workers_[index].report;
  }
  return threads;
}

std::vector<Worker> Workers::stop() {
  join();
  if (exception_) {
    std::rethrow_exception(exception_);
  }
  return std::move(workers_);
}

// The others go on while a write to a disk is waited for.
void Workers::join() {
  for (const bool blocking : {true, false}) {
    (blocking ? signals_.blocking_leave : signals_.others_leave)
        .store(true, std::memory_order_relaxed);
    for (std::size_t index = 0; index < threads_.size(); ++index) {
      if (threads_[index].joinable() && workers_[index].may_block == blocking) {
        threads_[index].join();
      }
    }
  }
}

void Workers::work(Worker& worker) noexcept {
  try {
    name_this_thread(worker.report.name);
    bind_this_thread(worker, *topology_);
    ::prctl(PR_SET_TIMERSLACK, 1);  // The kernel would otherwise end each sleep 50 us late.
  } catch (...) {
    record_current_exception();
  }
  // No node is polled until every thread is where it should be.
  all_bound_.arrive_and_wait();
  try {
    step_until_told(worker);
  } catch (...) {
    record_current_exception();
  }
  worker.pulse->set(0);
  running_.fetch_sub(1, std::memory_order_relaxed);
  on_exit_();
}

void Workers::step_until_told(Worker& worker) {
  Element& element = *worker.element;
  Counter& pulse = *worker.pulse;
  Idler idler(worker.report.idle, options_->max_sleep, element.most_descriptors());
  const auto clock = options_->clock;
  const std::atomic<bool>* stop = options_->stop;
  const std::atomic<bool>& leave =
      worker.may_block ? signals_.blocking_leave : signals_.others_leave;
  while (!element.done() && !leave.load(std::memory_order_relaxed)) {
    // Acquire pairs with the caller's store: the nodes see what it did before asking to stop.
    if (stop != nullptr && stop->load(std::memory_order_acquire)) [[unlikely]] {
      worker.stopped_a_source = element.stop_sources();
      stop = nullptr;
    }
    const std::chrono::nanoseconds now = clock();
    const Step step = element.step(now);
    pulse.add();
    if (step.work > 0) {
      idler.reset();
    } else if (!step.done) {
      idler.idle(now, step.deadline, element.descriptors());
    }
  }
}

void Workers::record_current_exception() noexcept {
  if (!signals_.failed.exchange(true, std::memory_order_relaxed)) {
    exception_ = std::current_exception();
  }
  signals_.blocking_leave.store(true, std::memory_order_relaxed);
  signals_.others_leave.store(true, std::memory_order_relaxed);
}

}  // namespace tapeline::detail
