#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace tapeline::feeds {

/// The one TBB arena of a job, sized and bound to the CPUs that the job may use. It starts no
/// thread until it is first needed.
///
/// Threads: any may call it, pinned or not, and takes part in the work.
class Workers {
 public:
  /// `cpus` are numbered as the OS does. Empty means all that the calling thread is allowed.
  explicit Workers(std::vector<unsigned> cpus = {});
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] std::size_t size() const noexcept;
  /// Runs task(0) to task(count - 1), and returns when all have ended. If any throw, the exception
  /// of the lowest index is rethrown, so that a failure reads the same on every run.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  friend class Tasks;
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

/// Work that goes on while whoever started it does something else.
///
/// Threads: one at a time.
class Tasks {
 public:
  /// With no workers, or one CPU, each task is done as it is given. They must outlive it.
  explicit Tasks(Workers* workers) noexcept;
  Tasks(const Tasks&) = delete;
  Tasks& operator=(const Tasks&) = delete;
  ~Tasks();

  /// The task must not throw.
  void run(std::function<void()> task);
  /// Takes part in the work until all of them have ended.
  void wait() noexcept;

 private:
  struct Group;
  Workers* workers_;
  std::unique_ptr<Group> group_;
};

}  // namespace tapeline::feeds
