#include "engine/live/health_watch.hpp"

#include <algorithm>
#include <utility>

namespace tapeline::engine {

// A disk that hangs must not have the handler killed, since the other outputs go on without it.
void HealthWatch::follow(const std::vector<ThreadReport>& threads) {
  const std::scoped_lock lock(mutex_);
  threads_.clear();
  for (const ThreadReport& thread : threads) {
    if (!thread.may_stall) {
      threads_.push_back({thread.pulse, thread.pulse->value()});
    }
  }
  has_started_ = true;
}

void HealthWatch::tick(bool is_stopping) {
  if (!has_started_) {
    return;
  }
  if (!std::exchange(has_told_ready_, true)) {
    progress_->on_health(Progress::Health::ready);
  }
  if (is_stopping && !std::exchange(has_told_stopping_, true)) {
    progress_->on_health(Progress::Health::stopping);
  }
  if (have_all_stepped()) {
    progress_->on_health(Progress::Health::alive);
  }
}

// The pulses are kept until all have risen, so threads that are slow in turn still count as alive.
bool HealthWatch::have_all_stepped() {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(threads_, [](const Thread& thread) {
        return thread.last_seen != 0 && thread.pulse->value() == thread.last_seen;
      })) {
    return false;
  }
  for (Thread& thread : threads_) {
    thread.last_seen = thread.pulse->value();
  }
  return true;
}

}  // namespace tapeline::engine
