#include <algorithm>
#include <cerrno>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include <sched.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <tbb/task_scheduler_observer.h>

#include <tapeline/feeds/workers.hpp>

namespace tapeline::feeds {
namespace {

// ThreadSanitizer cannot see the synchronisation inside a TBB that was built without it.
#if defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#elif defined(__has_feature)
constexpr bool is_sanitized = __has_feature(thread_sanitizer);
#else
constexpr bool is_sanitized = false;
#endif

// As many sets as the machine needs, laid end to end.
using CpuMask = std::vector<cpu_set_t>;

std::size_t bytes_of(const CpuMask& mask) { return mask.size() * sizeof(cpu_set_t); }

CpuMask allowed_cpus() {
  CpuMask mask(1);
  while (::sched_getaffinity(0, bytes_of(mask), mask.data()) != 0) {
    if (errno != EINVAL) {
      throw std::system_error(errno, std::generic_category(), "cannot read the allowed CPUs");
    }
    mask.resize(2 * mask.size());
  }
  return mask;
}

CpuMask mask_of(std::vector<unsigned> cpus) {
  std::ranges::sort(cpus);
  CpuMask mask(cpus.back() / CPU_SETSIZE + 1);
  for (const unsigned cpu : cpus) {
    CPU_SET_S(cpu, bytes_of(mask), mask.data());
  }
  return mask;
}

// TBB's threads inherit whatever mask their creator had, and move between arenas.
class CpuBinder final : public tbb::task_scheduler_observer {
 public:
  CpuBinder(tbb::task_arena& arena, const CpuMask& mask)
      : tbb::task_scheduler_observer(arena), mask_(&mask) {
    observe(true);
  }
  CpuBinder(const CpuBinder&) = delete;
  CpuBinder& operator=(const CpuBinder&) = delete;
  ~CpuBinder() override { observe(false); }

  void on_scheduler_entry(bool is_worker) override {
    if (is_worker) {
      // It fails only if none of the CPUs is left to the process, and the work must still be done.
      ::sched_setaffinity(0, bytes_of(*mask_), mask_->data());
    }
  }

 private:
  const CpuMask* mask_;
};

class FirstFailure {
 public:
  void run(const std::function<void(std::size_t)>& task, std::size_t index) {
    try {
      task(index);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!exception_ || index < index_) {
        exception_ = std::current_exception();
        index_ = index;
      }
    }
  }
  void rethrow() const {
    if (exception_) {
      std::rethrow_exception(exception_);
    }
  }

 private:
  std::mutex mutex_;
  std::exception_ptr exception_;
  std::size_t index_ = 0;
};

}  // namespace

struct Workers::Arena {
  explicit Arena(CpuMask cpus)
      : mask(std::move(cpus)),
        size(static_cast<std::size_t>(CPU_COUNT_S(bytes_of(mask), mask.data()))) {}

  tbb::task_arena& started() {
    const std::scoped_lock lock(mutex);
    if (!binder) {
      // TBB caps its threads by the mask that it first saw, which may be that of a pinned thread.
      constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;
      if (tbb::global_control::active_value(parallelism) < size) {
        raised_cap.emplace(parallelism, size);
      }
      // A caller that found no slot free would have to wait for a worker to act for it.
      const auto callers = static_cast<unsigned>(size);
      arena.emplace(static_cast<int>(size - 1 + callers), callers);
      arena->initialize();
      binder.emplace(*arena, mask);
    }
    return *arena;
  }

  CpuMask mask;
  std::size_t size;
  std::mutex mutex;
  std::optional<tbb::global_control> raised_cap;
  std::optional<tbb::task_arena> arena;
  std::optional<CpuBinder> binder;
};

Workers::Workers(std::vector<unsigned> cpus)
    : arena_(std::make_unique<Arena>(cpus.empty() ? allowed_cpus() : mask_of(std::move(cpus)))) {}

Workers::~Workers() = default;

std::size_t Workers::size() const noexcept { return arena_->size; }

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
  FirstFailure failure;
  const auto run = [&](std::size_t index) { failure.run(task, index); };
  if (is_sanitized || count < 2 || size() < 2) {
    for (std::size_t index = 0; index < count; ++index) {
      run(index);
    }
  } else {
    // Isolated, so that a caller is not held up by a long task that it took from another.
    arena_->started().execute([&] {
      tbb::this_task_arena::isolate(
          [&] { tbb::parallel_for(std::size_t{0}, count, run, tbb::simple_partitioner{}); });
    });
  }
  failure.rethrow();
}

struct Tasks::Group {
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group tasks{context};
  std::vector<std::jthread> sanitized;
};

Tasks::Tasks(Workers* workers) noexcept
    : workers_(workers != nullptr && workers->size() > 1 ? workers : nullptr) {}

Tasks::~Tasks() { wait(); }

void Tasks::run(std::function<void()> task) {
  if (workers_ == nullptr) {
    task();
    return;
  }
  if (!group_) {
    group_ = std::make_unique<Group>();
  }
  if (is_sanitized) {
    group_->sanitized.emplace_back(std::move(task));
  } else {
    workers_->arena_->started().execute([&] { group_->tasks.run(std::move(task)); });
  }
}

void Tasks::wait() noexcept {
  if (group_ && is_sanitized) {
    group_->sanitized.clear();
  } else if (group_) {
    workers_->arena_->started().execute([this] { group_->tasks.wait(); });
  }
}

}  // namespace tapeline::feeds
